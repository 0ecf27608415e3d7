#include "matrix/subjects/programs/printed_timers.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <regex>

#include "results/import/importers.hpp"
#include "support/error.hpp"

namespace flagrace::matrix {

struct user_timer {
  std::string name;
  std::regex pattern;
  /// If empty, the unit follows the number in the output.
  std::optional<double> unit_ns;
  /// For a rate, in place of `unit_ns`.
  std::string rate_unit;
};

namespace {

/// std::regex recurses for each character, and a longer line could overflow the stack.
constexpr std::size_t longest_matched_line = 4096;

bool is_rate(const std::string& unit) {
  const auto is_ending = [&](const std::string& each) { return lower(unit).ends_with(each); };
  return std::ranges::any_of(split("/s /sec /second hz flops fps bps", " "), is_ending);
}

std::regex regex_of(const node& entry, const std::string& pattern) {
  if (const std::string excess = excess_of_regex(pattern, 10'000); !excess.empty())
    entry.refuse(excess, "simplify it");
  try {
    return std::regex(pattern);
  } catch (const std::regex_error& problem) {
    entry.refuse(fmt::format("\"{}\" is not a regular expression: {}", pattern, problem.what()),
                 "write it in ECMAScript syntax, between single quotes");
  }
}

user_timer timer_of(const node& entry) {
  entry.allow_only({"name", "regex", "unit"});
  const node& pattern = entry.require("regex");
  user_timer timer{entry.require("name").text(), regex_of(pattern, pattern.text())};
  if (timer.name.empty() || timer.name == results::total_timer) {
    entry.refuse(fmt::format("a timer cannot be called \"{}\"", timer.name),
                 "choose another name; `total` is the whole run");
  }
  if (timer.pattern.mark_count() == 0) {
    pattern.refuse("the expression captures no number", "write it like 'fit took ([0-9.e+-]+)'");
  }
  if (const node* unit = entry.find("unit")) {
    timer.unit_ns = results::nanoseconds_in(unit->text());
    if (is_rate(std::string(trim(unit->text())))) timer.rate_unit = trim(unit->text());
    if (!timer.unit_ns && timer.rate_unit.empty())
      unit->refuse("unknown unit " + unit->text(), "use ns, us, ms or s, or a rate such as MB/s");
  }
  return timer;
}

bool search(const std::string& line, const std::regex& pattern, std::smatch& match) {
  return line.size() <= longest_matched_line && std::regex_search(line, match, pattern);
}

double nanoseconds_of(const user_timer& timer, const std::string& line, const std::smatch& match) {
  if (!timer.rate_unit.empty()) {
    const double rate = parse_number(match.str(1)).value_or(0);
    if (rate > 0 && std::isfinite(rate)) return 1e9 / rate;
    throw variant_fault(
        fmt::format("the timer {} finds no rate above 0 in \"{:.100}\"", timer.name, line));
  }
  const strings after = split(std::string(match[1].second, line.end()), " \t.,;:/()[]");
  const std::optional<double> unit =
      timer.unit_ns || after.empty() ? timer.unit_ns : results::nanoseconds_in(after[0]);
  const auto time = unit ? results::as_time(parse_number(match.str(1)), *unit) : std::nullopt;
  if (time) return *time;
  throw variant_fault(fmt::format("the timer {} finds no {} in \"{:.100}\"", timer.name,
                                  unit ? "time" : "unit (set its `unit`)", line));
}

/// The timer and time of a line like `Average Real Time for Fit: 12 microseconds`.
std::optional<std::pair<std::string, results::timing>> average_in(const std::string& line) {
  if (!contains(lower(line), " time for ")) return std::nullopt;
  results::imported_file found("the output");
  try {
    results::import_timing_log(line, found);
  } catch (const input_error&) {
    return std::nullopt;
  }
  if (found.data.measured.empty()) return std::nullopt;
  const auto& entry = *found.data.measured.begin();
  const std::string& name = entry.first.timer;
  return std::pair(name == results::total_timer ? name + " (printed)" : name,
                   entry.second.unpaired.at(0));
}

std::optional<double> mean_of(const std::vector<results::timing>& times, results::metric clock) {
  double sum = 0;
  double count = 0;
  for (const results::timing& each : times) {
    if (std::isnan(each.of(clock))) continue;
    sum += each.of(clock);
    ++count;
  }
  return count > 0 ? std::optional(sum / count) : std::nullopt;
}

}  // namespace

struct printed_timers::patterns {
  std::vector<user_timer> timers;
  /// Those of the timers too.
  std::vector<std::regex> ignored;
};

printed_timers::printed_timers(const node& table) : patterns_(std::make_unique<patterns>()) {
  if (const node* entries = table.find("timer")) {
    for (const node& entry : entries->tables()) {
      patterns_->ignored.push_back(patterns_->timers.emplace_back(timer_of(entry)).pattern);
    }
  }
  for (const std::string& pattern : table.texts("ignore_lines")) {
    patterns_->ignored.push_back(regex_of(table.require("ignore_lines"), pattern));
  }
}

printed_timers::~printed_timers() = default;

strings printed_timers::names() const {
  strings all;
  for (const user_timer& timer : patterns_->timers) all.push_back(timer.name);
  return all;
}

std::string printed_timers::rate_unit_of(const std::string& name) const {
  const auto found = std::ranges::find(patterns_->timers, name, &user_timer::name);
  return found != patterns_->timers.end() ? found->rate_unit : "";
}

bool printed_timers::may_be_in(std::string_view output) const {
  const auto has = [&](std::string_view part) {
    return ::memmem(output.data(), output.size(), part.data(), part.size()) != nullptr;
  };
  return !patterns_->timers.empty() || has("verage ") || has("VERAGE ");
}

readings printed_timers::read(std::string_view output, const strings& required) const {
  std::map<std::string, std::vector<results::timing>> times;
  for (const std::string& line : split(output, "\r\n")) {
    if (const auto average = average_in(line)) times[average->first].push_back(average->second);
    for (const user_timer& timer : patterns_->timers) {
      std::smatch match;
      if (!search(line, timer.pattern, match)) continue;
      times[timer.name].push_back({.real_ns = nanoseconds_of(timer, line, match)});
    }
  }
  for (const std::string& name : required) {
    if (times.contains(name)) continue;
    throw variant_fault(fmt::format("no line of its output matches the timer {}", name),
                        std::string(output));
  }
  readings all;
  for (const auto& [name, each] : times) {
    all.push_back({.timer = name,
                   .real_ns = mean_of(each, results::metric::real),
                   .cpu_ns = mean_of(each, results::metric::cpu),
                   .gpu_ns = mean_of(each, results::metric::gpu)});
  }
  return all;
}

std::string printed_timers::without_timers(std::string_view output) const {
  std::string rest;
  for (const std::string& line : split(output, "\r\n")) {
    std::smatch match;
    const auto matches = [&](const std::regex& pattern) { return search(line, pattern, match); };
    if (average_in(line) ||
        std::any_of(patterns_->ignored.begin(), patterns_->ignored.end(), matches)) {
      continue;
    }
    rest += line + '\n';
  }
  return rest;
}

}  // namespace flagrace::matrix
