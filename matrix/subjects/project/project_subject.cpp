#include "matrix/subjects/project/project_subject.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "matrix/build/elf.hpp"
#include "matrix/build/emulation.hpp"
#include "matrix/build/failures.hpp"
#include "matrix/spec/file_flags_table.hpp"
#include "matrix/subjects/common/pgo.hpp"
#include "matrix/subjects/common/revisions.hpp"
#include "matrix/subjects/common/source_tree.hpp"
#include "matrix/subjects/project/flag_audit.hpp"
#include "matrix/subjects/runner/timed_program.hpp"
#include "results/decide/handover.hpp"
#include "support/error.hpp"
#include "support/hash.hpp"
#include "support/system/signals.hpp"
#include "support/words.hpp"

namespace flagrace::matrix {
namespace {

using results::status;

/// A big project's would swell every run folder.
constexpr std::size_t most_recorded_lines = 200;
constexpr double training_timeout_seconds = 3600;

void refuse_what_does_not_apply(const build_context& context) {
  const matrix_spec& spec = context.spec;
  if (context.options.layouts > 1) {
    throw input_error(
        fmt::format("--layouts needs flagrace to do the linking, and with [{}] the project does it",
                    spec.kind.table),
        "drop --layouts, or race the benchmark's files as [source]");
  }
  if (!spec.backends.empty() && spec.project_backends.empty()) {
    throw input_error(fmt::format("{}: [{}] does not know what the backend \"{}\" means",
                                  spec.code.place, spec.kind.table, spec.backends[0]),
                      "describe it in a [[backend]] entry, with its name and defines");
  }
}

/// A file's name within the project, as `audit_exempt` and messages have it.
std::string project_name_of(const fs::path& file, const project_build& build) {
  if (file.is_relative()) return file.lexically_normal();
  for (const fs::path& folder : {build.build_folder(), build.source}) {
    const fs::path inside = fs::weakly_canonical(file).lexically_relative(folder);
    if (*inside.begin() != "..") return inside;
  }
  return file;
}

void describe(const project_build& build, const build_facts& facts, results::build_record& record) {
  // The same code does other things in another environment.
  strings identity;
  for (const auto& [name, value] : build.which.env) append(identity, {name, value});
  for (const fs::path& file : facts.binaries) {
    const binary_facts binary = inspect_binary(file, build.slot.string());
    record.code_bytes = record.code_bytes.value_or(0) + binary.code_bytes;
    identity.push_back(binary.code_hash);
  }
  if (!facts.binaries.empty()) record.code_hash = hash_of(quote_words(identity));
}

strings sources_in(const build_facts& facts) {
  strings sources;
  for (const strings& line : facts.commands) append(sources, compiled_files(line));
  return sources;
}

/// Whether GCC would give two objects one profile, if it named those by the objects' stems.
bool has_namesakes(const build_facts& facts) {
  std::set<std::string> stems;
  for (const strings& line : facts.commands) {
    const auto output = std::ranges::find(line, "-o");
    const bool names_object = contains(line, "-c") && output < line.end() - 1;
    for (const std::string& source : compiled_files(line)) {
      if (!stems.insert(fs::path(names_object ? output[1] : source).stem()).second) return true;
    }
  }
  return false;
}

/// The project may add flags of its own, so the variant is judged by every line that built it.
void judge_limits(const project_build& build, const build_facts& facts, built_module& module) {
  std::set<std::pair<std::string, strings>> lines;
  for (const strings& line : facts.commands) lines.emplace(line[0], limit_flags(line));
  for (const auto& [compiler, flags] : lines) {
    module.compiler.include(probe_compiler(compiler, flags, build.source));
    for (const std::string& flag : flags) {
      const bool is_known =
          contains(build.tools.cxx_flags, flag) || contains(module.project_flags, flag) ||
          std::ranges::any_of(build.which.file_flags,
                              [&](const auto& entry) { return contains(entry.flags, flag); });
      if (!is_known && (flag == "-Ofast" || !flag.starts_with("-O")))
        module.project_flags.push_back(flag);
    }
  }
}

}  // namespace

project_subject::project_subject(const build_context& context, strings keys)
    : program_subject(context, context.spec.kind.table) {
  refuse_what_does_not_apply(context);
  append(keys, {"source", "depends", "in_source", "audit_exempt"});
  append(keys, program_keys());
  table_.allow_only(keys);
  table_.texts("audit_exempt");
  table_.flag("in_source");

  for (const char* key : {"source", "depends"}) {
    for (const std::string& path : table_.texts(key)) {
      if (fs::exists(context.spec.folder / path)) continue;
      table_.require(key).refuse(fmt::format("there is no \"{}\"", path),
                                 "give a path relative to the matrix file");
    }
  }
  source_ = fs::canonical(context.spec.folder / table_.text("source"));
  if (!fs::is_directory(source_)) {
    table_.require("source").refuse("source is not a folder", "name the project's folder");
  }
  require_revisions(source_, context);
}

std::vector<built_module> project_subject::build(const std::vector<variant>& variants) {
  // Remembered, so that the user's folder is written to once at most.
  const std::string project = hash_of(source_.string() + quote_words(build_settings()));
  const fs::path mark = context_.cache.entry("project", project.substr(0, 20)) / "needs-copies";
  const bool is_told = table_.find("in_source") != nullptr;
  is_copied_ = is_told ? table_.flag("in_source") : fs::exists(mark) || seems_to_build_in_source();

  std::vector<built_module> modules;
  while (modules.size() < variants.size()) {
    try {
      modules = build_all(variants);
    } catch (const needs_own_copy& need) {
      if (is_told) {
        table_.require("in_source")
            .refuse(need.reason + ", so the variants would be mixed up", "write in_source = true");
      }
      context_.report.warn(need.reason +
                           "; building each variant in a copy of the project instead");
      write_file(mark, need.reason);
      is_copied_ = true;
      hasher_ = {};
    } catch (const build_again&) {
      unasked_flags_.clear();
    }
  }
  if (builds_.empty()) fs::remove(mark);
  if (!builds_.empty() && !context_.options.exported)
    require_covered_files(context_.spec, {compiled_.begin(), compiled_.end()});
  std::vector<std::pair<variant, variant_launches>> built;
  built.reserve(builds_.size());
  for (const project_build& each : builds_) built.emplace_back(each.which, launches_of(each));
  open_programs(built, launch_names());
  return modules;
}

std::vector<built_module> project_subject::build_all(const std::vector<variant>& variants) {
  slots_.clear();
  builds_.clear();
  context_.report.begin("building", static_cast<double>(variants.size()), " variants");
  std::vector<built_module> modules;
  for (const variant& which : variants) {
    context_.report.update(static_cast<double>(modules.size()), which.name);
    built_module& module = modules.emplace_back();
    module.compiler = context_.probe_all_files(which);
    module.record = {.module = context_.spec.kind.table, .variant = which.name};
    try {
      build_one(which, module);
    } catch (const variant_fault& fault) {
      module.record.outcome = fault.outcome;
      module.record.reason = fault.what();
      module.log = fault.log;
    }
  }
  const std::string baseline = baseline_of(context_.spec, variants);
  std::stable_partition(builds_.begin(), builds_.end(),
                        [&](const project_build& each) { return each.which.name == baseline; });
  const auto compiled = std::count_if(modules.begin(), modules.end(), [](const built_module& each) {
    return each.is_ok() && !each.record.was_cached;
  });
  context_.report.end(compiled == 0 && builds_.size() == variants.size()
                          ? "nothing to compile: every variant is in the cache"
                          : fmt::format("compiled {} of {} variants", compiled, variants.size()));
  return modules;
}

void project_subject::build_one(const variant& which, built_module& module) {
  const compiler_probe& probe = module.compiler;
  if (probe.outcome != status::ok) throw variant_fault(probe.reason, probe.log, probe.outcome);
  const std::string lack =
      probe.is_foreign ? obstacle_to_emulation(which, context_) : unmet_needs(probe);
  if (!lack.empty()) throw variant_fault(lack, {}, status::skipped);
  const fs::path original = checkout_for(which, source_, context_);
  if (!fs::is_directory(original)) {
    throw variant_fault(fmt::format("{} is not in {}", source_.string(), which.revision));
  }

  project_build build{which, toolchain(which, context_), fs::canonical(original)};
  const strings sources = sources_of(which, build.source);
  module.sources_hash = hasher_.hash(sources);
  build_slot slot(context_.cache.entry(context_.spec.kind.table, cache_key(build)), sources,
                  hasher_);
  build.slot = slot.folder();
  if (is_copied_) build.source = build.slot / "source" / source_.filename();

  module.record.was_cached = slot.built().has_value();
  if (!slot.built()) {
    if (context_.options.no_build) throw variant_fault("not built yet, and --no-build was given");
    const double start = now_seconds();
    rebuild(build, original, slot);
    std::set<std::string> inputs(sources.begin(), sources.end());
    inputs.insert(build.tools.cxx);
    for (const std::string& file : other_inputs(build)) {
      if (!file.starts_with(build.slot.string() + '/')) inputs.insert(file);
    }
    manifest built{.seconds = now_seconds() - start, .inputs = {inputs.begin(), inputs.end()}};
    built.inputs_hash = hasher_.hash(built.inputs);
    slot.finish(std::move(built));
  } else if (is_copied_) {
    copy_tree(original, build.source);
  }
  module.record.seconds = slot.built()->seconds;
  module.sources_hash = slot.built()->inputs_hash;

  const build_facts facts = inspect(build);
  for (std::size_t i = 0; i < std::min(facts.commands.size(), most_recorded_lines); ++i) {
    module.record.compile_lines.push_back(quote_words(facts.commands[i]));
  }
  audit(build, facts.commands);
  describe(build, facts, module.record);
  judge_limits(build, facts, module);
  results::handover& handed = module.handover.emplace(build.tools.handover());
  hand_over(build, facts, handed);
  if (which.pgo) {
    handed.profile = build.slot / "profile";
    handed.is_profile_by_path =
        !handed.is_clang && !fs::exists(build.slot / "profile" / results::stems_folder);
  }
  module.files = facts.binaries;
  slots_.push_back(std::move(slot));
  builds_.push_back(std::move(build));
}

void project_subject::rebuild(const project_build& build, const fs::path& original,
                              build_slot& slot) {
  const auto compile_watched = [&](const strings& profile_flags) {
    fs::create_directories(build.build_folder());
    if (is_copied_) {
      copy_tree(original, build.source);
      return compile(build, profile_flags);
    }
    const tree_state before = state_of_tree(original);
    compile(build, profile_flags);
    for (const auto& [file, written] : state_of_tree(original)) {
      if (before.contains(file) && before.at(file) == written) continue;
      throw needs_own_copy{fmt::format("{} was written during the build", file)};
    }
  };
  slot.begin(is_incremental() && !is_copied_ && !build.which.pgo);
  if (!build.which.pgo) return compile_watched({});

  const fs::path profile = build.slot / "profile";
  const bool is_clang = build.tools.is_clang;
  const auto compile_afresh = [&](const strings& profile_flags) {
    fs::remove_all(build.build_folder());
    fs::remove_all(build.slot / "source");
    compile_watched(profile_flags);
  };
  // Names by stem hold wherever the objects go. They do not suit namesakes, nor a build for which
  // GCC writes further files beside the objects, as with -gsplit-dwarf.
  const auto can_name_by_stem = [&] {
    try {
      compile_afresh(results::flags_to_train(is_clang, profile, ""));
      return is_clang || !has_namesakes(inspect(build));
    } catch (const variant_fault&) {
      if (is_clang) throw;
      return false;
    }
  };
  const std::string root = can_name_by_stem() ? "" : working_folder(build).string();
  if (!root.empty()) compile_afresh(results::flags_to_train(is_clang, profile, root));
  // Programs that the build itself ran have left their counts.
  fs::remove_all(profile);
  train(build);
  finish_profile(profile, is_clang, build.tools.cxx, {}, sources_in(inspect(build)));
  compile_afresh(results::flags_to_use(is_clang, profile, root));
}

void project_subject::train(const project_build& build) {
  std::optional<variant_fault> last_fault;
  bool has_trained = false;
  exercise(launches_of(build), [&](const plain_run& what) {
    try {
      run_alone(what, {.timeout_seconds = training_timeout_seconds});
      has_trained = true;
    } catch (const variant_fault& fault) {
      // The check meets it again, and then it costs that workload alone.
      last_fault = fault;
    }
  });
  if (last_fault && !has_trained) throw variant_fault(*last_fault);
}

strings project_subject::sources_of(const variant& which, const fs::path& folder) const {
  strings files = files_in(folder);
  std::erase_if(files, [](const std::string& file) { return !is_source_file(file); });
  for (const std::string& path : table_.texts("depends")) {
    append(files, files_in(checkout_for(which, context_.spec.folder / path, context_)));
  }
  return files;
}

std::string project_subject::cache_key(const project_build& build) const {
  const variant& which = build.which;
  strings all = {build.source,
                 build.tools.cxx,
                 context_.probe(which).identity,
                 is_copied_ ? "copied" : "in place",
                 context_.options.exported ? context_.options.exported->folder.string() : "",
                 which.pgo ? "profile " + context_.spec.asked.filter : "",
                 which.pgo ? quote_words(context_.spec.asked.workloads) : "",
                 which.pgo ? to_toml(table_) : "",
                 quote_words(build.tools.cxx_flags),
                 quote_words(which.configure_args),
                 quote_words(build_settings()),
                 results::file_flags_toml(which.file_flags),
                 which.launcher};
  for (const auto& [name, value] : which.env) append(all, {name, value});
  for (const auto& [name, value] : recorded_variables()) {
    if (name.ends_with("PATH") || name.ends_with("PREFIX")) append(all, {name, value});
  }
  return hash_of(quote_words(all)).substr(0, 20);
}

program project_subject::shell_line(const project_build& build, const std::string& line,
                                    const fs::path& folder, pipe_faults rule) const {
  text_map variables = build.tools.variables();
  variables.insert({{"CONFIGURE_ARGS", quote_words(build.which.configure_args)},
                    {"BUILD_DIR", build.build_folder()},
                    {"SOURCE_DIR", build.source},
                    {"MATRIX_DIR", context_.spec.folder},
                    {"JOBS", std::to_string(context_.jobs())}});
  for (const auto& [name, value] : build.which.env) variables[name] = value;
  return shell_call(line, rule, folder, variables);
}

std::optional<program> project_subject::check_line(const project_build& build,
                                                   const std::string& line,
                                                   const fs::path& folder) const {
  if (line.empty()) return std::nullopt;
  return shell_line(build, line, folder, pipe_faults::fatal);
}

program_result project_subject::run_build_step(program step) const {
  if (context_.options.step_seconds) step.timeout_seconds = *context_.options.step_seconds;
  context_.report.detail(quote_words(step.arguments));
  program_result result = run_program(step);
  if (result.is_success()) return result;
  const std::string output = result.out + result.err;
  throw variant_fault(
      trim(output).empty() ? "the build " + result.problem : explain_build_failure(output),
      fmt::format("{}\n{}", quote_words(step.arguments), output));
}

void project_subject::audit(const project_build& build, const std::vector<strings>& commands) {
  // A build through an export is judged by its code.
  if (context_.options.exported) return;
  const strings exempt = table_.texts("audit_exempt");
  const toolchain& tools = build.tools;
  for (const strings& line : commands) {
    for (const std::string& file : compiled_files(line)) {
      compiled_.insert(file);
      const std::string name = project_name_of(file, build);
      if (matches_any(exempt, name)) continue;
      const bool is_c = file.ends_with(".c");
      strings wanted = is_c ? tools.c_flags : tools.cxx_flags;
      append(wanted, results::flags_for_file(build.which.file_flags, file));
      const auto used = find_program(line[0]);
      const auto is_it = [&](const fs::path& tool) {
        return used && !tool.empty() && fs::equivalent(*used, tool);
      };
      const bool is_ours = is_it(tools.cxx) || is_it(tools.cc) || (is_c && tools.cc.empty());
      const std::string conflict =
          is_ours ? find_flag_conflict(line, wanted, tools.cxx)
                  : fmt::format("is compiled by {}, not {}", line[0],
                                is_c ? tools.cc.filename().string() : build.which.compiler);
      if (!conflict.empty()) {
        // No way of passing flags helps where the project forbids them.
        const std::string remedy = conflict.starts_with("asks for") ? "" : remedy_for_lost_flags();
        throw variant_fault(fmt::format("{} {} (`audit_exempt` accepts that){}", name, conflict,
                                        remedy.empty() ? "" : "; try: " + remedy),
                            quote_words(line) + '\n');
      }
      for (const std::string& flag : unasked_flags(line, wanted)) unasked_flags_.insert(flag);
    }
  }
}

std::string project_subject::input_hash() const { return hash_of(to_toml(table_)); }

strings project_subject::notes() const {
  strings all = program_subject::notes();
  if (!unasked_flags_.empty()) {
    all.push_back(fmt::format("the project adds flags that the variants' names do not show: {}",
                              join({unasked_flags_.begin(), unasked_flags_.end()}, " ")));
  }
  return all;
}

}  // namespace flagrace::matrix
