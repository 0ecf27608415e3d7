#pragma once

#include <cstdint>
#include <random>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "results/summary/summary.hpp"

namespace flagrace::testing {

/// How a simulated machine disturbs its timings. Sizes are on the logarithm of the time.
struct disturbance {
  /// Heavy-tailed, for each sample.
  double jitter = 0;
  /// For each process, and for each layout of a variant.
  double process = 0;
  double layout = 0;
  /// The step of a random walk that all variants share, each round.
  double drift = 0;
  /// The chance that a burst of load starts at a sample. It slows the next few by 10% to 200%.
  double burst = 0;
};

inline constexpr disturbance noisy{.jitter = 0.03, .process = 0.02, .drift = 0.01, .burst = 0.02};

/// A variant's name and its true time per item.
using true_times = std::vector<std::pair<std::string, double>>;

inline const true_times mixed_field{{"base", 100}, {"twin", 100}, {"slower", 103}, {"slow", 250},
                                    {"fast", 60},  {"close", 61}, {"behind", 66}};
inline constexpr disturbance calm{.jitter = 0.005, .process = 0.003, .drift = 0.01, .burst = 0.005};

/// So many variants that are equally fast.
true_times identical(int count);

/// The records of a run on a simulated machine, from a seed.
class fake_run {
 public:
  explicit fake_run(disturbance noise = {}, std::uint64_t seed = 1);

  /// Lists a workload whose main timer is `total`, and its variants, all `ok` and checked. A name
  /// such as `vc g++ -O3` is taken apart into backend, compiler and flags.
  results::workload_info& add_workload(const std::string& name, const true_times& times);
  /// Records one block of these variants, and returns its samples.
  std::vector<results::sample_record> add_block(const std::string& workload,
                                                const true_times& times);
  /// A workload, and `blocks` blocks of all its variants.
  results::workload_info& race(const std::string& name, const true_times& times, int blocks = 20);
  /// Records the samples as a block of their own.
  void add_samples(std::vector<results::sample_record> samples);
  void set_status(const std::string& workload, const std::string& variant, results::status outcome,
                  const std::string& reason = {});

  results::variant_info& variant(const std::string& name);
  results::measurements data() const;
  results::summary summarize(const results::summary_options& options = {}) const;

  results::run_info info;
  std::vector<results::record> records;
  std::string machine = "node1";
  int rounds = 4;
  /// Above 0, a worker serves this many blocks.
  int blocks_per_worker = 0;
  /// Multiplies every time from now on.
  double slowdown = 1;

 private:
  double offset(const std::string& variant, const std::string& kind, std::int64_t number,
                double size);
  double next_disturbance();

  disturbance noise_;
  std::mt19937_64 random_;
  std::normal_distribution<double> normal_;
  std::map<std::pair<std::string, std::int64_t>, double> offsets_;
  std::int64_t block_ = 0;
  double level_ = 0;
  double burst_ = 0;
  int burst_left_ = 0;
};

/// The row of the first ranking's deciding timer. Throws if there is none.
const results::row& row_of(const results::summary& results, const std::string& variant);

/// The value of an optional. Throws, and so fails the test, if it has none.
template <class Value>
Value got(const std::optional<Value>& maybe) {
  if (!maybe) throw std::logic_error("a value is missing");
  return *maybe;
}

}  // namespace flagrace::testing
