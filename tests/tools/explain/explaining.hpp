#pragma once

#include <nlohmann/json.hpp>

#include "tests/harness/project.hpp"

namespace flagrace::testing {

/// Right under strict arithmetic, where it gives 32.
inline constexpr const char* kahan_header = R"(#pragma once
struct kahan {
  double sum = 0, carry = 0;
  void add(double x) { const double y = x - carry, t = sum + y; carry = (t - sum) - y; sum = t; }
};
inline volatile double large = 1e16, small = 0.5;
)";
inline constexpr const char* kahan_source = R"(#include "kahan.hpp"
#include <stdexcept>
#include <string>
static int calls;
static const std::string name = std::to_string(++calls);
namespace stats {
__attribute__((noinline)) double third(double x) { ++calls; return x / 3 + 1 + 2; }
double total(int count) {
  if (count < 0) throw std::runtime_error(name);
  kahan k{large};
  for (int i = 0; i < count; ++i) k.add(small);
  volatile double sum = k.sum;
  return (sum - large) * calls;
}
})";
inline constexpr const char* kahan_main = R"(#include <cstdio>
#include <stdexcept>
namespace stats { double third(double); double total(int); }
volatile float scale = 2;
int main() {
  const double third = stats::third(scale * 3 * 5);
  try { stats::total(-1); } catch (const std::exception& e) { std::puts(e.what()); }
  std::printf("%g %g\n", third, stats::total(64));
})";

class explaining : public ::testing::Test {
 protected:
  void write_kahan_program() const {
    user.write("src/kahan.hpp", kahan_header);
    user.write("src/total.cpp", kahan_source);
    user.write("main.cpp", kahan_main);
  }

  /// Leaves the run in `user.out`, and what was written in `told` and `text`.
  void explain(const std::string& variant, strings more = {}, const std::string& budget = "0.1s") {
    user.out = user.scratch / ("why" + std::to_string(++runs_));
    append(more, {"--variant", variant, "--out", user.out, "--budget", budget, "--json",
                  user.scratch / "told.json"});
    const outcome result = user.flagrace("explain", more);
    ASSERT_TRUE(exits_with(0, result));
    text = result.out;
    told = nlohmann::json::parse(read_file(user.scratch / "told.json"));
  }

  strings list(const char* key) const { return told.at(key).get<strings>(); }

  project user{"my project"};
  nlohmann::json told;
  std::string text;

 private:
  int runs_ = 0;
};

}  // namespace flagrace::testing
