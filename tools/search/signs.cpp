#include "tools/search/signs.hpp"

#include <algorithm>
#include <numeric>

#include "tools/profile/instructions.hpp"

namespace flagrace::tools {

profile_signs signs_in(const std::vector<hot_spots>& profiles) {
  constexpr std::size_t few_functions = 3;
  profile_signs signs;
  for (const hot_spots& it : profiles) {
    const auto add = [&](const std::string& sign, double samples) {
      signs[printable(sign)] += samples / (it.total.samples * static_cast<double>(profiles.size()));
    };
    std::vector<int> counts;
    for (const auto& [name, tally] : it.functions) {
      add("function " + name, tally.samples);
      counts.push_back(tally.samples);
    }
    std::sort(counts.rbegin(), counts.rend());
    counts.resize(few_functions);
    const int in_few = std::accumulate(counts.begin(), counts.end(), 0);
    add("in a few functions", in_few);
    add("spread over functions", it.total.samples - in_few);
    for (const auto& [bits, samples] : it.total.by_bits) {
      if (bits > 0) add(bits == scalar_bits ? "scalar arithmetic" : "packed arithmetic", samples);
    }
    for (const results::loop_listing& loop : it.loops) {
      if (!loop.remark.empty()) add("remark " + loop.remark, loop.share * it.total.samples);
    }
  }
  return signs;
}

}  // namespace flagrace::tools
