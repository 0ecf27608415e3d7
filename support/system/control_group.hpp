#pragma once

#include <cmath>

#include "support/files.hpp"

namespace flagrace {

/// What a container or a batch system lets this process use. Infinite where it sets no limit.
struct group_limits {
  double bytes = INFINITY;
  /// CPU time for each second of real time.
  double cpus = INFINITY;
};

/// The tightest limits of our control groups and those above them, in cgroup v1 and v2. `root`
/// holds `proc` and `sys`.
group_limits control_group_limits(const fs::path& root = "/");

}  // namespace flagrace
