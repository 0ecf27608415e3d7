#pragma once

// Running perf, and reading what it prints.

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "matrix/subjects/common/subject.hpp"

namespace flagrace::tools {

/// Throws `error`, with the remedy, unless perf is installed and may record. `is_gated` is for a
/// subject that switches it on for the timed region alone, as older versions do not allow.
void require_perf(bool is_gated = true);

struct recording_options {
  /// `dwarf` or `fp`.
  std::string call_graph = "dwarf";
  double seconds = 2;
  matrix::runner_options workers;
};

/// Records one variant into `data`: the timed region, or all of a program that is run whole.
/// Throws variant_fault.
void record_profile(matrix::subject& raced, const matrix::workload& work,
                    const matrix::variant& which, const recording_options& options,
                    const fs::path& data);

/// Runs it again under `perf stat`. Returns the hardware events that this machine could count.
std::map<std::string, double> count_events(matrix::subject& raced, const matrix::workload& work,
                                           const matrix::variant& which,
                                           const recording_options& options);
std::map<std::string, double> parse_counts(std::string_view csv);

struct stack_frame {
  std::string binary;
  /// As the binary spells it.
  std::string symbol;
  std::uint64_t offset = 0;
};

struct recorded_stacks {
  /// The event that perf really used: without hardware counters it falls back on a clock, silently.
  std::string event;
  /// One for each sample, innermost frame first.
  std::vector<std::vector<stack_frame>> stacks;
};

recorded_stacks read_stacks(const fs::path& data);
recorded_stacks parse_stacks(std::string_view script);

}  // namespace flagrace::tools
