#include "matrix/subjects/command/make_line.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <regex>

#include "matrix/subjects/common/source_tree.hpp"

namespace flagrace::matrix {
namespace {

bool is_makefile(const fs::path& file) {
  const std::string name = lower(file.filename().string());
  return contains(name, "makefile") || name.starts_with("make.") || name.ends_with(".mk") ||
         name.ends_with(".mak");
}

/// What the Makefiles assign to each variable.
std::map<std::string, std::vector<strings>> assignments_in(const strings& files) {
  static const std::regex assignment(R"(^(?:export +)?(\w+)\s*[:+?]?=([^#]*))");
  std::map<std::string, std::vector<strings>> values;
  for (const std::string& file : files) {
    if (!is_makefile(file)) continue;
    for (const std::string& whole : split(read_start(file, std::size_t{1} << 20), "\n")) {
      const std::string line = whole.substr(0, 1000);
      if (std::smatch match; std::regex_search(line, match, assignment))
        values[match[1]].push_back(split(match.str(2), " \t"));
    }
  }
  return values;
}

/// The variable of ours that can stand for what a Makefile calls its compiler, or nothing.
std::string compiler_variable(const std::vector<strings>& values) {
  const auto has = [&](const strings& names) {
    return std::ranges::any_of(values, [&](const strings& words) {
      return words.size() == 1 && contains(names, words[0]);
    });
  };
  // Options that come with the compiler would be lost.
  if (std::ranges::any_of(values, [](const strings& words) { return words.size() > 1; })) return {};
  return has({"g++", "c++", "clang++"}) ? "CXX" : has({"gcc", "cc", "clang"}) ? "CC" : "";
}

}  // namespace

std::string passing_flags_to_make(const std::string& line, const fs::path& source) {
  static const std::regex call(R"((^|[\s;&|(])(g?make)(?=$|[\s;&|)]))");
  if (!std::regex_search(line, call)) return {};
  const strings files = files_in(source);
  const auto has_file = [&](const strings& extensions) {
    return std::ranges::any_of(files, [&](const fs::path& file) {
      return contains(extensions, file.extension().string());
    });
  };
  const bool has_c = has_file({".c"});
  const bool has_cxx = has_file({".cpp", ".cc", ".cxx", ".C", ".c++"});

  auto values = assignments_in(files);
  const bool calls_cxx_cc = values.contains("CC") && compiler_variable(values.at("CC")) == "CXX";
  if (has_c || calls_cxx_cc) values["CFLAGS"].push_back({"-O"});
  if (has_cxx) values["CXXFLAGS"].push_back({"-O"});
  std::string added;
  for (const auto& [name, each] : values) {
    const auto optimises = [](const strings& words) {
      return std::ranges::any_of(words,
                                 [](const std::string& word) { return word.starts_with("-O"); });
    };
    if (const std::string compiler = compiler_variable(each); !compiler.empty()) {
      added += fmt::format(" {}=\"$${}\"", name, compiler);
    } else if (std::ranges::any_of(each, optimises)) {
      // A value for every target is added last, whatever the Makefile assigns. `private` keeps
      // prerequisites from getting it twice.
      const bool is_for_cxx = contains(name, "CXX") || calls_cxx_cc || !has_c;
      added += fmt::format(" --eval=\"%: private {} += $${}\"", name,
                           is_for_cxx ? "CXXFLAGS" : "CFLAGS");
    }
  }
  return std::regex_replace(line, call, "$1$2" + added);
}

}  // namespace flagrace::matrix
