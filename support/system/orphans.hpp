#pragma once

#include <sys/types.h>

// After `kill -9` no destructor of ours runs. A small guard process then ends the process groups
// that we had started, grandchildren and paused ones included.
namespace flagrace {

void guard_process_group(pid_t group);
void release_process_group(pid_t group);

}  // namespace flagrace
