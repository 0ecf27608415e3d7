#include "tools/explain/inquiry.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <numeric>
#include <random>

namespace flagrace::tools {
namespace {

/// The effect shows if all of any one group are on.
struct planted_groups {
  std::vector<suspect_set> groups;
  int trials = 0;

  effect operator()(const suspect_set& on, bool /*is_rest_on*/) {
    ++trials;
    const auto is_on = [&](const suspect_set& group) { return std::ranges::includes(on, group); };
    return std::ranges::any_of(groups, is_on) ? effect::shown : effect::gone;
  }
};

TEST(inquiry, finds_one_culprit_in_a_trial_for_each_halving_and_two_to_verify) {
  for (std::size_t count = 1; count <= 70; ++count) {
    for (std::size_t culprit = 0; culprit < count; ++culprit) {
      planted_groups truth{{{culprit}}};
      inquiry asked(std::vector<suspect>(count), std::ref(truth));
      ASSERT_EQ(asked.with_accomplices(asked.culprits()), suspect_set{culprit});
      ASSERT_LE(truth.trials, std::bit_width(count - 1) + 2) << culprit << " of " << count;
    }
  }
}

TEST(inquiry, finds_several_culprits_and_those_that_act_only_together_whatever_the_weights) {
  std::mt19937 random(7);
  for (int round = 0; round < 500; ++round) {
    std::vector<suspect> suspects(9 + random() % 30);
    for (suspect& each : suspects) each.weight = 1 + static_cast<double>(random() % 100);
    std::vector<std::size_t> order(suspects.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::shuffle(order, random);
    planted_groups truth{std::vector<suspect_set>(1 + random() % 3)};
    suspect_set all;
    for (suspect_set& group : truth.groups) {
      for (auto size = 1 + random() % 3; size > 0; --size) {
        group.insert(order.at(all.size()));
        all.insert(order.at(all.size()));
      }
    }
    inquiry asked(suspects, std::ref(truth));
    const suspect_set culprits = asked.culprits();
    ASSERT_EQ(culprits.size(), truth.groups.size()) << round;
    ASSERT_EQ(asked.with_accomplices(culprits), all) << round;
  }
}

TEST(inquiry, blames_nothing_if_the_effect_never_goes_never_shows_or_cannot_be_tried) {
  for (const effect always : {effect::shown, effect::gone, effect::unknown}) {
    inquiry asked(std::vector<suspect>(9), [&](const suspect_set&, bool) { return always; });
    EXPECT_TRUE(asked.with_accomplices(asked.culprits()).empty());
  }
}

}  // namespace
}  // namespace flagrace::tools
