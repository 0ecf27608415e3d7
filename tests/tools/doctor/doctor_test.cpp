#include "tools/doctor/doctor.hpp"

#include "tests/testing.hpp"

namespace flagrace::tools {
namespace {

TEST(doctor, has_a_remedy_for_a_noisy_set_up_and_none_for_a_steady_one) {
  const auto remedies = [](const strings& values) {
    const scratch_folder root;
    write_file(root / "sys/devices/system/cpu/cpu0/cpufreq/scaling_governor", values[0]);
    write_file(root / "sys/devices/system/cpu/intel_pstate/no_turbo", values[1]);
    write_file(root / "sys/devices/system/cpu/smt/active", values[2]);
    write_file(root / "proc/loadavg", values[3]);
    strings topics;
    for (const diagnosis& each : examine_machine(root.path())) {
      if (!each.remedy.empty()) topics.push_back(each.topic);
    }
    return topics;
  };
  EXPECT_EQ(remedies({"powersave", "0", "1", "9000 1 1"}),
            (strings{"governor", "turbo", "SMT", "load"}));
  EXPECT_EQ(remedies({"performance", "1", "0", "0.01 1 1"}), strings());
}

}  // namespace
}  // namespace flagrace::tools
