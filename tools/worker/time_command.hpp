#pragma once

namespace flagrace::worker {

/// Runs the program at `path`, and writes a protocol::usage to the channel when it has ended. No
/// descendant of it outlives that, or a SIGTERM, whatever group or session it has moved to.
///
/// flagrace cannot be the parent itself. Linux counts the memory that a process held before `exec`
/// in its peak, and each run needs a reaper of its own, under which its orphans can be found.
int time_command(const char* path, char** arguments);

}  // namespace flagrace::worker
