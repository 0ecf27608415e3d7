#include <fmt/core.h>

#include "matrix/build/compiler.hpp"
#include "tests/harness/arm.hpp"
#include "tests/harness/project.hpp"

namespace flagrace::testing {
namespace {

using results::status;

// The features of CPUs with Cortex-A72, Neoverse N1, V1 and V2 cores, as Linux spells them.
const std::string cortex_a72 = "fp asimd evtstrm crc32 cpuid";
const std::string neoverse_n1 =
    cortex_a72 + " aes pmull sha1 sha2 atomics fphp asimdhp asimdrdm lrcpc dcpop asimddp ssbs";
const std::string neoverse_v1 =
    neoverse_n1 + " jscvt fcma sha3 sha512 sve asimdfhm dit uscat ilrcpc flagm i8mm bf16 rng";
const std::string neoverse_v2 = neoverse_v1 + " sb sve2 svebitperm flagm2 frint bti";

TEST(arm_cpus, have_the_level_that_their_features_give) {
  EXPECT_EQ(isa_level(split(cortex_a72, " ")), "armv8-a");
  EXPECT_EQ(isa_level(split(neoverse_n1, " ")), "armv8.2-a");
  EXPECT_EQ(isa_level(split(neoverse_v1, " ")), "armv8.4-a");
  EXPECT_EQ(isa_level(split(neoverse_v2, " ")), "armv9-a");
  EXPECT_EQ(isa_level({"rv64imafdc"}), "");
}

class slow_arm : public ::testing::Test, protected project {
 protected:
  void SetUp() override {
    SKIP_WITHOUT_ARM_TOOLS();
    write("main.c", R"(#include <stdio.h>
int main(void) {
  volatile unsigned sum = 0;
  for (unsigned i = 0; i < 300000; ++i) sum += i;
  printf("%u %d\n", sum, (char)-1);
}
)");
  }

  void write_matrix(const std::string& flags, const std::string& more = "") const {
    write("matrix.toml",
          fmt::format("compilers = ['{}', 'gcc']\nflags = {}\n{}\n[source]\nfiles = ['main.c']\n",
                      cross, flags, more));
  }

  /// What flags mean to the cross compiler, as they would on an Arm machine.
  static matrix::compiler_probe as_on_arm(const std::string& flags) {
    matrix::compiler_probe probe = matrix::probe_compiler(arm_compiler, split_words(flags), {});
    probe.is_foreign = false;
    return probe;
  }

