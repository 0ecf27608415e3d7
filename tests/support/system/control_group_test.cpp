// What flagrace reads of the machine that it is given, from copies of /proc and /sys.

#include "support/system/control_group.hpp"

#include "support/system/timing_cpu.hpp"
#include "support/text.hpp"
#include "tests/testing.hpp"

namespace flagrace {
namespace {

group_limits limits_with(const std::string& groups, const text_map& files) {
  const scratch_folder root;
  write_file(root / "proc/self/cgroup", groups);
  for (const auto& [file, text] : files) write_file(root / "sys/fs/cgroup" / file, text);
  return control_group_limits(root.path());
}

TEST(control_group, version_1_gives_the_tightest_limits_of_a_job_and_its_step) {
  const group_limits limits = limits_with(
      "9:memory:/slurm/job_7/step_0\n4:cpu,cpuacct:/slurm/job_7\n1:name=systemd:/\n0::/\n",
      {{"memory/slurm/job_7/step_0/memory.limit_in_bytes", "9223372036854771712\n"},
       {"memory/slurm/job_7/memory.limit_in_bytes", "2147483648\n"},
       {"cpu,cpuacct/cpu.cfs_quota_us", "-1\n"},
       {"cpu,cpuacct/cpu.cfs_period_us", "100000\n"},
       {"cpu,cpuacct/slurm/job_7/cpu.cfs_quota_us", "75000\n"},
       {"cpu,cpuacct/slurm/job_7/cpu.cfs_period_us", "50000\n"}});
  EXPECT_EQ(limits.bytes, 0x1p31);
  EXPECT_EQ(limits.cpus, 1.5);
}

TEST(control_group, version_2_is_read_in_a_container_that_mounts_its_own_group) {
  const group_limits limits =
      limits_with("0::/docker/abc\n", {{"memory.max", "1024\n"}, {"cpu.max", "200000 100000\n"}});
  EXPECT_EQ(limits.bytes, 1024);
  EXPECT_EQ(limits.cpus, 2);
  const group_limits none =
      limits_with("0::/\n", {{"memory.max", "max\n"}, {"cpu.max", "max 100000\n"}});
  EXPECT_TRUE(std::isinf(none.bytes) && std::isinf(none.cpus));
}

TEST(timing_cpu, is_sought_on_the_numa_node_of_the_gpu_if_any_allowed_one_is_there) {
  const scratch_folder root;
  write_file(root / "sys/bus/pci/devices/0000:3b:00.0/local_cpulist", "2-3,8\n");
  EXPECT_EQ(nearest_to("0000:3B:00.0", {0, 1, 3, 8, 9}, root.path()), (std::vector{3, 8}));
  EXPECT_EQ(nearest_to("0000:3B:00.0", {0, 1}, root.path()), (std::vector{0, 1}));
  EXPECT_EQ(nearest_to("", {0, 2}, root.path()), (std::vector{0, 2}));
}

}  // namespace
}  // namespace flagrace
