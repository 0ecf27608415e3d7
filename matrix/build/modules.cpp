#include "matrix/build/modules.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <random>
#include <set>
#include <span>

#include "matrix/build/commands.hpp"
#include "matrix/build/elf.hpp"
#include "matrix/build/emulation.hpp"
#include "matrix/build/failures.hpp"
#include "matrix/build/layouts.hpp"
#include "matrix/build/manifest.hpp"
#include "matrix/build/ninja.hpp"
#include "matrix/build/packed_modules.hpp"
#include "support/hash.hpp"
#include "support/system/machine.hpp"
#include "support/system/signals.hpp"
#include "support/words.hpp"

namespace flagrace::matrix {
namespace {

constexpr double longest_step_seconds = 1800;

/// One cache entry, which several requests may share.
struct job {
  module_commands commands;
  fs::path entry;
  std::optional<manifest> built;
  bool was_compiled = false;
  std::string failure;
  std::string log;
  /// Its steps in the batch that is running.
  std::size_t first_step = 0;
  std::size_t steps = 0;

  fs::path folder() const { return entry / built->folder; }
  fs::path plain_file() const { return folder() / commands.file_name(); }
};

class builder {
 public:
  explicit builder(const build_context& context) : context_(context) {}

  /// One file, or one per layout.
  std::vector<fs::path> files_of(const job& work) const {
    if (context_.options.layouts == 1) return {work.plain_file()};
    std::vector<fs::path> files;
    files.reserve(static_cast<std::size_t>(context_.options.layouts));
    for (int i = 0; i < context_.options.layouts; ++i) {
      files.push_back(work.folder() / work.commands.file_name(i));
    }
    return files;
  }

  /// Takes the entry's build if its inputs are unchanged. Returns whether nothing is left to do.
  bool look_up(job& work) {
    work.built = read_manifest(work.entry);
    if (work.built && (!fs::exists(work.plain_file()) ||
                       hasher_.hash(work.built->inputs) != work.built->inputs_hash)) {
      work.built.reset();
    }
    if (!work.built) return false;
    const auto files = files_of(work);
    return std::all_of(files.begin(), files.end(),
                       [](const fs::path& file) { return fs::exists(file); });
  }

  /// `jobs` must be sorted by key: every run then takes its locks in one order.
  void build(std::span<job*> jobs) {
    std::size_t total = 0;
    for (const job* work : jobs) {
      const module_recipe& recipe = work->commands.recipe();
      total += recipe.sources.size() + (recipe.shares_harness ? 2 : 1);
    }
    if (context_.options.layouts > 1)
      total += jobs.size() * static_cast<std::size_t>(context_.options.layouts);
    context_.report.begin("building", static_cast<double>(total), " steps");

    const std::size_t batch = std::clamp<std::size_t>(raise_open_file_limit() / 4, 1, 256);
    for (std::size_t first = 0; first < jobs.size(); first += batch) {
      const auto some = jobs.subspan(first, std::min(batch, jobs.size() - first));
      std::vector<file_lock> locks;
      for (job* work : some) {
        if (!locks.emplace_back(work->entry / "lock").try_lock()) {
          context_.report.detail("waiting for another run that is building the same module");
          locks.back().lock();
        }
        look_up(*work);
      }
      compile(some);
      throw_if_interrupted();
      link_layouts(some);
      throw_if_interrupted();
    }
  }

 private:
  void compile(std::span<job*> jobs) {
    std::vector<job*> started;
    for (job* work : jobs) {
      if (work->built) continue;
      work->built = manifest{.folder = fmt::format("{:08x}", std::random_device()())};
      fs::create_directories(work->folder());
      work->first_step = steps_.size();
      std::vector<std::size_t> objects;
      for (std::size_t i = 0; i < work->commands.recipe().sources.size(); ++i) {
        objects.push_back(steps_.size());
        add_step(*work, work->commands.compile(i, work->folder()));
      }
      if (work->commands.recipe().shares_harness) {
        add_step(*work, work->commands.link_harness(work->folder())).after = {objects.back()};
        objects.back() = steps_.size() - 1;
      }
      add_step(*work, work->commands.link(work->folder(), work->plain_file())).after = objects;
      started.push_back(work);
    }
    const auto began = fs::file_time_type::clock::now();
    run(started, [&](job& work, double seconds) {
      work.was_compiled = true;
      work.built->seconds = seconds;
      commit(work, began);
      context_.cache.remove_superseded(work.entry, work.folder());
    });
    for (job* work : started) {
      if (!work->failure.empty()) fs::remove_all(work->folder());
    }
  }

