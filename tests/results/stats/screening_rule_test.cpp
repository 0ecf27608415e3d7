#include "results/stats/screening_rule.hpp"

#include <cmath>

#include "tests/results/fake_run.hpp"
#include "tests/testing.hpp"

namespace flagrace::testing {
namespace {

using namespace results;

struct simulated_screening {
  /// Of every variant, as it stood when it was stopped.
  screening_estimates last;
  std::size_t runs = 0;
};

/// Against a time of 100, with 2% of noise in every block.
simulated_screening screen(const true_times& times, std::uint64_t seed,
                           decltype(&still_contending) rule, double margin) {
  std::mt19937_64 random(seed);
  std::normal_distribution<double> noise(0, 0.02);
  std::map<std::string, std::vector<double>> ratios;
  simulated_screening done;
  strings active;
  for (const auto& entry : times) active.push_back(entry.first);
  for (std::size_t block = 1; block <= 40 && !active.empty(); ++block) {
    screening_estimates now;
    for (const auto& [name, time] : times) {
      if (!contains(active, name)) continue;
      ratios[name].push_back(std::log(100 / time) + noise(random));
      const moments all = moments_of(ratios[name]);
      done.last[name] =
          now[name] = {all.mean, all.stdev.value_or(0) / std::sqrt(all.count), block, block};
      ++done.runs;
    }
    active = rule(now, margin);
  }
  return done;
}

bool is_proved(verdict wanted, const paired_estimate& estimate, double margin) {
  return judge(screened_gain(estimate), margin) == wanted;
}

TEST(screening_rule, proves_a_gain_of_five_percent_and_drops_losers_after_a_few_blocks) {
  int proved = 0;
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    const simulated_screening done =
        screen({{"fast", 95}, {"a", 100}, {"b", 100}, {"c", 100}, {"slow", 120}, {"crawling", 300}},
               seed, still_contending, 0.01);
    proved += is_proved(verdict::faster, done.last.at("fast"), 0.01) ? 1 : 0;
    EXPECT_EQ(done.last.at("crawling").blocks, 1U);
    EXPECT_EQ(done.last.at("slow").blocks, 2U);
    EXPECT_LT(done.runs, 45U);
  }
  EXPECT_GE(proved, 95);
}

TEST(screening_rule, seldom_proves_a_gain_where_there_is_none) {
  int false_calls = 0;
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    for (const auto& entry : screen(identical(8), seed, still_contending, 0.01).last)
      false_calls += is_proved(verdict::faster, entry.second, 0.01) ? 1 : 0;
  }
  EXPECT_LE(false_calls, 30) << "of 200 screenings";
}

TEST(screening_rule, tells_each_loss_from_none) {
  int mistakes = 0;
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    const auto last = screen({{"same", 100}, {"loss", 106}}, seed, still_in_doubt, 0.02).last;
    mistakes += is_proved(verdict::slower, last.at("same"), 0.02) ? 1 : 0;
    mistakes += is_proved(verdict::slower, last.at("loss"), 0.02) ? 0 : 1;
  }
  EXPECT_LE(mistakes, 4);
}

}  // namespace
}  // namespace flagrace::testing
