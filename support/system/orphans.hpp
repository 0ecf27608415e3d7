#pragma once

#include <sys/types.h>

#include <string>
#include <string_view>

// No process that we start outlives us, nor does any that it starts.
//
// After `kill -9` no destructor of ours runs. A small guard process then ends the process groups
// that we had started, grandchildren and paused ones included. A daemon leaves its group, so each
// child also gets a mark in its environment, which all that it starts inherit.
namespace flagrace {

void guard_process_group(pid_t group);
void release_process_group(pid_t group);

/// The name of every variable that is a mark starts with this.
inline constexpr std::string_view mark_prefix = "FLAGRACE_CHILD_OF_";

/// A child's own mark. When it goes, so do the adopted processes that bear it.
class child_mark {
 public:
  child_mark();
  child_mark(const child_mark&) = delete;
  child_mark& operator=(const child_mark&) = delete;
  ~child_mark();

  /// `NAME=VALUE`, of one length for every child.
  const std::string& entry() const { return entry_; }
  /// The child itself is for its owner to reap.
  void set_child(pid_t child) const;

 private:
  std::string entry_;
};

/// From now on, a process whose parent ends becomes our child. For a program with one thread that
/// starts children, and starts them all through `child_process`.
void adopt_orphans();

}  // namespace flagrace
