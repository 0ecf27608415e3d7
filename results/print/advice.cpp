// A recommendation as text, as flags and as a CMake preset.

#include <fmt/core.h>

#include "results/data/encode.hpp"
#include "results/print/document/document.hpp"
#include "results/print/document/numbers.hpp"
#include "results/print/printers.hpp"
#include "support/error.hpp"
#include "support/files.hpp"

namespace flagrace::results {
namespace {

std::string cost_text(const choice& made) {
  strings parts;
  const auto add = [&](const char* what, const std::string& own, const std::string& baseline) {
    if (own.empty()) return;
    const bool has_contrast = !baseline.empty() && made.variant.name != made.baseline;
    parts.push_back(
        fmt::format("{} {}{}", what, own, has_contrast ? " (baseline " + baseline + ")" : ""));
  };
  const auto time = [](const build_cost& it) {
    return it.seconds ? time_text(*it.seconds * 1e9) : "";
  };
  const auto size = [](const build_cost& it) {
    return it.code_bytes ? bytes_text(static_cast<double>(*it.code_bytes)) : "";
  };
  add("build time", time(made.cost), time(made.baseline_cost));
  add("code size", size(made.cost), size(made.baseline_cost));
  add("max error", error_text(made.max_error), error_text(made.baseline_max_error));
  return join(parts, ", ");
}

void add_choice(document& to, const choice& made) {
  facts list;
  const auto add = [&](const char* label, const std::string& text) {
    if (!text.empty()) list.lines.emplace_back(label, text);
  };
  add("ship", made.variant.name);
  add("flags", made.flags);
  add("cuda flags", made.variant.cuda_flags);
  add("configure", join(made.variant.configure_args, " "));
  if (made.variant.name == made.baseline) {
    add("gain", "none: keep the baseline");
  } else {
    const std::string mean =
        made.workloads > 1 ? fmt::format(", as the geometric mean of {} races", made.workloads)
                           : "";
    add("gain", fmt::format("{} over {}{}", gain_text(made.gain), made.baseline, mean));
    if (made.workloads > 1) add("worst", gain_text(made.worst_gain) + " on " + made.worst_workload);
  }
  if (!made.tied_with.empty()) {
    add("tied with", join(made.tied_with, ", ") + "; none of them is safer");
  }
  add("cost", cost_text(made));
  for (const std::string& warning : made.warnings) add("warning", warning);
  to.emplace_back(std::move(list));

  table parts{
      "What each axis contributes, with the others as chosen",
      {{"axis", "", true}, {"baseline", "", true}, {"chosen", "", true}, {"gain", "", true}}};
  for (const contribution& it : made.contributions) {
    parts.rows.push_back({it.axis, it.from.empty() ? "none" : it.from,
                          it.to.empty() ? "none" : it.to,
                          it.gain ? gain_text(*it.gain) : "not timed on its own"});
  }
  add_table(to, std::move(parts));
}

/// A JSON string in which CMake expands no macro.
std::string preset_string(std::string_view text) {
  std::string literal;
  for (const char letter : text) literal += letter == '$' ? "${dollar}" : std::string(1, letter);
  return json_string(literal);
}

std::string preset_object(const text_map& entries) {
  strings lines;
  for (const auto& entry : entries) {
    lines.push_back(
        fmt::format("\n        {}: {}", json_string(entry.first), preset_string(entry.second)));
  }
  return lines.empty() ? "{}" : '{' + join(lines, ",") + "\n      }";
}

/// Moves each `-DNAME[:TYPE]=VALUE` into `cache`, and returns the other arguments.
strings take_definitions(const strings& arguments, text_map& cache) {
  strings others;
  for (std::size_t at = 0; at < arguments.size(); ++at) {
    std::string word = arguments[at];
    if (word == "-D" && at + 1 < arguments.size()) word += arguments[++at];
    const std::size_t equals = word.find('=');
    if (word.starts_with("-D") && equals != std::string::npos) {
      cache[word.substr(2, word.find_first_of(":=") - 2)] = word.substr(equals + 1);
    } else {
      others.push_back(word);
    }
  }
  return others;
}

std::string configure_preset(const std::string& name, const choice& made, bool keeps_ndebug) {
  const variant_info& variant = made.variant;
  text_map cache;
  const strings others = take_definitions(variant.configure_args, cache);
  if (!variant.compiler.empty()) cache["CMAKE_CXX_COMPILER"] = variant.compiler;
  // A build type's flags come last, after any that the project adds to CMAKE_CXX_FLAGS. With ours
  // in place of Release's own, nothing appends an -O3, and projects that default to Release are
  // content.
  cache["CMAKE_BUILD_TYPE"] = "Release";
  for (const std::string language : {"C", "CXX"}) {
    cache.try_emplace("CMAKE_" + language + "_FLAGS", "");
    cache["CMAKE_" + language + "_FLAGS_RELEASE"] =
        trim((keeps_ndebug ? "-DNDEBUG " : "") + made.flags);
  }
  if (!variant.cuda_flags.empty()) cache["CMAKE_CUDA_FLAGS_RELEASE"] = variant.cuda_flags;
  std::string description = fmt::format("{} over {}", gain_text(made.gain), made.baseline);
  if (!others.empty()) description += "; also pass " + join(others, " ") + " to cmake";
  return fmt::format(R"(
    {{
      "name": {0},
      "displayName": {1},
      "description": {2},
      "binaryDir": "${{sourceDir}}/build/${{presetName}}",
      "warnings": {{"unusedCli": false}},
      "cacheVariables": {3},
      "environment": {4}
    }})",
                     json_string(name), json_string(variant.name), json_string(description),
                     preset_object(cache), preset_object(variant.env));
}

}  // namespace

std::string emit_text(const recommendation& advice) {
  document content;
  for (const choice& made : advice.by_machine) {
    content.emplace_back(heading{made.machine});
    add_choice(content, made);
  }
  if (!advice.by_machine.empty()) content.emplace_back(heading{"One choice for all machines"});
  if (advice.overall) {
    add_choice(content, *advice.overall);
  } else {
    content.emplace_back(paragraph{"None: no variant is ok on all of them."});
  }
  return as_console(content);
}

std::string emit_flags(const recommendation& advice) {
  if (!advice.overall) {
    throw error("no one variant is ok on every machine",
                "--emit text or cmake-preset gives a choice for each machine");
  }
  return printable(advice.overall->flags) + '\n';
}

std::string emit_reminders(const recommendation& advice) {
  if (!advice.overall) return {};
  std::string out = "chosen: " + printable(advice.overall->variant.name) + '\n';
  for (const std::string& text : advice.overall->warnings)
    out += "warning: " + printable(text) + '\n';
  return out;
}

std::string emit_cmake_preset(const recommendation& advice) {
  strings configures;
  strings builds;
  const auto add = [&](const std::string& name, const choice& made) {
    configures.push_back(configure_preset(name, made, advice.keeps_ndebug));
    builds.push_back(fmt::format(R"(
    {{"name": {0}, "configurePreset": {0}, "configuration": "Release"}})",
                                 json_string(name)));
  };
  if (advice.overall) add("flagrace", *advice.overall);
  for (const choice& made : advice.by_machine) add("flagrace-" + file_safe(made.machine), made);
  return fmt::format(R"({{
  "version": 3,
  "configurePresets": [{}
  ],
  "buildPresets": [{}
  ]
}}
)",
                     join(configures, ","), join(builds, ","));
}

}  // namespace flagrace::results
