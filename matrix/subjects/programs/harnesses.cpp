#include "matrix/subjects/programs/harnesses.hpp"

#include <elf.h>

#include "matrix/subjects/benchmark/benchmark_program.hpp"

namespace flagrace::matrix {
namespace {

std::unique_ptr<raced_program> open_google_benchmark(program call) {
  return std::make_unique<benchmark_program>(std::move(call), false);
}

}  // namespace

const std::vector<harness>& harnesses() {
  // nanobench is often called from the test cases of Catch2.
  static const std::vector<harness> all = {
      {"google-benchmark",
       {"9benchmark8internal", "libbenchmark", "benchmark_list_tests"},
       open_google_benchmark},
      nanobench_harness(),
      catch2_harness(),
  };
  return all;
}

const harness* harness_in(const std::vector<fs::path>& binaries) {
  for (const fs::path& file : binaries) {
    if (read_start(file, SELFMAG) != ELFMAG) continue;
    const std::string bytes = read_start(file, std::size_t{1} << 31);
    for (const harness& each : harnesses()) {
      const auto is_there = [&](const std::string& mark) { return contains(bytes, mark); };
      if (std::ranges::any_of(each.marks, is_there)) return &each;
    }
  }
  return nullptr;
}

}  // namespace flagrace::matrix
