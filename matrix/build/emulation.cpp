#include "matrix/build/emulation.hpp"

#include <fmt/core.h>

#include "support/words.hpp"

namespace flagrace::matrix {
namespace {

constexpr const char* emulator_file = "flagrace-emulator";
constexpr const char* arm_loader = "ld-linux-aarch64.so.1";

strings emulator_line(const strings& compiler_line, const compiler_probe& probe,
                      const fs::path& directory) {
  strings line = {find_emulator()};
  // Where the system has arm64 packages, their C library must not meet the compiler's loader.
  std::error_code absent;
  if (environment_value("QEMU_LD_PREFIX").empty() &&
      !fs::exists(fs::path("/lib") / arm_loader, absent)) {
    program ask{compiler_line, directory};
    ask.arguments.push_back(fmt::format("-print-file-name={}", arm_loader));
    const fs::path loader = trim(run_program(ask).out);
    const fs::path libraries = fs::canonical(loader.parent_path(), absent);
    if (!absent) append(line, {"-L", libraries.parent_path()});
  }
  if (probe.sve_bits > 0)
    append(line, {"-cpu", fmt::format("max,sve-default-vector-length={}", probe.sve_bits / 8)});
  return line;
}

/// It gets none of the variant's flags but those that choose the target, as our own worker has
/// none.
built_module build_worker(const strings& compiler_line, const build_context& context) {
  const variant plain{.name = "worker",
                      .compiler = compiler_line[0],
                      .flags = {compiler_line.begin() + 1, compiler_line.end()}};
  module_recipe recipe{.name = plain.name,
                       .compile_arguments = {"-I" + data_path("").string()},
                       .link_arguments = {"-lstdc++", "-ldl"},
                       .is_program = true};
  for (const char* source :
       {"tools/worker/emulated/main.cpp", "tools/worker/channel.cpp", "tools/worker/host.cpp",
        "tools/worker/loading.cpp", "support/protocol.cpp"}) {
    recipe.sources.push_back(data_path(source));
  }
  const matrix_spec bare{.folder = context.spec.folder};
  progress silent;
  const build_options options{.jobs = context.options.jobs, .no_build = context.options.no_build};
  return build_modules({{&plain, recipe}}, {bare, options, context.cache, silent}).at(0);
}

/// The linker passes over a library for another architecture, unless it is named by its path.
void skip_for_missing_library(built_module& module) {
  for (const std::string& line : split(module.log, "\n")) {
    const std::size_t absent = line.find("cannot find -l");
    const std::size_t misfit = line.find(": error adding symbols: file in wrong format");
    if (absent == std::string::npos && misfit == std::string::npos) continue;
    const std::string library = absent != std::string::npos
                                    ? split(line.substr(line.find("-l", absent)), " ").at(0)
                                    : fs::path(line.substr(0, misfit)).filename().string();
    module.record.outcome = results::status::skipped;
    module.record.reason =
        fmt::format("{} is not installed for AArch64 (Debian: the library's package, with :arm64)",
                    library.substr(0, library.find_last_not_of(':') + 1));
    return;
  }
}

}  // namespace

fs::path find_emulator() {
  return find_program("qemu-aarch64")
      .value_or(find_program("qemu-aarch64-static").value_or(fs::path()));
}

std::string obstacle_to_emulation(const variant& which, const build_context& context) {
  const compiler_probe& probe = context.probe(which);
  if (!probe.is_foreign) return {};
  const auto obstacle = [&](std::string_view what) {
    return fmt::format("it is for {}, and {}", architecture_name(probe.target), what);
  };
  if (probe.target != architecture::aarch64)
    return obstacle("only AArch64 is emulated (race it on such a machine)");
  if (context.options.on_module)
    return obstacle("a bundle is for machines like this one (make it on an Arm machine)");
  if (which.is_gpu()) return obstacle("a GPU cannot be emulated (race it on an Arm machine)");
  if (context.spec.kind.builds_itself) {
    return obstacle(
        "a project's own programs are not emulated (list its files under [source], or race it on "
        "an Arm machine)");
  }
  if (context.spec.has_check_line()) {
    return obstacle(
        "shell lines are not emulated (leave out check_command and check_output, or race it on an "
        "Arm machine)");
  }
  if (which.pgo) return obstacle("PGO is not trained under emulation (race it on an Arm machine)");
  if (find_emulator().empty()) return obstacle("qemu-aarch64 is not installed (Debian: qemu-user)");
  return {};
}

void prepare_emulation(const module_request& request, const build_context& context,
                       built_module& module) {
  if (!module.is_ok()) return skip_for_missing_library(module);
  strings compiler_line = {request.which->compiler};
  append(compiler_line, target_flags(context.flags_of(*request.which)));
  strings line = emulator_line(compiler_line, module.compiler, context.spec.folder);
  if (!request.recipe.is_program) {
    const built_module worker = build_worker(compiler_line, context);
    if (!worker.is_ok()) {
      module.record.outcome = worker.record.outcome;
      module.record.reason = "in the worker for AArch64: " + worker.record.reason;
      module.log = worker.log;
      module.files.clear();
      return;
    }
    line.push_back(worker.file(0));
  }
  write_file(module.file(0).parent_path() / emulator_file, quote_words(line));
}

strings emulator_for(const fs::path& file) {
  return split_words(read_start(file.parent_path() / emulator_file, std::size_t{1} << 16));
}

program emulated(program call) {
  const strings before = emulator_for(call.arguments.at(0));
  call.arguments.insert(call.arguments.begin(), before.begin(), before.end());
  return call;
}

}  // namespace flagrace::matrix