  void commit(job& work, fs::file_time_type began) {
    const module_recipe& recipe = work.commands.recipe();
    std::set<std::string> inputs(recipe.other_inputs.begin(), recipe.other_inputs.end());
    for (std::size_t i = 0; i < recipe.sources.size(); ++i) {
      const std::string text =
          read_start(work.folder() / fmt::format("{}.d", i), std::size_t{1} << 26);
      for (std::string& file : parse_depfile(text, context_.spec.folder))
        inputs.insert(std::move(file));
      inputs.insert(recipe.sources[i]);
    }
    for (const std::string& argument : recipe.link_arguments) {
      if (argument.ends_with(".a") || argument.ends_with(".o"))
        inputs.insert(context_.spec.folder / argument);
    }
    work.built->inputs.assign(inputs.begin(), inputs.end());
    work.built->inputs_hash = content_hasher().hash(work.built->inputs);
    // A file that was saved during the build may or may not be in it: use it, but do not keep it.
    const auto now = fs::file_time_type::clock::now();
    const bool was_edited = std::any_of(inputs.begin(), inputs.end(), [&](const std::string& file) {
      std::error_code ignored;
      const auto saved = fs::last_write_time(file, ignored);
      return saved > began && saved <= now;
    });
    if (!was_edited) write_manifest(work.entry, *work.built);
  }

  void link_layouts(std::span<job*> jobs) {
    if (context_.options.layouts == 1) return;
    std::vector<job*> started;
    for (job* work : jobs) {
      if (!work->failure.empty()) continue;
      strings functions;
      for (const auto& each : inspect_binary(work->plain_file()).functions)
        functions.push_back(each.first);
      work->first_step = steps_.size();
      for (const fs::path& file : files_of(*work)) {
        if (fs::exists(file)) continue;
        const fs::path script = fs::path(file).replace_extension(".ld");
        write_file(script,
                   layout_script(functions, work->commands.key() + file.filename().string()));
        add_step(*work, work->commands.link(work->folder(), file.string() + ".part", script));
      }
      started.push_back(work);
    }
    run(started, [&](job& work, double) {
      for (const fs::path& file : files_of(work)) {
        if (!fs::exists(file)) fs::rename(file.string() + ".part", file);
      }
    });
  }

  build_step& add_step(job& work, strings command) {
    context_.report.detail(quote_words(command));
    const fs::path log = work.folder() / fmt::format("{}.log", work.steps++);
    return steps_.emplace_back(
        build_step{std::move(command), context_.spec.folder, log,
                   context_.options.step_seconds.value_or(longest_step_seconds)});
  }

  /// Runs the steps that were added, and calls `on_success` for each job whose steps all passed.
  template <class Handler>
  void run(const std::vector<job*>& jobs, Handler on_success) {
    const scratch_folder folder(context_.cache.entry("ninja", "files"));
    const auto seconds = run_steps(steps_, folder.path(), context_.jobs(),
                                   [&] { context_.report.update(++steps_done_); });
    for (job* work : jobs) {
      double total = 0;
      for (std::size_t i = work->first_step; i < work->first_step + work->steps; ++i) {
        total += seconds[i].value_or(0);
        if (!seconds[i] && work->failure.empty()) {
          const std::string output = read_start(steps_[i].log, std::size_t{1} << 20);
          work->failure = explain_build_failure(output);
          work->log = quote_words(steps_[i].command) + '\n' + output;
        }
        fs::remove(steps_[i].log);
      }
      if (work->failure.empty()) on_success(*work, total);
      work->steps = 0;
    }
    steps_.clear();
  }

