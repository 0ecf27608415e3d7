#include "tests/backends/probed.hpp"

#include <algorithm>

#include "matrix/spec/backends.hpp"
#include "matrix/spec/cuda_toolkit.hpp"
#include "support/protocol.hpp"
#include "support/system/file_lock.hpp"
#include "support/system/process.hpp"
#include "support/words.hpp"

namespace flagrace::testing {
namespace {

bool is_older_than_its_sources(const fs::path& program) {
  if (!fs::exists(program)) return true;
  auto newest = fs::last_write_time(source_path("tests/backends/probe.cpp"));
  for (const auto& entry : fs::recursive_directory_iterator(source_path("backends"))) {
    newest = std::max(newest, entry.last_write_time());
  }
  return fs::last_write_time(program) < newest;
}

strings probe_arguments(const std::string& backend, const matrix::backend_setup& setup) {
  strings arguments = setup.compile_arguments;
  append(arguments, {"-std=c++20", "-O2", "-DFLAGRACE_BACKEND=" + backend, "-I",
                     build_path("include"), source_path("tests/backends/probe.cpp")});
  return arguments;
}

}  // namespace

/// CMake does not build these, since it has one compiler.
void lanes::build_elsewhere() {
  const std::string name = split(GetParam(), "_")[0];
  const matrix::backend_setup setup = matrix::find_backend(name)->find();
  if (!setup.missing.empty()) GTEST_SKIP() << setup.missing;
  const fs::path probe = command_[0];
  strings line;
  if (name == "cuda") {
    if (!matrix::find_gpu().missing.empty()) GTEST_SKIP() << matrix::find_gpu().missing;
    line = {matrix::find_cuda_toolkit().nvcc, "--expt-relaxed-constexpr", "-arch=native", "-x",
            "cu"};
  } else {
    if (!find_program("aarch64-linux-gnu-g++") || !find_program("qemu-aarch64")) {
      GTEST_SKIP() << "needs aarch64-linux-gnu-g++ and qemu-aarch64";
    }
    line = {"aarch64-linux-gnu-g++", "-static"};
    command_.insert(command_.begin(), "qemu-aarch64");
  }
  append(line, probe_arguments(name, setup));
  append(line, {"-o", probe});
  file_lock others_wait(probe.string() + ".lock");
  others_wait.lock();
  if (!is_older_than_its_sources(probe)) return;
  const program_result built = run_program({line});
  ASSERT_TRUE(built.is_success()) << built.err;
}

void lanes::SetUp() {
  every_build::SetUp();
  command_ = {build_path("tests/modules/lanes_" + GetParam())};
  if (GetParam().ends_with("_neon") || GetParam().ends_with("_gpu")) build_elsewhere();
  if (IsSkipped() || HasFailure()) return;
  const strings facts = split(run_program({command_}).out, " \n");
  ASSERT_EQ(facts.size(), 3U);
  backend = facts[0];
  width = std::stoul(facts[1]);
  // A GPU's probe answers from the host.
  has_fma = facts[2] == "1" || GetParam().ends_with("_gpu");
}

numbers lanes::apply(const std::string& operation, numbers a, numbers b, numbers c) const {
  const std::size_t size = a.size();
  std::string operands;
  for (numbers* each : {&a, &b, &c}) {
    each->resize((size + width - 1) / width * width, 1);
    operands.append(reinterpret_cast<const char*>(each->data()), each->size() * sizeof(double));
  }
  write_file(folder_ / "operands", operands);
  strings line = command_;
  append(line, {type, operation, folder_ / "operands"});
  const program_result ran = run_program({line});
  EXPECT_TRUE(ran.is_success()) << operation << ' ' << ran.problem;
  numbers result = protocol::unpack<double>(ran.out);
  result.resize(size);
  return result;
}

void lanes::for_types(const strings& types, const std::function<void()>& check) {
  for (const std::string& each : types) {
    SCOPED_TRACE(each);
    type = each;
    check();
  }
}

namespace {

RUN_ON_EVERY_BUILD(lanes);
INSTANTIATE_TEST_SUITE_P(slow_elsewhere, lanes,
                         ::testing::Values("scalar_neon", "xsimd_neon", "highway_neon",
                                           "stdsimd_neon", "cuda_gpu"),
                         [](const auto& build) { return build.param; });

#ifdef __x86_64__
// The libraries choose other code for these than for any x86-64 level.
TEST(slow_lanes, compile_for_cpus_with_more_than_the_highest_level) {
  for (const std::string name : {"sse", "vc", "xsimd", "highway", "stdsimd"}) {
    const matrix::backend_setup setup = matrix::find_backend(name)->find();
    if (!setup.missing.empty()) GTEST_SKIP() << setup.missing;
    strings line = {"g++", "-march=sapphirerapids", "-fsyntax-only"};
    append(line, probe_arguments(name, setup));
    const program_result built = run_program({line});
    EXPECT_TRUE(built.is_success()) << name << ": " << built.err;
  }
}
#endif

}  // namespace
}  // namespace flagrace::testing
