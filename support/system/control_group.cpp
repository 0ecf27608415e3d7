#include "support/system/control_group.hpp"

#include <algorithm>

#include "support/text.hpp"

namespace flagrace {
namespace {

/// `max` in v2, and -1 in v1, mean that there is no limit.
double limit_in(const fs::path& file, std::size_t field = 0) {
  const strings fields = split(read_start(file), " \n");
  const double value = field < fields.size() ? parse_number(fields[field]).value_or(0) : 0;
  return value > 0 ? value : INFINITY;
}

void tighten(group_limits& limits, const fs::path& group) {
  for (const char* file : {"memory.max", "memory.high", "memory.limit_in_bytes"})
    limits.bytes = std::min(limits.bytes, limit_in(group / file));
  const auto allow = [&](double quota, double period) {
    if (std::isfinite(period)) limits.cpus = std::min(limits.cpus, quota / period);
  };
  allow(limit_in(group / "cpu.max"), limit_in(group / "cpu.max", 1));
  allow(limit_in(group / "cpu.cfs_quota_us"), limit_in(group / "cpu.cfs_period_us"));
}

}  // namespace

group_limits control_group_limits(const fs::path& root) {
  group_limits limits;
  // Each line is NUMBER:CONTROLLERS:PATH, and v2 names no controller.
  for (const std::string& line : split(read_start(root / "proc/self/cgroup", 1 << 16), "\n")) {
    const std::size_t first = line.find(':') + 1;
    const std::size_t second = line.find(':', first);
    if (second == std::string::npos) continue;
    const fs::path mount = root / "sys/fs/cgroup" / line.substr(first, second - first);
    // In a container, the mount itself may be our group.
    for (fs::path group = fs::path(line.substr(second + 1)).relative_path();;
         group = group.parent_path()) {
      tighten(limits, mount / group);
      if (group.empty()) break;
    }
  }
  return limits;
}

}  // namespace flagrace