  const build_context& context_;
  content_hasher hasher_;
  std::vector<build_step> steps_;
  double steps_done_ = 0;
};

void describe(const job& work, const builder& maker, built_module& module) {
  results::build_record& record = module.record;
  // The cache's own folders would say nothing to a reader.
  for (std::size_t i = 0; i < work.commands.recipe().sources.size(); ++i) {
    record.compile_lines.push_back(quote_words(work.commands.compile(i, "")));
  }
  if (work.commands.recipe().shares_harness)
    record.compile_lines.push_back(quote_words(work.commands.link_harness("")));
  record.compile_lines.push_back(quote_words(work.commands.link("", work.commands.file_name())));
  if (!work.failure.empty()) {
    record.outcome = results::status::failed;
    record.reason = work.failure;
    module.log = work.log;
    return;
  }
  const binary_facts facts = inspect_binary(work.plain_file());
  record.seconds = work.built->seconds;
  record.was_cached = !work.was_compiled;
  record.code_bytes = facts.code_bytes;
  record.code_hash = facts.code_hash;
  record.device_code_hash = facts.device_code_hash;
  if (!module.compiler.newer_library.empty()) {
    std::error_code is_there;
    fs::create_symlink(module.compiler.newer_library, work.folder() / newer_library_link, is_there);
  }
  module.files = maker.files_of(work);
  module.sources_hash = work.built->inputs_hash;
}

}  // namespace

std::vector<built_module> build_modules(const std::vector<module_request>& requests,
                                        const build_context& context) {
  std::vector<built_module> modules(requests.size());
  std::map<std::string, job> jobs;
  std::vector<const job*> job_of(requests.size());
  for (std::size_t i = 0; i < requests.size(); ++i) {
    const module_commands commands(requests[i], context, modules[i]);
    if (!modules[i].is_ok()) continue;
    const fs::path entry = context.cache.entry("module", commands.key());
    job_of[i] = &jobs.try_emplace(commands.key(), job{commands, entry}).first->second;
  }

  builder maker(context);
  std::vector<job*> missing;
  for (auto& [key, work] : jobs) {
    if (maker.look_up(work)) continue;
    if (context.options.no_build) {
      work.failure = "not built yet, and --no-build was given";
    } else {
      missing.push_back(&work);
    }
  }
  if (!missing.empty()) {
    maker.build(missing);
    const auto compiled = std::count_if(missing.begin(), missing.end(),
                                        [](const job* work) { return work->was_compiled; });
    context.report.end(fmt::format("compiled {} of {} modules", compiled, jobs.size()));
  } else if (!jobs.empty() && !context.options.no_build) {
    context.report.say("nothing to compile: every module is in the cache");
  }
  for (std::size_t i = 0; i < requests.size(); ++i) {
    if (job_of[i] == nullptr) continue;
    describe(*job_of[i], maker, modules[i]);
    if (modules[i].compiler.is_foreign) prepare_emulation(requests[i], context, modules[i]);
    if (context.options.no_build && !modules[i].is_ok() && requests[i].which->is_gpu()) {
      modules[i].record.reason += " (to build without the GPU, name it with --set cuda_arch)";
    }
    // The same code does other things in another environment.
    std::string& code_hash = modules[i].record.code_hash;
    for (const auto& [name, value] : requests[i].which->env) {
      if (!code_hash.empty()) code_hash = hash_of(quote_words({code_hash, name, value}));
    }
  }
  return modules;
}

std::vector<built_module> build_context::obtain(
    const std::vector<module_request>& requests,
    const std::function<std::vector<built_module>()>& compile) const {
  std::vector<built_module> modules =
      spec.asked.prebuilt ? unpack_modules(requests, *this) : compile();
  for (std::size_t i = 0; options.on_module && i < requests.size(); ++i) {
    options.on_module(requests[i], *this, modules[i]);
  }
  return modules;
}

}  // namespace flagrace::matrix
