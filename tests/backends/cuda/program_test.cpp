// The program with `cuda` variants: with a scripted toolkit and the stand-in, with the real nvcc,
// and on a real GPU.

#include <fmt/core.h>

#include <map>
#include <set>

#include "matrix/build/nvcc.hpp"
#include "matrix/spec/cuda_toolkit.hpp"
#include "results/data/run_folder.hpp"
#include "support/words.hpp"
#include "tests/harness/harness.hpp"
#include "tests/kernels/model/conformance.hpp"

namespace flagrace::testing {
namespace {

namespace cases = kernels::model::testing;
using results::status;

const std::string stand_in = FLAGRACE_STAND_IN_DIR;
const std::string one_variant = "quick --backend cuda --flags -O2 ";

class with_folder : public ::testing::Test {
 protected:
  outcome flagrace(const std::string& arguments, const text_map& variables = {}) const {
    program what = flagrace_program(split_words(arguments), folder.path());
    for (const text_map& some : {environment, variables}) {
      for (const auto& [name, value] : some) what.environment[name] = value;
    }
    return run_flagrace(what);
  }

  /// The build records of a run, by module and variant.
  std::map<std::string, results::build_record> builds_in(const std::string& run) const {
    std::map<std::string, results::build_record> builds;
    results::read_records(folder / run / results::samples_file, [&](const results::record& each) {
      if (const auto* build = std::get_if<results::build_record>(&each)) {
        builds[build->module + ' ' + build->variant] = *build;
      }
    });
    return builds;
  }

  scratch_folder folder;
  text_map environment;
};

/// An nvcc that compiles a user's kernel for the stand-in. For a built-in kernel, its object file
/// is a linker script that names the module that was built for the stand-in already.
class scripted_toolkit : public with_folder {
 protected:
  scripted_toolkit() {
    write_file(folder / "cuda/lib64/libcudart_static.a", "!<arch>\n");
    write_file(folder / "cuda/bin/nvcc", R"script(#!/bin/sh
case "$*" in
  --version) echo "Cuda compilation tools, release ${RELEASE:-12.4}, V${RELEASE:-12.4}.1"; exit ;;
  --list-gpu-code) printf 'sm_90\nsm_75\nsm_80\n'; exit ;;
  *-ccbin\ "${REFUSED:-none}"\ *) echo "error: use -allow-unsupported-compiler" >&2; exit 1 ;;
  *particle/cuda*) kernel=particle ;;
  *model/cuda*) kernel=model ;;
  *\ -c\ *)
    for word; do
      shift
      case $word in
        -ccbin | g++ | -x | cu | -arch=* | --expt-* | *=-Wl* | *.so.1) ;;
        *) set -- "$@" "${word#-Xcompiler=}" ;;
      esac
    done
    exec g++ -I"$STAND_IN_HEADERS" -include cuda_runtime.h -x c++ "$@" ;;
  *) exit ;;
esac
echo "$*" > "$LAST_LINE"
for object; do :; done
echo "EXTERN(flagrace_get_module) INPUT(\"$MODULES/lib${kernel}_on_host.so\")" > "$object"
)script");
    fs::permissions(folder / "cuda/bin/nvcc", fs::perms::owner_all);
    environment = {{"CUDACXX", folder / "cuda/bin/nvcc"},
                   {"XDG_CACHE_HOME", folder / "cache"},
                   {"LD_LIBRARY_PATH", stand_in},
                   {"MODULES", stand_in},
                   {"STAND_IN_HEADERS", source_path("tests/backends/cuda/stand_in")},
                   {"LAST_LINE", folder / "line"}};
  }

  /// The linker would otherwise drop a library that nothing calls.
  const std::string model =
      "quick --backend cuda --flags '-O2 -Wl,--no-as-needed' --workload model ";
};

TEST_F(scripted_toolkit, a_race_uses_fresh_workers_and_reports_the_card_and_its_transfers) {
  const outcome run = flagrace("run " + model + "--budget 1s --out r --set frame_budget=250us");
  ASSERT_TRUE(exits_with(0, run));
  for (const char* part : {"Stand-in (sm_90)", "CUDA 13.0", "CUDA 12.4", "upload", "download"}) {
    EXPECT_TRUE(has(run.out, part));
  }
  const results::row row = row_of(tables_of(folder / "r"), "cuda g++ -O2 -Wl,--no-as-needed");
  EXPECT_TRUE(row.checked);
  EXPECT_EQ(row.throttled_samples, 0U);
  // The stand-in's clock, by which a launch takes 1 us, and not the host's.
  EXPECT_NEAR(row.gpu_ns.value().mean, 1000, 1);
  EXPECT_GT(row.real_ns.value().mean, 1000);

  std::map<std::int64_t, std::set<std::int64_t>> blocks_by_worker;
  results::read_records(folder / "r" / results::samples_file, [&](const results::record& each) {
    const auto* sample = std::get_if<results::sample_record>(&each);
    if (sample == nullptr || sample->purpose != results::pass::race) return;
    blocks_by_worker[sample->worker.value()].insert(sample->block);
  });
  ASSERT_GE(blocks_by_worker.size(), 5U);
  EXPECT_GT(blocks_by_worker.begin()->second.size(), 1U);
}

