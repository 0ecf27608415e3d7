#include "results/data/names.hpp"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>
#include <cstddef>

#include "support/error.hpp"

namespace flagrace::results {
namespace {

template <std::size_t Count>
using names = std::array<std::string_view, Count>;

constexpr names<4> statuses{"ok", "wrong", "failed", "skipped"};
constexpr names<4> passes{"race", "phases", "layers", "alone"};
constexpr names<3> methods{"slices", "turns", "whole runs"};
constexpr names<3> agreements{"confirmed", "inconclusive", "contradicted"};
constexpr names<3> metrics{"real", "cpu", "gpu"};
constexpr names<5> verdicts{"baseline", "faster", "slower", "same", "unsure"};

template <class Enum, std::size_t Count>
std::optional<Enum> named(const names<Count>& all, std::string_view name) {
  for (std::size_t at = 0; at < Count; ++at) {
    if (all[at] == name) return static_cast<Enum>(at);
  }
  return std::nullopt;
}

}  // namespace

bool is_phase(std::string_view timer) {
  return std::find(phase_timers.begin(), phase_timers.end(), timer) != phase_timers.end();
}

strings names_like(const std::string& pattern, const strings& known) {
  if (contains(known, pattern)) return {pattern};
  strings found;
  for (const std::string& name : known) {
    if (::fnmatch(pattern.c_str(), name.c_str(), 0) == 0) found.push_back(name);
  }
  return found;
}

strings names_matching(const std::string& pattern, const strings& known, std::string_view kind) {
  strings found = names_like(pattern, known);
  if (found.empty()) {
    throw input_error(fmt::format("these results have no {} \"{}\"", kind, pattern),
                      suggest(pattern, known));
  }
  return found;
}

std::string_view name_of(status value) { return statuses.at(static_cast<std::size_t>(value)); }
std::string_view name_of(pass value) { return passes.at(static_cast<std::size_t>(value)); }
std::string_view name_of(metric value) { return metrics.at(static_cast<std::size_t>(value)); }
std::string_view name_of(verdict value) { return verdicts.at(static_cast<std::size_t>(value)); }
std::string_view name_of(race_method value) { return methods.at(static_cast<std::size_t>(value)); }
std::string_view name_of(agreement value) { return agreements.at(static_cast<std::size_t>(value)); }

std::optional<status> status_named(std::string_view name) { return named<status>(statuses, name); }
std::optional<pass> pass_named(std::string_view name) { return named<pass>(passes, name); }
std::optional<metric> metric_named(std::string_view name) { return named<metric>(metrics, name); }
std::optional<race_method> method_named(std::string_view name) {
  return named<race_method>(methods, name);
}
std::optional<agreement> agreement_named(std::string_view name) {
  return named<agreement>(agreements, name);
}

}  // namespace flagrace::results
