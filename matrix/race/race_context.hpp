#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <random>
#include <vector>

#include "matrix/race/recorder.hpp"

namespace flagrace::matrix {

/// What the races of one run share.
struct race_context {
  subject& raced;
  const std::vector<variant>& variants;
  results::verdict_rules rules;
  runner_options workers;
  recorder& store;
  progress& report;
  std::mt19937_64 random;
  /// How far into each input the first slice lies, from 0 to 1.
  double start_share = 0;
  /// Whether a gain is to be confirmed by undisturbed runs.
  bool confirms = true;
  /// If not, to exceed it is worth no note.
  bool is_users_budget = true;
  /// The matrix file's folder.
  fs::path folder;
  /// Under a gate: the workloads that it cannot judge yet.
  std::function<strings()> unsettled = [] { return strings(); };
  /// How many variants a program's trial watches.
  std::size_t most_in_a_trial = SIZE_MAX;
  /// The names of the variants that are checked under an emulator, and so are in no race.
  strings emulated;

  const variant& variant_named(const std::string& name) const {
    return *std::ranges::find(variants, name, &variant::name);
  }

  bool may_time(const workload& work, const variant& which) const {
    return store.is_ok(work, which) && !contains(emulated, which.name);
  }

  /// Those that may be timed.
  std::vector<const variant*> ok_variants(const workload& work) const {
    std::vector<const variant*> all;
    for (const variant& each : variants) {
      if (may_time(work, each)) all.push_back(&each);
    }
    return all;
  }

  std::vector<const variant*> trial_variants(const workload& work) const {
    std::vector<const variant*> all = ok_variants(work);
    all.resize(std::min(all.size(), most_in_a_trial));
    return all;
  }
};

}  // namespace flagrace::matrix