TEST_F(scripted_toolkit, a_users_kernels_are_launched_checked_and_timed) {
  const std::string flags = fmt::format("-O1 -Wl,--no-as-needed {}/libcuda.so.1", stand_in);
  ASSERT_TRUE(exits_with(
      0, flagrace(quote_words({"run", source_path("benchmarks/gpu/lane_types.hpp"), "--backend",
                               "cuda", "--flags", flags, "--budget", "0.1s", "--out", "r"}))));
  const results::summary tables = tables_of(folder / "r");
  ASSERT_EQ(tables.rankings.size(), 3U);
  for (const results::ranking& where : tables.rankings) {
    const results::row row = row_of(tables, "cuda g++ " + flags, where.workload);
    EXPECT_TRUE(row.outcome == status::ok && row.checked) << where.workload << ": " << row.reason;
    // One launch for all its rows.
    EXPECT_NEAR(
        row.gpu_ns.value().mean * static_cast<double>(tables.workload(where.workload).items), 1000,
        1);
  }
}

TEST_F(scripted_toolkit, no_more_workers_are_alive_than_the_card_holds) {
  for (const auto& [mebibytes, method] : {std::pair("1600", results::race_method::slices),
                                          {"1000", results::race_method::whole_runs}}) {
    const std::string out = std::string("r") + mebibytes;
    ASSERT_TRUE(exits_with(
        0,
        flagrace("run " + model +
                     "--cuda-flags '' --cuda-flags -DA --cuda-flags -DB --budget 0.1s --out " + out,
                 {{"STAND_IN_MEBIBYTES", mebibytes}})));
    const results::method_record chosen = results::load_run(folder / out).methods.at(0);
    EXPECT_EQ(chosen.most_entrants, 2);
    EXPECT_TRUE(chosen.method == method || chosen.replaces == method);
  }
}

TEST_F(scripted_toolkit, samples_are_flagged_for_heat_or_power_and_not_for_an_idle_card) {
  for (const auto& [reasons, is_flagged] : {std::pair("3", false), {"64", true}}) {
    const std::string out = std::string("r") + reasons;
    ASSERT_TRUE(exits_with(0, flagrace("run " + model + "--budget 0.1s --out " + out,
                                       {{"STAND_IN_CLOCK_REASONS", reasons}})));
    const results::row row = row_of(tables_of(folder / out), "cuda g++ -O2 -Wl,--no-as-needed");
    EXPECT_EQ(row.throttled_samples, is_flagged ? row.samples : 0);
  }
}

TEST_F(scripted_toolkit, a_variant_that_cannot_run_is_skipped_with_the_true_cause) {
  const std::pair<text_map, const char*> causes[] = {
      {{{"CUDACXX", "/absent/nvcc"}}, "no CUDA toolkit"},
      {{{"RELEASE", "11.8"}}, "toolkit 11.8.1 is too old"},
      {{{"REFUSED", "g++"}}, "does not support this g++"},
      {{{"STAND_IN_CAPABILITY", "61"}}, "cannot build for this GPU (sm_61)"},
      {{{"STAND_IN_INIT_STATUS", "34"}}, "the toolkit's stub"},
      {{{"STAND_IN_INIT_STATUS", "100"}}, "no CUDA device"},
      {{{"STAND_IN_INIT_STATUS", "803"}}, "does not start: out of order"},
      {{{"STAND_IN_CUDA_VERSION", "11080"}}, "driver is for CUDA 11.8, too old"}};
  int number = 0;
  for (const auto& [variables, cause] : causes) {
    const std::string out = fmt::format("r{}", ++number);
    flagrace("run " + model + "--out " + out, variables);
    const results::row row = row_of(tables_of(folder / out), "cuda g++ -O2 -Wl,--no-as-needed");
    EXPECT_EQ(row.outcome, status::skipped) << cause;
    EXPECT_TRUE(has(row.reason, cause));
    EXPECT_FALSE(row.gpu_ns.has_value());
  }
}

