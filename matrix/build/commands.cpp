#include "matrix/build/commands.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "kernels/module.hpp"
#include "matrix/build/emulation.hpp"
#include "matrix/build/nvcc.hpp"
#include "matrix/spec/cuda_toolkit.hpp"
#include "support/hash.hpp"
#include "support/system/machine.hpp"
#include "support/words.hpp"

namespace flagrace::matrix {
namespace {

using results::status;

/// Whether a flag could name a file by a relative path, so that the folder changes its meaning.
bool may_name_a_file(const std::string& flag) {
  return !flag.starts_with('-') || contains(flag, "/") ||
         starts_with_any(flag, "-I -i -L -fprofile");
}

std::string compiler_of(const variant& which, const matrix_spec& spec) {
  return which.is_peer() ? spec.default_compiler() : which.compiler;
}

}  // namespace

int build_context::jobs() const {
  if (options.jobs > 0) return options.jobs;
  constexpr std::uint64_t compiler_bytes = std::uint64_t{1} << 30;
  return static_cast<int>(
      std::clamp<std::uint64_t>(available_bytes() / compiler_bytes, 1, usable_cpu_count()));
}

strings build_context::written_flags_of(const variant& which) const {
  if (which.is_peer()) return {"-O2"};
  strings flags = spec.common_flags;
  append(flags, which.flags);
  for (const std::string& define : which.defines) flags.push_back("-D" + define);
  if (!which.precision.empty()) flags.push_back("-DFLAGRACE_PRECISION=" + which.precision);
  return flags;
}

strings build_context::flags_of(const variant& which) const {
  const strings flags = written_flags_of(which);
  return spec.asked.prebuilt ? flags
                             : with_native_resolved(compiler_of(which, spec), flags, spec.folder);
}

const compiler_probe& build_context::probe(const variant& which) const {
  return probe_compiler(compiler_of(which, spec), flags_of(which), spec.folder);
}

compiler_probe build_context::probe_all_files(const variant& which) const {
  compiler_probe all = probe(which);
  for (const results::file_flags& entry : which.file_flags) {
    if (all.outcome != status::ok) break;
    strings flags = flags_of(which);
    append(flags, entry.flags);
    const compiler_probe& own = probe_compiler(compiler_of(which, spec), flags, spec.folder);
    if (own.outcome != status::ok) return own;
    all.include(own);
  }
  return all;
}

module_commands::module_commands(const module_request& request, const build_context& context,
                                 built_module& module)
    : recipe_(request.recipe),
      file_flags_(request.which->file_flags),
      launcher_(request.which->launcher) {
  const variant& which = *request.which;
  module.compiler = context.probe_all_files(which);
  module.log = module.compiler.log;
  module.record = {.module = recipe_.name,
                   .variant = which.name,
                   .outcome = module.compiler.outcome,
                   .reason = module.compiler.reason};
  const auto skip_for = [&](const std::string& reason) {
    if (!module.is_ok() || reason.empty()) return;
    module.record.outcome = status::skipped;
    module.record.reason = reason;
  };

  if (const backend* ours = which.backend) {
    const backend_setup setup = ours->find();
    if (ours->needs_x86 && module.compiler.target != architecture::x86_64)
      skip_for(ours->name + " needs an x86 CPU (xsimd, highway and stdsimd have NEON)");
    skip_for(setup.missing);
    module.library_version = setup.version;
    if (!which.is_peer()) module.added_flags = {"-DFLAGRACE_BACKEND=" + ours->name};
    append(module.added_flags, setup.compile_arguments);
    append(recipe_.link_arguments, setup.link_arguments);
    module.added_libraries = setup.link_arguments;
  }
  skip_for(obstacle_to_emulation(which, context));
  if (const auto& table = context.spec.source) {
    for (const std::string& define : table->defines) module.added_flags.push_back("-D" + define);
    append(module.added_flags, recipe_.needed_flags);
    module.added_libraries = recipe_.link_arguments;
  }
  const strings flags = context.flags_of(which);
  const auto is_standard = [](const std::string& flag) { return flag.starts_with("-std="); };
  if (recipe_.needs_cxx20 && std::none_of(flags.begin(), flags.end(), is_standard)) {
    module.added_flags.insert(module.added_flags.begin(), "-std=c++20");
  }

  link_ = compile_ = {compiler_of(which, context.spec)};
  if (!recipe_.c_linker.empty()) link_ = {recipe_.c_linker};
  append(link_, recipe_.c_linker.empty() ? flags : flags_for_c(flags));
  append(compile_, flags);
  append(compile_, module.added_flags);
  if (which.backend != nullptr)
    compile_.push_back("-I" + (installation_root() / "include").string());
  compile_c_ = flags_for_c(compile_);
  const auto& exported = context.options.exported;
  if (exported && exported->variant == which.name) take_lines_from(*exported);

  strings for_modules;
  if (!recipe_.is_program) {
    for_modules = {"-fPIC", "-fvisibility=hidden", "-fvisibility-inlines-hidden"};
    append(recipe_.link_arguments, module.compiler.float_startup);
  }
  if (context.options.layouts > 1) for_modules.emplace_back("-ffunction-sections");
  append(link_, for_modules);
  if (which.backend != nullptr) for_modules.push_back("-I" + data_path("").parent_path().string());
  append(for_modules, recipe_.compile_arguments);
  append(compile_, for_modules);
  append(compile_c_, flags_for_c(for_modules));
  append(compile_c_, {"-x", "c"});
  if (!context.options.is_for_elsewhere) skip_for(unmet_needs(module.compiler));

  strings all = {std::to_string(flagrace_abi_version), module.compiler.identity};
  if (which.is_gpu() && module.is_ok()) {
    nvcc_line line = nvcc_line_for(compile_, which, context);
    module.record.outcome = line.outcome;
    module.record.reason = line.reason;
    module.log = line.log;
    compile_ = std::move(line.words);
    uses_nvcc_ = true;
    all.push_back(find_cuda_toolkit().identity);
    if (!file_flags_.empty()) skip_for("[[file_flags]] are not passed through nvcc");
    if (std::ranges::any_of(which.cuda_flags, may_name_a_file)) {
      all.push_back(context.spec.folder);
    }
  }
  append(all, compile_);
  if (!launcher_.empty()) all.push_back(launcher_);
  if (!file_flags_.empty())
    append(all, {results::file_flags_toml(file_flags_), context.spec.folder});
  if (exported && exported->variant == which.name) all.push_back(exported->folder);
  append(all, {file_name(), recipe_.shares_harness ? shared_harness : ""});
  append(all, recipe_.link_arguments);
  append(all, recipe_.harness_libraries);
  all.insert(all.end(), recipe_.sources.begin(), recipe_.sources.end());
  all.insert(all.end(), recipe_.other_inputs.begin(), recipe_.other_inputs.end());
  if (std::any_of(flags.begin(), flags.end(), may_name_a_file)) all.push_back(context.spec.folder);
  for (const auto& [name, value] : recorded_variables()) {
    if (name.ends_with("PATH") || name.ends_with("PREFIX")) append(all, {name, value});
  }
  key_ = hash_of(quote_words(all)).substr(0, 20);
}

void module_commands::take_lines_from(const exported_build& exported) {
  const auto line = [&](const char* tool, const char* flags) {
    strings words = split_words(exported.variables.at(flags), flags);
    words.insert(words.begin(), exported.variables.at(tool));
    return words;
  };
  // The export's compilers add these themselves.
  file_flags_.clear();
  compile_ = line("CXX", "CXXFLAGS");
  compile_c_ = line("CC", "CFLAGS");
  link_ = line(recipe_.c_linker.empty() ? "CXX" : "CC", "LDFLAGS");
  recipe_.link_arguments = split_words(exported.variables.at("LDLIBS"), "LDLIBS");
  // LDFLAGS ends with these too, and before the objects they would change the link's order.
  link_.resize(link_.size() - recipe_.link_arguments.size());
}

fs::path module_commands::object(std::size_t source) const {
  // GCC names a profile after the object, and a user's build names that after the source.
  const fs::path stem = recipe_.sources.at(source).stem();
  const bool is_unique = std::ranges::count(recipe_.sources, stem, &fs::path::stem) == 1;
  return (is_unique && !stem.string().starts_with('-') ? stem.string() : std::to_string(source)) +
         ".o";
}

std::string module_commands::file_name(std::optional<int> layout) const {
  if (layout) return fmt::format("layout-{}{}", *layout, recipe_.is_program ? "" : ".so");
  return recipe_.is_program ? "program" : "module.so";
}

strings module_commands::compile(std::size_t source, const fs::path& folder) const {
  const fs::path& file = recipe_.sources.at(source);
  strings command = file.extension() == ".c" ? compile_c_ : compile_;
  if (!launcher_.empty()) command.insert(command.begin(), launcher_);
  // Our harness comes last. It is not to fail the user's warnings, nor to join their optimisation.
  if (recipe_.has_harness && source + 1 == recipe_.sources.size()) {
    append(command, {"-w", "-fno-lto"});
    if (recipe_.shares_harness)
      append(command, {"-fPIC", "-fvisibility=default", "-fvisibility-inlines-hidden"});
  } else if (uses_nvcc_ && source > 0 && source + 1 == recipe_.sources.size()) {
    // Every object of nvcc's defines `fatbinData` in assembly, so no two may be optimised as one.
    command.emplace_back("-Xcompiler=-fno-lto");
  } else {
    append(command, results::flags_for_file(file_flags_, file));
  }
  append(command, {"-MD", "-MF", folder / fmt::format("{}.d", source), "-c", file, "-o",
                   folder / object(source)});
  return command;
}

strings module_commands::link_harness(const fs::path& folder) const {
  strings command = link_;
  append(command, {"-w", "-shared", folder / object(recipe_.sources.size() - 1)});
  for (const std::string& argument : recipe_.link_arguments) {
    if (argument.starts_with("-L") || argument.starts_with("-fprofile"))
      command.push_back(argument);
  }
  append(command, recipe_.harness_libraries);
  append(command, {fmt::format("-Wl,-soname,{}", shared_harness), "-o", folder / shared_harness});
  return command;
}

strings module_commands::link(const fs::path& folder, const fs::path& output,
                              const fs::path& script) const {
  strings command = link_;
  if (!recipe_.is_program) command.emplace_back("-shared");
  if (!script.empty()) append(command, {"-T", script});
  const std::size_t theirs = recipe_.sources.size() - (recipe_.has_harness ? 1 : 0);
  strings objects;
  for (std::size_t i = 0; i < theirs; ++i) objects.push_back(folder / object(i));
  // A program's come before the flags, or the linker would pass over a library among those.
  command.insert(recipe_.is_program ? command.begin() + 1 : command.end(), objects.begin(),
                 objects.end());
  append(command, recipe_.link_arguments);
  if (recipe_.shares_harness) {
    append(command, {folder / shared_harness, "-Wl,-rpath,$ORIGIN"});
  } else if (recipe_.has_harness) {
    command.push_back(folder / object(theirs));
  }
  append(command, recipe_.harness_libraries);
  append(command, {"-o", output});
  return command;
}

}  // namespace flagrace::matrix
