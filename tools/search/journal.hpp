#pragma once

// What a search stores of each round, beside the round's run folder. A resumed search reads the
// results back, takes the same decisions, and goes on where they end.

#include "support/files.hpp"
#include "tools/search/proposals.hpp"

namespace flagrace::tools {

/// What was built for one variant.
struct candidate_build {
  std::string name;
  /// Equal for two variants only if their code is. Empty if it was not built.
  std::string code;
  double seconds = 0;
};

struct stored_round {
  std::vector<candidate_build> builds;
  round_result result;
  /// What it takes to time one variant once on every workload, to give it its trial, and to check
  /// it. Zero if unknown.
  double block_seconds = 0;
  double trial_seconds = 0;
  double check_seconds = 0;
};

void store_round(const fs::path& file, const stored_round& round);
/// Nothing if there is no such file. Throws input_error if it is damaged.
std::optional<stored_round> read_round(const fs::path& file);

void store_signs(const fs::path& file, const profile_signs& signs);
std::optional<profile_signs> read_signs(const fs::path& file);

}  // namespace flagrace::tools
