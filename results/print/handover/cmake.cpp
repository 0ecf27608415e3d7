#include "results/print/handover/cmake.hpp"

#include <fmt/core.h>

#include "results/data/encode.hpp"
#include "results/print/document/numbers.hpp"
#include "results/print/handover/files.hpp"
#include "support/words.hpp"

namespace flagrace::results {
namespace {

constexpr const char* cmake_file =
    R"cmake(# The build that flagrace chose: cmake -C flagrace.cmake -S . -B build
# It also works as a toolchain file, or through include() before project(). It needs CMake 3.19.

{variables}
set(CMAKE_PROJECT_INCLUDE "${{CMAKE_CURRENT_LIST_FILE}}" CACHE FILEPATH "" FORCE)
get_property(flagrace_is_read GLOBAL PROPERTY FLAGRACE_EXPORT SET)
get_property(flagrace_is_trial GLOBAL PROPERTY IN_TRY_COMPILE)
if(NOT DEFINED PROJECT_NAME OR flagrace_is_read OR flagrace_is_trial)
  return()
endif()
set_property(GLOBAL PROPERTY FLAGRACE_EXPORT "${{CMAKE_CURRENT_LIST_DIR}}")
{functions}
function(flagrace_apply_export)
  foreach(id IN ITEMS ${{CMAKE_C_COMPILER_ID}} ${{CMAKE_CXX_COMPILER_ID}})
    if(NOT id MATCHES "{family}")
      message(FATAL_ERROR "flagrace.cmake is for {family}, not ${{id}}. "
                          "Configure a new build folder with cmake -C flagrace.cmake.")
    endif()
  endforeach()
  get_property(here GLOBAL PROPERTY FLAGRACE_EXPORT)
{flags}  flagrace_put_flags_last(flagrace::exported)
endfunction()

cmake_language(DEFER DIRECTORY "${{CMAKE_SOURCE_DIR}}" CALL flagrace_apply_export)
)cmake";

/// Stands for a preset's build folder. No flag holds a control character.
constexpr const char* preset_build_folder = "\x01";

/// A JSON string in which CMake expands no macro of the text's own.
std::string preset_string(std::string_view text) {
  std::string literal;
  for (const char letter : text) {
    literal += letter == '$'                    ? "${dollar}"
               : letter == *preset_build_folder ? "${sourceDir}/build/${presetName}"
                                                : std::string(1, letter);
  }
  return json_string(literal);
}

std::string preset_object(const text_map& entries) {
  strings lines;
  for (const auto& entry : entries) {
    // Without a type, CMake would take an archiver's name for a path in the current folder.
    const bool needs_type = entry.first == "CMAKE_AR" || entry.first == "CMAKE_RANLIB";
    const std::string value = preset_string(entry.second);
    lines.push_back(
        fmt::format("\n        {}: {}", json_string(entry.first),
                    needs_type ? R"({"type": "STRING", "value": )" + value + '}' : value));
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

/// CMake copies its flag variables into a Makefile or Ninja file as they are.
std::string for_build_tool(const strings& words) {
  std::string text;
  for (const char letter : quote_words(words)) text += std::string(letter == '$' ? 2 : 1, letter);
  return text;
}

/// All that the cache holds but the variant's flags. The configure arguments have the last word.
text_map cache_variables(const choice& made) {
  const text_map names = {
      {"CC", "C_COMPILER"}, {"CXX", "CXX_COMPILER"}, {"AR", "AR"}, {"RANLIB", "RANLIB"}};
  text_map cache = build_type_flags(made.handed.has_ndebug);
  for (const auto& [name, tool] : tools_of(made)) cache["CMAKE_" + names.at(name)] = tool;
  cache["CMAKE_BUILD_TYPE"] = "Release";
  if (!made.handed.libraries.empty())
    cache["CMAKE_CXX_STANDARD_LIBRARIES"] = for_build_tool(made.handed.libraries);
  if (!made.variant.cuda_flags.empty()) cache["CMAKE_CUDA_FLAGS_RELEASE"] = made.variant.cuda_flags;
  take_definitions(made.handed.configure_args, cache);
  return cache;
}

std::string cmake_string(std::string_view text) {
  std::string literal;
  for (const char letter : text)
    literal += std::string(contains("\"\\$", {&letter, 1}) ? "\\" : "") + letter;
  return '"' + literal + '"';
}

std::string cmake_flags(const choice& made, const std::string& counts, std::string_view indent) {
  const spelled_flags flags =
      flags_of(made, places_in(R"(\"${here}\")", R"(\"${CMAKE_BINARY_DIR}\")"), counts);
  return fmt::format("{0}set(FLAGRACE_C_FLAGS \"{1}\")\n{0}set(FLAGRACE_CXX_FLAGS \"{2}\")\n",
                     indent, join(flags.c, " "), join(flags.cxx, " "));
}

}  // namespace

std::string cmake_file_flags(const std::vector<file_flags>& entries, std::string_view indent) {
  std::string calls;
  for (const file_flags& entry : entries) {
    std::string pattern = "/";
    for (const char letter : entry.match) {
      if (contains("^$.+()[]|\\", {&letter, 1})) pattern += '\\';
      pattern += letter == '*' ? ".*" : letter == '?' ? "." : std::string(1, letter);
    }
    strings arguments = {cmake_string(pattern + '$')};
    for (const std::string& flag : entry.flags) arguments.push_back(cmake_string(flag));
    calls += fmt::format("{}flagrace_add_file_flags({})\n", indent, join(arguments, " "));
  }
  return calls;
}

text_map build_type_flags(bool has_ndebug) {
  text_map cache;
  for (const char* language : {"C", "CXX"}) {
    for (const std::string type : {"RELEASE", "MINSIZEREL", "RELWITHDEBINFO"}) {
      cache[fmt::format("CMAKE_{}_FLAGS_{}", language, type)] = trim(
          fmt::format("{} {}", type == "RELWITHDEBINFO" ? "-g" : "", has_ndebug ? "-DNDEBUG" : ""));
    }
  }
  return cache;
}

std::string initial_flags(const strings& flags) {
  strings plain;
  for (std::size_t i = 0; i < flags.size(); ++i) {
    const bool is_for_llvm = flags[i] == "-mllvm";
    const bool has_value = i + 1 < flags.size() && (is_for_llvm || !flags[i + 1].starts_with('-'));
    const strings option = has_value ? strings{flags[i], flags[i + 1]} : strings{flags[i]};
    if (!is_for_llvm && quote_words(option) == join(option, " ")) append(plain, option);
    if (has_value) ++i;
  }
  return join(plain, " ");
}

strings other_configure_args(const choice& made) {
  text_map definitions;
  return take_definitions(made.handed.configure_args, definitions);
}

std::string print_cmake_file(const choice& made) {
  text_map cache = cache_variables(made);
  cache.insert({{"CMAKE_C_FLAGS", initial_flags(made.handed.c_flags)},
                {"CMAKE_CXX_FLAGS", initial_flags(made.handed.cxx_flags)}});
  std::string variables;
  for (const auto& [name, value] : cache) {
    // CMake has values of its own for these as soon as a language is enabled.
    const bool is_forced =
        name.starts_with("CMAKE_") &&
        (contains(name, "_FLAGS_") || name.ends_with("_LIBRARIES") || name == "CMAKE_BUILD_TYPE");
    variables += fmt::format("set({} {} CACHE STRING \"\"{})\n",
                             shell_word(name) == name ? name : cmake_string(name),
                             cmake_string(value), is_forced ? " FORCE" : "");
  }
  for (const auto& [name, value] : environment_of(made))
    variables += fmt::format("set(ENV{{{}}} {})\n", name, cmake_string(value));
  const std::string flags =
      made.variant.pgo
          ? fmt::format("  if(NOT DEFINED ENV{{FLAGRACE_TRAIN}})\n{}  else()\n{}  endif()\n",
                        cmake_flags(made, "", "    "),
                        cmake_flags(made, R"(\"$ENV{FLAGRACE_TRAIN}\")", "    "))
          : cmake_flags(made, "", "  ");
  return fmt::format(cmake_file, fmt::arg("variables", variables),
                     fmt::arg("functions", cmake_functions),
                     fmt::arg("family", made.handed.is_clang ? "Clang|LLVM" : "GNU"),
                     fmt::arg("flags", flags + cmake_file_flags(made.variant.file_flags, "  ")));
}

std::string print_configure_preset(const std::string& name, const choice& made,
                                   const places& where) {
  const spelled_flags flags = flags_of(made, {where.headers, where.profile, preset_build_folder});
  text_map cache = cache_variables(made);
  // A build type's flags come after any that the project adds to CMAKE_CXX_FLAGS.
  std::string type = cache["CMAKE_BUILD_TYPE"];
  for (char& letter : type)
    letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  for (const auto& [language, words] : {std::pair{"C", flags.c}, {"CXX", flags.cxx}}) {
    cache.try_emplace(fmt::format("CMAKE_{}_FLAGS", language), "");
    std::string& typed = cache[fmt::format("CMAKE_{}_FLAGS_{}", language, type)];
    typed = std::string(trim(join({typed, for_build_tool(words)}, " ")));
  }
  std::erase_if(cache, [&](const auto& entry) {
    return build_type_flags(false).contains(entry.first) && !entry.first.ends_with(type);
  });
  std::string description = fmt::format("{} over {}", gain_text(made.gain), made.baseline);
  const strings others = other_configure_args(made);
  if (!others.empty()) description += "; also pass " + join(others, " ") + " to cmake";
  return fmt::format(R"(
    {{
      "name": {0},
      "displayName": {1},
      "description": {2},
      "binaryDir": {3},
      "warnings": {{"unusedCli": false}},
      "cacheVariables": {4},
      "environment": {5}
    }})",
                     json_string(name), json_string(made.variant.name), json_string(description),
                     preset_string(preset_build_folder), preset_object(cache),
                     preset_object(made.variant.env));
}

}  // namespace flagrace::results
