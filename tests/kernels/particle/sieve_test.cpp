// The sieve against the exact steps that it spares, on every pair of crowded events.

#include "kernels/particle/arithmetic/sieve.hpp"

#include <array>

#include "kernels/particle/arithmetic/selection.hpp"
#include "tests/kernels/particle/running.hpp"
#include "tests/testing.hpp"

namespace flagrace::testing {
namespace {

using namespace particle;
using track_fields = std::array<floats, field::count>;

struct tally {
  int pairs = 0;
  int meeting = 0;
  int dropped = 0;
  int lost = 0;
};

bool is_dropped(const track_fields& negative, const track_fields& positive,
                const input_header& search) {
  pair_sieve pair;
  put_outline(pair.negative, negative.data());
  put_outline(pair.positive, positive.data());
  pair.cross(search.cuts.curvature);
  pair.go_near(search.cuts.curvature);
  pair.try_far(search.cuts.curvature);
  return any(pair.is_sure() & pair.misses(search.decays[0], search.cuts));
}

/// Pairs the secondaries of one event, with their covariances multiplied by `scale`.
tally sieved(const std::string& keys, float scale) {
  const auto problem = particle_problem("events=1 multiplicity=400 channels=K0s " + keys);
  const input_view input(problem->input().data());
  const input_header& search = *input.header;
  std::vector<track_fields> by_sign[2];
  for (std::uint32_t i = 0; i < search.tracks; ++i) {
    track_fields track;
    for (std::size_t f = 0; f < track.size(); ++f)
      track[f] = input.blocks[i / block_tracks].values[f][i % block_tracks];
    if (any(chi2_to_primary(track.data(), search.cuts) < search.cuts.primary_chi2)) continue;
    for (std::size_t f = field::covariance; f < field::vertex; ++f) track[f] *= scale;
    by_sign[any(track[field::charge] > 0.0F) ? 1 : 0].push_back(track);
  }
  tally counts;
  for (const track_fields& a : by_sign[0]) {
    for (const track_fields& b : by_sign[1]) {
      const near_pair near = pair_approach(a.data(), b.data(), search.decays[0], search.cuts);
      const bool meets =
          any(near.passes & pair_meets(a.data(), b.data(), near.s, search.decays[0], search.cuts));
      const bool drops = is_dropped(a, b, search);
      ++counts.pairs;
      counts.meeting += meets ? 1 : 0;
      counts.dropped += drops ? 1 : 0;
      counts.lost += meets && drops ? 1 : 0;
    }
  }
  return counts;
}

TEST(sieve, drops_no_pair_that_meets_whatever_the_field_the_cuts_and_the_errors) {
  int seed = 0;
  int meeting = 0;
  for (const std::string field : {"5", "-38", "0.2", "150"}) {
    for (const std::string cuts : {"max_chi2=3", "max_gap_cm=50 max_chi2=400", "max_gap_cm=0.02",
                                   "primary_chi2=2 max_gap_cm=1000"}) {
      for (const float scale : {1e-4F, 1.0F, 100.0F}) {
        const std::string keys = fmt::format("field_kg={} {} seed={}", field, cuts, ++seed);
        const tally counts = sieved(keys, scale);
        meeting += counts.meeting;
        EXPECT_EQ(counts.lost, 0) << keys << ", covariances times " << scale;
      }
    }
  }
  EXPECT_GT(meeting, 10'000);
}

TEST(sieve, drops_most_pairs_of_a_crowded_event) {
  const tally counts = sieved("", 1);
  EXPECT_GT(counts.dropped, counts.pairs / 2);
}

}  // namespace
}  // namespace flagrace::testing
