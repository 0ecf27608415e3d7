#include "matrix/subjects/project/flag_audit.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "matrix/build/compiler.hpp"

namespace flagrace::matrix {
namespace {

const strings fast_math_flags = split(
    "-Ofast -ffast-math -funsafe-math-optimizations -ffinite-math-only -fassociative-math "
    "-freciprocal-math -ffp-model=fast",
    " ");
/// A project sets these because it is wrong without them, so they are never overridden.
const strings math_guards = split(
    "-fno-fast-math -fno-unsafe-math-optimizations -fno-finite-math-only -fno-associative-math "
    "-fno-reciprocal-math -frounding-math -fsignaling-nans -ffp-model=strict -ffp-model=precise",
    " ");
const strings other_guards = split(
    "-ffp-contract=off -fno-strict-aliasing -fwrapv -fno-strict-overflow "
    "-fno-delete-null-pointer-checks",
    " ");

std::string last_of(const strings& flags, const std::string& setting) {
  const auto found = std::find_if(flags.rbegin(), flags.rend(), [&](const std::string& flag) {
    return setting_of(flag) == setting;
  });
  return found != flags.rend() ? *found : "";
}

std::string last_among(const strings& flags, const strings& sought) {
  const auto found = std::find_first_of(flags.rbegin(), flags.rend(), sought.begin(), sought.end());
  return found != flags.rend() ? *found : "";
}

strings without(strings flags, const strings& others) {
  std::erase_if(flags, [&](const std::string& flag) { return contains(others, flag); });
  return flags;
}

strings machine_flags(strings flags) {
  std::erase_if(flags, [](const std::string& flag) { return !setting_of(flag).starts_with("-m"); });
  return flags;
}

std::string describe_override(const std::string& theirs, const std::string& ours) {
  return fmt::format("is compiled with {}, which overrides {}", theirs, ours);
}

std::string find_broken_guard(const strings& line, const strings& wanted) {
  const strings theirs = without(line, wanted);
  const auto describe = [](const std::string& guard, const std::string& ours) {
    return fmt::format("asks for {}, which it is not safe to override with {}", guard, ours);
  };
  const std::string fast = last_among(wanted, fast_math_flags);
  const std::string strict = last_among(theirs, math_guards);
  if (!fast.empty() && !strict.empty()) return describe(strict, fast);
  for (const std::string& guard : other_guards) {
    const std::string ours = last_of(wanted, setting_of(guard));
    if (!ours.empty() && contains(theirs, guard)) return describe(guard, ours);
  }
  return {};
}

/// Order does not settle these: -mavx2 holds after -march=x86-64, and -march=native after -msse4.2.
std::string find_other_instructions(const strings& line, const strings& wanted,
                                    const fs::path& compiler) {
  const strings ours = machine_flags(wanted);
  const strings theirs = without(machine_flags(line), ours);
  if (ours.empty() || theirs.empty()) return {};
  const auto features = [&](const strings& flags) {
    return probe_compiler(compiler, flags, {}).needs;
  };
  const strings meant = features(ours);
  const bool names_instructions = meant != features({}) || !last_of(ours, "-march").empty();
  if (!names_instructions || features(machine_flags(line)) == meant) return {};
  const auto culprit = std::find_if(theirs.begin(), theirs.end(), [&](const std::string& flag) {
    strings both = ours;
    both.insert(both.begin(), flag);
    return features(both) != meant;
  });
  return describe_override(culprit != theirs.end() ? *culprit : theirs.back(), join(ours, " "));
}

}  // namespace

std::string setting_of(const std::string& flag) {
  if (flag.starts_with("-O")) return "O";
  std::string name = flag.substr(0, flag.find('='));
  if (name.starts_with("-D") || name.starts_with("-U")) {
    return name.size() > 2 ? 'D' + name.substr(2) : "";
  }
  if (name.starts_with("-fno-") || name.starts_with("-mno-")) name.erase(2, 3);
  const bool adds_up = name == "-fsanitize" || name == "-mllvm" || name.ends_with("-prefix-map");
  const bool is_setting = name.starts_with("-f") || name.starts_with("-m") || name == "-std";
  return is_setting && !adds_up ? name : "";
}

bool is_configure_test(const std::string& word) {
  return contains(word, "conftest") || contains(word, "/CMakeTmp") ||
         contains(word, "/CMakeScratch") || contains(word, "/CompilerId") ||
         contains(word, "meson-private");
}

strings compiled_files(const strings& line) {
  static const strings extensions = split(".c .cc .cpp .cxx .c++ .cppm", " ");
  static const strings questions = split("-E -M -MM -fsyntax-only", " ");
  strings files;
  if (!last_among(line, questions).empty()) return files;
  for (std::size_t i = 1; i < line.size(); ++i) {
    if (line[i].starts_with('-') || line[i - 1] == "-include") continue;
    if (contains(extensions, lower(fs::path(line[i]).extension().string()))) {
      files.push_back(line[i]);
    }
  }
  return files;
}

std::string find_flag_conflict(const strings& line, const strings& wanted,
                               const fs::path& compiler) {
  for (const std::string& flag : wanted) {
    const std::string setting = setting_of(flag);
    if (setting.empty() || last_of(wanted, setting) != flag) continue;
    const std::string last = last_of(line, setting);
    if (last.empty()) return "is compiled without " + flag;
    // -flto=auto only says how many jobs -flto may use.
    if (last != flag && !(flag == "-flto" && last.starts_with("-flto="))) {
      return describe_override(last, flag);
    }
  }
  const std::string conflict = find_broken_guard(line, wanted);
  return conflict.empty() ? find_other_instructions(line, wanted, compiler) : conflict;
}

strings limit_flags(const strings& line) {
  static const strings parts = split("math -ffp- signed-zeros approx-func honor- cx-limited", " ");
  strings found;
  for (const std::string& flag : line) {
    const std::string setting = setting_of(flag);
    const auto is_in_flag = [&](const std::string& part) { return contains(flag, part); };
    if (setting == "O" || setting.starts_with("-m") ||
        (setting.starts_with("-f") && std::ranges::any_of(parts, is_in_flag))) {
      found.push_back(flag);
    }
  }
  return found;
}

strings unasked_flags(const strings& line, const strings& wanted) {
  strings found;
  for (const std::string& flag : without(line, wanted)) {
    const std::string setting = setting_of(flag);
    const bool matters = setting == "O" || setting.starts_with("-m") || flag.starts_with("-flto") ||
                         contains(fast_math_flags, flag);
    if (matters && last_of(wanted, setting).empty() && last_of(line, setting) == flag) {
      found.push_back(flag);
    }
  }
  return found;
}

}  // namespace flagrace::matrix