TEST_F(scripted_toolkit, the_architecture_is_the_cards_or_else_the_one_named_or_else_the_default) {
  const auto line = [&](const std::string& arguments, const text_map& variables) {
    fs::remove_all(folder / "cache");
    EXPECT_TRUE(exits_with(0, flagrace("build " + model + arguments, variables)));
    return read_file(folder / "line");
  };
  const text_map no_card = {{"STAND_IN_INIT_STATUS", "100"}};
  EXPECT_TRUE(has(line("", {}), " -arch=sm_90 "));
  EXPECT_TRUE(has(line("", {{"STAND_IN_CAPABILITY", "120"}}), " -arch=sm_90 "));
  EXPECT_TRUE(has(line("--set cuda_arch=8.0", no_card), " -arch=sm_80 "));
  EXPECT_TRUE(has(line("", no_card), " -arch=sm_75 "));
  EXPECT_FALSE(has(line("--cuda-flags -arch=sm_80", {}), "sm_90"));
  EXPECT_TRUE(exits_with(2, flagrace("build " + model + "--set cuda_arch=hopper")));
}

TEST_F(scripted_toolkit, a_build_without_the_card_runs_beside_it_if_the_architecture_was_named) {
  const text_map no_card = {{"STAND_IN_INIT_STATUS", "100"}};
  ASSERT_TRUE(exits_with(0, flagrace("build " + model, no_card)));
  EXPECT_TRUE(has(flagrace("check --no-build " + model).out, "--set cuda_arch"));
  ASSERT_TRUE(exits_with(0, flagrace("build " + model + "--set cuda_arch=sm_90", no_card)));
  const outcome checked = flagrace("check --no-build " + model);
  EXPECT_TRUE(exits_with(0, checked));
  EXPECT_FALSE(has(checked.out, "skipped"));
}

TEST_F(scripted_toolkit, another_nvcc_builds_again) {
  EXPECT_TRUE(has(flagrace("build " + model).err, "compiled 1 of 1"));
  EXPECT_TRUE(has(flagrace("build " + model).err, "nothing to compile"));
  EXPECT_TRUE(has(flagrace("build " + model, {{"RELEASE", "12.6"}}).err, "compiled 1 of 1"));
}

TEST(cuda_arch, is_read_in_any_usual_spelling) {
  for (const char* text : {"sm_90", "SM90", "90", " 9.0"}) {
    EXPECT_EQ(matrix::parse_cuda_arch(text), "sm_90");
  }
  EXPECT_EQ(matrix::parse_cuda_arch("sm_90a"), "sm_90a");
  for (const char* text : {"sm_", "9", "sm_90 -G", "sm_090"}) {
    EXPECT_TRUE(has(refusal([&] { matrix::parse_cuda_arch(text); }), "not a GPU architecture"));
  }
}

class with_nvcc : public with_folder {
 protected:
  void SetUp() override {
    const std::string& missing = matrix::find_cuda_toolkit().missing;
    if (!missing.empty()) GTEST_SKIP() << missing;
  }
};
using slow_nvcc = with_nvcc;

TEST_F(with_nvcc, host_flags_arrive_unchanged_with_their_commas_and_quotes) {
  write_file(folder / "flags.cu", R"cuda(
constexpr bool same(const char* a, const char* b) {
  return *a == *b && (*a == 0 || same(a + 1, b + 1));
}
static_assert(same(TEXT, "a, 'b' \"c\" \\ $d `e`") && PAIR(1, 2) == 3 && sizeof(early) == 1);
)cuda");
  write_file(folder / "early.h", "struct early {};\n");
  matrix::matrix_spec spec;
  spec.folder = folder.path();
  matrix::build_cache cache(folder / "cache");
  progress report(verbosity::quiet);
  const matrix::build_context context{spec, {}, cache, report};
  strings words =
      matrix::nvcc_line_for({"g++", R"(-DTEXT="a, 'b' \"c\" \\ $d `e`")", "-std=gnu++20",
                             "-DPAIR(x,y)=x+y", "-Wl,-z,now", "-include", "early.h"},
                            {}, context)
          .words;
  append(words, {"-c", "flags.cu", "-o", "flags.o"});
  const program_result built = run_program({words, folder.path()});
  EXPECT_TRUE(built.is_success()) << built.err;
}

TEST_F(with_nvcc, a_flag_that_nvcc_refuses_fails_its_variant_with_the_reason) {
  const outcome checked = flagrace("check " + one_variant +
                                   "--workload model --cuda-flags --fast --cuda-flags -rdc=true");
  EXPECT_TRUE(exits_with(1, checked));
  EXPECT_TRUE(has(checked.out, "Unknown option '--fast'"));
  EXPECT_TRUE(has(checked.out, "needs a device link"));
}

