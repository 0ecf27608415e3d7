#pragma once

// A trial compares a program with its twin, and with one that does 2% more work.

#include <array>
#include <random>

#include "benchmarks/measuring.hpp"

namespace flagrace::measuring {

/// The true speedups of the second and the third over the first.
inline constexpr std::array<double, 2> truths = {1, 1 / 1.02};

/// Random words of a small vocabulary, so that every part is as much work as any other.
inline std::string text_of(std::size_t bytes) {
  std::mt19937 random(1);
  std::string text;
  while (text.size() < bytes) text += fmt::format("{:x} ", random() % 5000 * 2654435761U % 1000003);
  return text.substr(0, bytes);
}

struct finding {
  results::ratio speedup;
  bool is_called_different = false;
};

struct trial {
  std::array<finding, 2> findings;
  double seconds = 0;
};

/// `command` is a `flagrace run` of the three, in that order.
inline trial race(strings command, const scratch_folder& scratch) {
  const fs::path out = scratch / "run";
  command.insert(command.end(), {"--out", out});
  trial result{.seconds = must_run(command).real_seconds};
  const results::summary tables = results::summarize(results::load_results({out}));
  const auto rows = tables.rows_of(tables.rankings.at(0));
  for (std::size_t i = 0; i < truths.size(); ++i) {
    const results::row& row = *rows.at(i + 1);
    result.findings[i] = {row.speedup.value(), row.verdict == results::verdict::faster ||
                                                   row.verdict == results::verdict::slower};
  }
  fs::remove_all(out);
  return result;
}

inline constexpr const char* table_head =
    "| machine | program | method | wall time | false calls | 2% found | coverage | rms error |\n"
    "|---|---|---|---|---|---|---|---|\n";

inline void print_row(std::string_view condition, std::string_view kernel, std::string_view method,
                      const std::vector<trial>& trials) {
  int false_calls = 0;
  int found = 0;
  int covered = 0;
  double squares = 0;
  double seconds = 0;
  for (const trial& each : trials) {
    false_calls += each.findings[0].is_called_different ? 1 : 0;
    found += each.findings[1].is_called_different && each.findings[1].speedup.value < 1 ? 1 : 0;
    for (std::size_t i = 0; i < truths.size(); ++i) {
      const results::ratio& speedup = each.findings[i].speedup;
      covered += speedup.low && speedup.low <= truths[i] && truths[i] <= speedup.high ? 1 : 0;
      squares += std::pow(std::log(speedup.value / truths[i]), 2);
    }
    seconds += each.seconds;
  }
  const auto count = static_cast<double>(trials.size());
  fmt::print("| {} | {} | {} | {:.1f} s | {} of {} | {} of {} | {:.0f}% | {:.2f}% |\n", condition,
             kernel, method, seconds / count, false_calls, count, found, count,
             50 * covered / count, 100 * std::sqrt(squares / count / 2));
}

/// The first argument, or `otherwise`.
inline std::size_t trial_count(const strings& arguments, double otherwise) {
  const double count = arguments.empty() ? otherwise : parse_number(arguments[0]).value_or(0);
  if (!(count >= 2 && count <= 1e4))
    throw error("the arguments are [TRIALS [BUDGET]], with 2 to 10000 trials");
  return static_cast<std::size_t>(count);
}

}  // namespace flagrace::measuring
