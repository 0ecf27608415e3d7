#pragma once

// How enumerations and timers are spelled in files, tables and options.

#include <array>
#include <optional>
#include <string_view>

#include "results/data/records.hpp"
#include "results/data/run_info.hpp"

namespace flagrace::results {

/// A model's phases before `evaluate`, in the order in which they happen.
inline constexpr std::array<std::string_view, 5> phase_timers{
    "load", "session creation", "first bind", "bind", "first evaluate"};
/// The main timer of all but the built-in kernels.
inline constexpr const char* total_timer = "total";
/// A layer's timer is this and the layer's name.
inline constexpr const char* layer_prefix = "layer/";

bool is_phase(std::string_view timer);

/// `pattern` itself if it is among `known`, and otherwise those that it matches as a glob.
strings names_like(const std::string& pattern, const strings& known);
/// The same, and throws input_error, calling it a `kind`, if there are none.
strings names_matching(const std::string& pattern, const strings& known, std::string_view kind);

std::string_view name_of(status value);
std::string_view name_of(pass value);
std::string_view name_of(metric value);
std::string_view name_of(verdict value);
std::string_view name_of(race_method value);
std::string_view name_of(agreement value);

std::optional<status> status_named(std::string_view name);
std::optional<pass> pass_named(std::string_view name);
std::optional<metric> metric_named(std::string_view name);
std::optional<race_method> method_named(std::string_view name);
std::optional<agreement> agreement_named(std::string_view name);

}  // namespace flagrace::results