TEST_F(slow_nvcc, both_modules_compile_and_only_cuda_flags_change_their_device_code) {
  flagrace("run " + one_variant +
           "--flags -O3 --cuda-flags '' --cuda-flags --maxrregcount=64 --budget 1s --out r "
           "--variant '*-O2*' --variant '*-O3'");
  auto builds = builds_in("r");
  ASSERT_EQ(builds.size(), 6U);
  for (const auto& [name, build] : builds) EXPECT_EQ(build.outcome, status::ok) << build.reason;
  for (const std::string kernel : {"particle", "model"}) {
    const results::build_record& plain = builds[kernel + " cuda g++ -O2"];
    EXPECT_NE(plain.code_hash, builds[kernel + " cuda g++ -O3"].code_hash);
    EXPECT_EQ(plain.device_code_hash, builds[kernel + " cuda g++ -O3"].device_code_hash);
    EXPECT_NE(plain.device_code_hash,
              builds[kernel + " cuda g++ -O2 --maxrregcount=64"].device_code_hash);
  }
  if (matrix::find_gpu().missing.empty()) return;
  const results::row row = row_of(tables_of(folder / "r"), "cuda g++ -O2");
  EXPECT_EQ(row.outcome, status::skipped);
  EXPECT_EQ(row.reason, matrix::find_gpu().missing);
}

TEST_F(slow_nvcc, a_users_kernel_builds_with_link_time_optimisation_on_the_host) {
  const outcome built = flagrace(quote_words({"build", source_path("examples/kernel/helix.hpp"),
                                              "--backend", "cuda", "--flags", "-O2 -flto"}));
  EXPECT_TRUE(exits_with(0, built));
  EXPECT_TRUE(has(built.out, " ok, "));
}

class on_gpu : public with_nvcc {
 protected:
  void SetUp() override {
    if (!matrix::find_gpu().missing.empty()) GTEST_SKIP() << matrix::find_gpu().missing;
    with_nvcc::SetUp();
  }

  /// `check` ends well for a skipped variant too, so its words are read.
  void expect_checked(const std::string& arguments) const {
    const outcome checked = flagrace("check " + arguments);
    EXPECT_TRUE(exits_with(0, checked));
    EXPECT_FALSE(has(checked.out, "skipped"));
  }

  static std::string inputs(const fs::path& parent, const strings& names) {
    std::string text;
    for (const std::string& name : names) text += quote_words({"--input", parent / name}) + ' ';
    return text;
  }
};
using slow_on_gpu = on_gpu;

TEST_F(on_gpu, both_kernels_pass_check) {
  expect_checked(one_variant + "--set batch=1,1000");
  for (const char* preset : {"models", "layers"}) {
    expect_checked(preset + std::string(" --backend cuda --flags -O2"));
  }
}

TEST_F(on_gpu, a_race_with_a_cold_cache_gives_device_times) {
  ASSERT_TRUE(exits_with(
      0, flagrace("run " + one_variant + "--workload model --set cold_cache=true --out r")));
  const results::row row = row_of(tables_of(folder / "r"), "cuda g++ -O2");
  EXPECT_GT(row.gpu_ns.value().mean, 0);
  EXPECT_TRUE(row.real_ns.has_value());
}

TEST_F(slow_on_gpu, the_conformance_cases_pass_check) {
  SKIP_WITHOUT(cases::suite);
  expect_checked(one_variant + inputs(cases::suite / "node", cases::cases_in("node")));
}

TEST_F(slow_on_gpu, the_real_models_pass_check) {
  SKIP_WITHOUT(shared_path("models"));
  expect_checked(one_variant + inputs(shared_path("models"), cases::real_models));
}

TEST_F(slow_on_gpu, compute_sanitizer_finds_nothing) {
  const auto sanitizer = find_program("compute-sanitizer");
  if (!sanitizer) GTEST_SKIP() << "compute-sanitizer is not installed";
  for (const char* tool : {"memcheck", "racecheck", "synccheck"}) {
    for (const std::string workloads : {"quick --set batch=200", "models", "layers"}) {
      program what = flagrace_program(
          split_words("check " + workloads + " --backend cuda --flags -O2 --timeout 10m"));
      const fs::path log = folder / "sanitizer.log";
      what.arguments.insert(what.arguments.begin(),
                            {*sanitizer, "--tool", tool, "--target-processes", "all",
                             "--error-exitcode", "9", "--log-file", log});
      const outcome checked = run_flagrace(what);
      EXPECT_TRUE(exits_with(0, checked)) << tool << ' ' << workloads << '\n' << read_start(log);
      EXPECT_FALSE(has(checked.out, "skipped"));
      EXPECT_TRUE(has(read_file(log), " 0 errors") || has(read_file(log), "(0 errors"));
    }
  }
}

}  // namespace
}  // namespace flagrace::testing
