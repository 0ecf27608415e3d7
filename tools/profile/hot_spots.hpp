#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "results/data/explanation.hpp"
#include "tools/profile/perf.hpp"
#include "tools/profile/remarks.hpp"

namespace flagrace::tools {

/// The samples that fell in a function itself, inlined or not, or in a whole program.
struct sample_tally {
  int samples = 0;
  /// Those at arithmetic instructions, by `arithmetic_bits`.
  std::map<int, int> by_bits;

  void add(int bits);
  /// The share of packed ones among the arithmetic ones, if there are enough to tell.
  std::optional<double> packed_share() const;
  /// `scalar` or `256-bit`: what most of the arithmetic samples were at. Empty if too few.
  std::string width() const;
};

/// One variant's profile on one workload.
struct hot_spots {
  std::string workload;
  std::string variant;
  std::string event;
  sample_tally total;
  /// Stacks that end before they reach the code that started the timed region.
  int cut_stacks = 0;
  std::map<std::string, sample_tally> functions;
  /// The source file of each function that has debug information.
  text_map files;
  /// The hottest first.
  std::vector<results::loop_listing> loops;
  /// A line `outer;inner;innermost COUNT` for each stack.
  std::string folded;
  std::map<std::string, double> counters;
};

hot_spots find_hot_spots(const recorded_stacks& recorded, const compiler_remarks& remarks);

/// The profiles of each workload side by side.
std::string print_hot_spots(const std::vector<hot_spots>& profiles, const strings& notes);

}  // namespace flagrace::tools