  const std::string cross = "aarch64-linux-gnu-gcc";
};

TEST_F(slow_arm, flags_have_a_level_and_extensions) {
  const auto classed = [&](const std::string& flags) {
    results::variant_info which;
    as_on_arm(flags).describe(which);
    return fmt::format("{} +{}", which.isa, join(which.extensions.value(), " "));
  };
  EXPECT_EQ(classed("-O2"), "armv8-a +");
  EXPECT_EQ(classed("-mcpu=cortex-a72"), "armv8-a +crc32");
  EXPECT_EQ(classed("-march=armv8.2-a+sve"), "armv8.2-a +fphp asimdhp sve");
  for (const instruction_level& level : levels_of(architecture::aarch64))
    EXPECT_EQ(classed("-march=" + level.name), level.name + " +");
}

TEST_F(slow_arm, a_cpu_runs_only_the_code_whose_features_it_has) {
  const auto lack = [&](const std::string& flags, const std::string& cpu, int sve_bits = 0) {
    return matrix::unmet_needs(as_on_arm(flags), split(cpu, " "), sve_bits);
  };
  EXPECT_EQ(lack("-O2", cortex_a72), "");
  EXPECT_EQ(lack("-march=armv8.2-a", cortex_a72),
            "this CPU lacks atomics (it runs up to -march=armv8-a)");
  EXPECT_EQ(lack("-mcpu=neoverse-n1", neoverse_n1), "");
  EXPECT_TRUE(has(lack("-march=armv8.2-a+sve", neoverse_n1), "lacks sve"));
  EXPECT_EQ(lack("-mcpu=neoverse-v1 -msve-vector-bits=256", neoverse_v1, 256), "");
  EXPECT_TRUE(has(lack("-mcpu=neoverse-v1 -msve-vector-bits=256", neoverse_v2, 128), "128 bits"));
  EXPECT_NE(lack("-march=armv9-a", neoverse_v1, 256), "");
  EXPECT_EQ(lack("-march=armv9-a", neoverse_v2, 128), "");
}

TEST_F(slow_arm, both_kernels_pass_their_checks_on_neon) {
  const outcome checked = run_flagrace({"check", "quick", "--compiler", arm_compiler, "--backend",
                                        "xsimd", "--backend", "vc", "--backend", "sse"});
  ASSERT_TRUE(exits_with(0, checked));
  for (const char* part :
       {"2 ok, 4 skipped.", "vc needs an x86 CPU", "sse needs an x86 CPU", "not timed"})
    EXPECT_TRUE(has(checked.out, part));
  EXPECT_TRUE(has(checked.err, "-march=native is left out"));
}

TEST_F(slow_arm, a_lane_kernel_is_checked_and_not_timed_beside_one_that_is_raced) {
  ASSERT_TRUE(exits_with(
      0, run_flagrace({"run", source_path("examples/kernel/helix.hpp"), "--backend", "xsimd",
                       "--flags", "-O2", "--compiler", arm_compiler, "--compiler", "g++",
                       "--budget", "0.1s", "--out", out = scratch / "run"})));
  EXPECT_TRUE(row("xsimd g++ -O2").real_ns);
  const results::row emulated = row("xsimd " + arm_compiler + " -O2");
  EXPECT_EQ(emulated.outcome, status::ok);
  EXPECT_TRUE(emulated.checked);
  EXPECT_EQ(emulated.samples, 0U);
}

TEST_F(slow_arm, a_program_is_judged_by_the_native_output_and_is_never_timed_or_chosen) {
  write_matrix("['-O2', '-O2 -fsigned-char', '-O2 -msse4.2']");
  ASSERT_TRUE(exits_with(0, run()));
  // A char has no sign on Arm.
  EXPECT_EQ(row(cross + " -O2").outcome, status::wrong);
  EXPECT_EQ(row(cross + " -O2 -msse4.2").outcome, status::skipped);
  const results::row right = row(cross + " -O2 -fsigned-char");
  EXPECT_TRUE(right.outcome == status::ok && right.checked);
  EXPECT_TRUE(has(right.reason, "qemu"));
  EXPECT_TRUE(row("gcc -O2").real_ns);
  for (const auto& [key, samples] : results::load_run(out).measured)
    EXPECT_TRUE(key.variant.starts_with("gcc")) << key.variant;
  EXPECT_TRUE(has(run_flagrace({"choose", out}).out, "ship       gcc"));
}

TEST_F(slow_arm, commands_that_time_say_so_when_all_is_emulated) {
  write_matrix("['-O2', '-O3']");
  const strings alone = {"--compiler", cross};
  const outcome raced = run(alone);
  EXPECT_TRUE(exits_with(1, raced));
  EXPECT_TRUE(has(raced.out, "not timed"));
  EXPECT_TRUE(has(raced.err, "only checked"));
  EXPECT_TRUE(has(flagrace("search", alone).err, "emulated code is never timed"));
  EXPECT_TRUE(
      has(flagrace("explain", {"--variant", cross + " -O3"}).err, "speed cannot be explained"));
}

TEST_F(slow_arm, code_for_one_width_of_sve_is_checked_at_that_width) {
  write("main.c", R"(int main(void) {
  long bytes;
  __asm__("cntb %0" : "=r"(bytes));
  return 8 * bytes != __ARM_FEATURE_SVE_BITS;
}
)");
  write_matrix("[['-march=armv9-a'], ['-msve-vector-bits=128', '-msve-vector-bits=256']]");
  EXPECT_TRUE(has(flagrace("check").out, "2 skipped."));
  EXPECT_TRUE(exits_with(0, flagrace("check")));
}

TEST_F(slow_arm, what_cannot_be_emulated_is_skipped_with_the_remedy) {
  const auto expect_skipped = [&](const std::string& variant, const char* reason,
                                  const strings& more = {}) {
    ASSERT_TRUE(exits_with(0, run(more)));
    EXPECT_EQ(row(variant).outcome, status::skipped);
    EXPECT_TRUE(has(row(variant).reason, reason));
  };
  write_matrix("['-O2 -fsigned-char']", "pgo = true");
  expect_skipped(cross + " -O2 -fsigned-char pgo", "PGO is not trained");
  write_matrix("['-O2']");
  expect_skipped(cross + " -O2", "leave out check_command", {"--set", "check_command=$PROGRAM"});
  EXPECT_TRUE(
      has(flagrace("build", {"--bundle", scratch / "bundle"}).out, "skipped: it is for AArch64"));

  write("library.c", "int unused(void) { return 0; }\n");
  call({"gcc", "-shared", "library.c", "-o", "libonly_x86.so"});
  write_matrix("['-O2']", "common_flags = '-L. -lonly_x86 -Wl,-rpath,.'");
  expect_skipped(cross + " -O2", "-lonly_x86 is not installed for AArch64");

  write("matrix.toml",
        fmt::format("compilers = ['{}', 'gcc']\nflags = ['-O2']\n[command]\n"
                    "build = '$CC $CFLAGS main.c -o $BUILD_DIR/app'\nrun = '$BUILD_DIR/app'\n",
                    cross));
  expect_skipped(cross + " -O2", "list its files under [source]");
}

TEST_F(slow_arm, without_qemu_a_variant_is_skipped) {
  write_matrix("['-O2']");
  program check =
      flagrace_program({"check", "matrix.toml", "--compiler", find_program(cross).value()}, folder);
  check.environment["PATH"] = folder;
  const outcome checked = run_flagrace(check);
  EXPECT_TRUE(has(checked.out, "1 skipped."));
  EXPECT_TRUE(has(checked.out, "qemu-user"));
}

TEST_F(slow_arm, the_preset_isa_has_the_levels_of_arm) {
  const outcome checked =
      run_flagrace({"check", "isa", "--compiler", arm_compiler, "--backend", "sse"});
  EXPECT_TRUE(has(checked.out, "-march=armv9-a"));
}

}  // namespace
}  // namespace flagrace::testing
