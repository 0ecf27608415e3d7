#include "matrix/subjects/cmake/configure.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "matrix/build/failures.hpp"
#include "matrix/subjects/cmake/injected_script.hpp"
#include "matrix/subjects/common/source_tree.hpp"
#include "support/error.hpp"
#include "support/words.hpp"

namespace flagrace::matrix {
namespace {

/// The flags as a bracket argument that can follow `SHELL:` within a generator expression.
std::string as_cmake_options(strings flags, const strings& more) {
  append(flags, more);
  std::string text;
  for (const std::string& flag : flags) {
    text += " \"";
    for (const char letter : flag) {
      if (contains("\"\\", {&letter, 1})) text += '\\';
      text += letter == '>' ? "$<ANGLE-R>" : letter == ';' ? "\\;" : std::string(1, letter);
    }
    text += '"';
  }
  return fmt::format("[====[{}]====]", text);
}

/// CMake and Ninja do not survive these in a path, so the source is reached through a link to the
/// last folder that has one in its name.
fs::path reachable_source(const project_build& build) {
  fs::path awkward;
  fs::path walked;
  for (const fs::path& part : build.source) {
    walked /= part;
    if (part.string().find_first_of("\"'$;\\#|&`*?<>") != std::string::npos) awkward = walked;
  }
  if (awkward.empty() || build.slot.string().starts_with(awkward.string())) return build.source;
  const fs::path link = build.slot / "link";
  fs::remove(link);
  fs::create_directory_symlink(awkward, link);
  return awkward == build.source ? link : link / build.source.lexically_relative(awkward);
}

/// Writes the files that the injected script reads, and gives the arguments that every build has.
program configure_with(const project_build& build, const std::string& cxx_options,
                       const std::string& c_options, const std::string& file_flags) {
  const fs::path script = build.slot / "flagrace-inject.cmake";
  write_file(script, injected_script());
  write_file(build.slot / "flagrace-settings.cmake",
             fmt::format("set(FLAGRACE_CXX_FLAGS {})\nset(FLAGRACE_C_FLAGS {})\n"
                         "set(FLAGRACE_LAUNCHER [====[{}]====])\n{}",
                         cxx_options, c_options, build.which.launcher.string(), file_flags));
  return {{"cmake", "-S", reachable_source(build), "-B", build.build_folder(), "-GNinja",
           "--no-warn-unused-cli", "-DCMAKE_PROJECT_INCLUDE_BEFORE=" + script.string(),
           // Without the build folder in them, programs with the same code can be told to be so.
           "-DCMAKE_BUILD_RPATH_USE_ORIGIN=ON"},
          build.source};
}

std::string ask_ninja(const project_build& build, const strings& question) {
  program ask{{"ninja", "-t"}, build.build_folder()};
  append(ask.arguments, question);
  const program_result answer = run_program(ask);
  if (!answer.is_success()) throw variant_fault(explain_build_failure(answer.err), answer.err);
  return answer.out;
}

/// The simple commands of a line that joins them with `&&`. None if it is beyond `split_words`, as
/// a custom command may be.
std::vector<strings> simple_commands(const std::string& line) {
  std::vector<strings> commands(1);
  try {
    for (std::string& word : split_words(line)) {
      if (word == "&&") {
        commands.emplace_back();
      } else {
        commands.back().push_back(std::move(word));
      }
    }
  } catch (const input_error&) {
    return {};
  }
  return commands;
}

/// Drops what stands before the compiler, such as ccache.
void drop_launcher(strings& command, const toolchain& tools) {
  const auto compiler = std::find_if(command.begin(), command.end(), [&](const std::string& word) {
    return word == tools.cxx.string() || word == tools.cc.string();
  });
  if (compiler != command.end()) command.erase(command.begin(), compiler);
}

}  // namespace

void require_usable_configure_args(const strings& arguments, const std::string& place) {
  for (const std::string& argument : arguments) {
    for (const char* ours : {"-G", "-B", "-S", "-DCMAKE_PROJECT_INCLUDE_BEFORE"}) {
      if (!argument.starts_with(ours) || argument == "-GNinja") continue;
      throw input_error(
          fmt::format("{}: flagrace sets {} itself", place, ours),
          "drop it from configure_args; each variant is built with Ninja, in the cache");
    }
  }
}

bool scripts_write_to_source(const fs::path& source) {
  for (const fs::path file : files_in(source)) {
    if (file.filename() != "CMakeLists.txt" && file.extension() != ".cmake") continue;
    const strings words = split(lower(read_start(file, std::size_t{1} << 22)), " \t\r\n()\"");
    for (std::size_t i = 0; i + 1 < words.size(); ++i) {
      const bool names_output = contains(words[i], "_output_directory") ||
                                words[i].ends_with("_output_path") || words[i] == "write" ||
                                (i > 0 && words[i - 1] == "configure_file");
      if (names_output && words[i + 1].starts_with("${") && contains(words[i + 1], "source_dir}")) {
        return true;
      }
    }
  }
  return false;
}

program prepare_configure(const project_build& build, const strings& user_arguments,
                          const strings& profile_flags) {
  const toolchain& tools = build.tools;
  program configure = configure_with(build, as_cmake_options(tools.cxx_flags, profile_flags),
                                     as_cmake_options(tools.c_flags, profile_flags),
                                     results::cmake_file_flags(build.which.file_flags, ""));
  configure.environment = build.which.env;
  configure.arguments.emplace_back("-DCMAKE_BUILD_TYPE=Release");
  for (const auto& [name, flags] : results::build_type_flags(true))
    configure.arguments.push_back(fmt::format("-D{}={}", name, flags));
  // The compiler's own archiver understands the objects of -flto.
  const text_map programs = {{"CXX_COMPILER", tools.cxx},
                             {"C_COMPILER", tools.cc},
                             {"AR", tools.ar},
                             {"RANLIB", tools.ranlib}};
  for (const auto& [name, path] : programs) {
    if (!path.empty()) configure.arguments.push_back(fmt::format("-DCMAKE_{}={}", name, path));
  }
  append(configure.arguments, user_arguments);
  append(configure.arguments, build.which.configure_args);
  configure.environment.insert({{"CXXFLAGS", results::initial_flags(tools.cxx_flags)},
                                {"CFLAGS", results::initial_flags(tools.c_flags)}});
  return configure;
}

program prepare_exported_configure(const project_build& build, const fs::path& exported) {
  program configure = configure_with(build, "", "", "");
  append(configure.arguments, {"-C", exported / "flagrace.cmake"});
  return configure;
}

void drop_second_test_target(const project_build& build) {
  const fs::path file = build.build_folder() / "build.ninja";
  std::string text = read_file(file);
  const std::string_view of_cmake = "\nbuild test: phony CMakeFiles/test.util";
  const std::size_t at = text.find(of_cmake);
  if (at == std::string::npos) return;
  text.erase(at, of_cmake.size());
  if (contains(text, "\nbuild test: ")) write_file(file, text);
}

text_map programs_of(const project_build& build) {
  text_map programs;
  const fs::path list = build.build_folder() / "flagrace-programs.txt";
  for (const std::string& line : split(read_start(list, std::size_t{1} << 24), "\n")) {
    const std::size_t tab = line.find('\t');
    programs[line.substr(0, tab)] = line.substr(tab + 1);
  }
  return programs;
}

build_facts commands_of(const project_build& build, const std::string& target) {
  build_facts facts;
  for (const std::string& line : split(ask_ninja(build, {"commands", target}), "\n")) {
    for (strings& command : simple_commands(line)) {
      const auto option = std::find(command.begin(), command.end(), "-o");
      if (option == command.end() || option + 1 == command.end()) continue;
      const fs::path output = (build.build_folder() / option[1]).lexically_normal();
      const bool links = std::any_of(command.begin(), option, [](const std::string& word) {
        return contains(word, ".dir/") && word.ends_with(".o");
      });
      if (contains(command, "-c") ? !contains(output.string(), ".dir/")
                                  : !links && !contains(command, "-shared")) {
        continue;
      }
      if (!contains(command, "-c")) facts.binaries.push_back(output);
      drop_launcher(command, build.tools);
      facts.commands.push_back(std::move(command));
    }
  }
  return facts;
}

strings inputs_of(const project_build& build, const std::string& target) {
  std::set<std::string> named;
  for (const std::string& line : split(ask_ninja(build, {"deps"}), "\n")) {
    if (!contains(line, ": #deps ")) named.insert(line);
  }
  for (const strings& command : commands_of(build, target).commands) {
    for (const std::string& word : command) {
      if (word.ends_with(".a") || word.ends_with(".o")) named.insert(word);
    }
  }
  strings inputs;
  inputs.reserve(named.size());
  for (const std::string& file : named) {
    inputs.push_back(fs::weakly_canonical(build.build_folder() / file));
  }
  return inputs;
}

}  // namespace flagrace::matrix
