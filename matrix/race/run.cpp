#include "matrix/race/run.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <random>

#include "matrix/race/run_place.hpp"
#include "matrix/race/schedule.hpp"
#include "matrix/spec/cuda_toolkit.hpp"
#include "matrix/subjects/common/revisions.hpp"
#include "matrix/subjects/subjects.hpp"
#include "results/decide/compare.hpp"
#include "results/import/gbench.hpp"
#include "support/error.hpp"
#include "support/hash.hpp"
#include "support/system/machine.hpp"
#include "support/system/signals.hpp"
#include "support/words.hpp"

namespace flagrace::matrix {
namespace {

using results::status;

results::run_info describe_run(const matrix_spec& spec, const std::vector<variant>& variants,
                               const run_options& options) {
  results::run_info info{.flagrace_version = FLAGRACE_VERSION,
                         .name = spec.name,
                         .started = timestamp(),
                         .command_line = options.command_line,
                         .working_directory = fs::current_path(),
                         .matrix = matrix_text(spec)};
  info.matrix_folder = spec.folder;
  info.common_flags = quote_words(spec.common_flags);
  info.seed = options.seed.value_or(std::random_device()());
  info.budget_seconds = options.budget_seconds.value_or(default_budget_seconds);
  for (const variant& each : variants) info.variants.push_back(each.info());
  info.rules = options.rules;
  info.rules.baseline = baseline_of(spec, variants);
  info.rules.layouts = options.build.layouts;
  info.meta = options.meta;
  info.machines = {describe_machine()};
  // A project that builds itself brings its own, if any.
  if (spec.kind.builds_itself || (spec.source && spec.source->kind == source_kind::program))
    return info;
  info.libraries[results::gbench_library] = FLAGRACE_BENCHMARK_VERSION;
  for (const std::string& folder : spec.code.texts("include_dirs")) {
    std::error_code absent;
    if (!fs::exists(spec.folder / folder / "benchmark/benchmark.h", absent)) continue;
    info.libraries[results::gbench_library] = "from " + folder;
    break;
  }
  return info;
}

std::string gpu_address(const std::vector<variant>& variants) {
  return std::ranges::any_of(variants, &variant::is_gpu) ? find_gpu().pci_address : "";
}

std::string flags_fingerprint(const results::run_info& info) {
  strings all = {info.common_flags, std::to_string(info.rules.layouts)};
  for (const results::variant_info& each : info.variants) {
    append(all, {each.name, quote_words(each.defines), quote_words(each.configure_args)});
    for (const auto& [name, value] : each.env) append(all, {name, value});
    if (!each.file_flags.empty()) all.push_back(results::file_flags_toml(each.file_flags));
  }
  return hash_of(quote_words(all));
}

std::string input_fingerprint(const subject& raced, const std::vector<workload>& workloads) {
  strings all = {raced.input_hash()};
  for (const workload& work : workloads) {
    all.push_back(work.info.name);
    for (const auto& [name, value] : work.info.params) append(all, {name, value});
  }
  return hash_of(quote_words(all));
}

}  // namespace

run::run(matrix_spec spec, const run_options& options, progress& report)
    : spec_(std::move(spec)),
      options_(options),
      report_(report),
      variants_(expand_variants(spec_)),
      info_(describe_run(spec_, variants_, options)),
      cache_(open_cache(options.build)),
      context_{spec_, options.build, cache_, report},
      folder_(options.out) {
  if (!folder_.empty()) require_usable_folder(folder_, options.resume);
  context_.options.timeout_seconds = options.timeout_seconds;
  info_.cache_folder = cache_.root();
  subject_ = make_subject(context_);
  if (folder_.empty()) {
    folder_ = create_dated_folder(
        options.is_temporary
            ? cache_.entry("check", fmt::format("{}-{}", file_safe(timestamp()), ::getpid()))
            : "flagrace-runs",
        spec_.name);
  }
  folder_lock_ = claim_folder(folder_, options.resume);

  const std::string flags = flags_fingerprint(info_);
  const std::string host = info_.machines[0].name;
  const std::string machine = options.shard ? options.shard->machine : host + ' ' + cpu_identity();
  if (options.shard) info_.machines[0].name = machine;
  if (results::is_run_folder(folder_)) {
    const results::verdict_rules asked = info_.rules;
    info_ = results::read_run_info(folder_);
    // Until a block has ended, the rules have decided nothing: a mistyped --timer can be put right.
    if (!options.shard && results::load_run(folder_).blocks.empty()) {
      info_.rules = asked;
    } else if (asked.baseline != info_.rules.baseline || asked.margin != info_.rules.margin ||
               asked.decided_by != info_.rules.decided_by || asked.timer != info_.rules.timer) {
      report_.warn(
          "a resumed run keeps the baseline, margin, metric and timer that it began with; "
          "`flagrace collate` shows it under others");
    }
    info_.budget_seconds = options.budget_seconds.value_or(info_.budget_seconds);
    if (asked.fail_if_slower) {
      info_.rules.fail_if_slower = asked.fail_if_slower;
      info_.rules.fail_if_unsure = asked.fail_if_unsure;
    }
    for (const auto& [key, value] : options.meta) info_.meta[key] = value;
  }
  require_unchanged("flags", flags);
  require_unchanged("machine", hash_of(machine));
  if (options.shard) info_.machines.at(0).details["hosts"] += ' ' + host;
  results::write_run_info(folder_, info_);
  store_.emplace(options.shard ? options.shard->run_folder : folder_,
                 options.shard ? options.shard->records : results::samples_file,
                 info_.machines.at(0).name, report_, [this] { require_built_files(); });

  if (spec_.is_implied && !options.is_temporary && !options.shard && spec_.only_variants.empty()) {
    write_file(folder_ / "matrix.toml", starter_text(spec_));
    report_.say(fmt::format("the same as a matrix file, to add to: {}",
                            (folder_ / "matrix.toml").string()));
  }

  strings ignored;
  for (const auto& [name, value] : ignored_variables()) {
    if (!value.empty()) ignored.push_back(name);
  }
  if (!ignored.empty()) {
    store_->add_note("",
                     fmt::format("ignored from the environment: {} (flags belong in the matrix)",
                                 join(ignored, ", ")));
  }
}

void run::describe(const built_module& module, results::variant_info& which) {
  module.compiler.describe(which);
  which.project_flags = module.project_flags;
  which.commit = commit_of(which.revision, context_);
  if (!module.handover) return;
  results::handover& handed = which.handover.emplace(*module.handover);
  if (handed.profile.empty()) return;
  const fs::path kept = fs::path("pgo") / file_safe(which.name);
  fs::create_directories(folder_ / kept);
  fs::copy(handed.profile, folder_ / kept,
           fs::copy_options::recursive | fs::copy_options::overwrite_existing);
  handed.profile = kept;
}

void run::build() {
  modules_ = subject_->build(variants_);
  cache_.trim();
  require_built_files();
  require_same_builds();
  workloads_ = subject_->workloads();
  // The user's benchmarks are known only once a variant has built.
  if (!workloads_.empty()) require_unchanged("input", input_fingerprint(*subject_, workloads_));
  info_.workloads.clear();
  for (const workload& work : workloads_) info_.workloads.push_back(work.info);

  for (const built_module& module : modules_) {
    results::variant_info& which =
        *std::ranges::find(info_.variants, module.record.variant, &results::variant_info::name);
    if (!module.library_version.empty()) info_.libraries[which.backend] = module.library_version;
    if (which.is_peer || module.compiler.version.empty()) continue;
    describe(module, which);
    info_.compilers[which.compiler] = module.compiler.version;
  }
  results::write_run_info(folder_, info_);
  for (const built_module& module : modules_) {
    const results::build_record* stored =
        store_->build_of(module.record.module, module.record.variant);
    if (stored == nullptr || stored->outcome != module.record.outcome)
      store_->add_build(module.record, module.log);
    const std::string& built_on = module.compiler.native_cpu;
    if (module.is_ok() && !built_on.empty() && built_on != cpu_identity()) {
      store_->add_note("", fmt::format("-march=native here means {}, where the bundle was built, "
                                       "and not this CPU, {}",
                                       built_on, cpu_identity()));
    }
  }
  for (const variant& which : variants_) {
    if (context_.flags_of(which).size() == context_.written_flags_of(which).size()) continue;
    store_->add_note("", fmt::format("{} cannot see the CPU that it builds for, so -march=native "
                                     "is left out; name the target, as -march=armv8.2-a",
                                     which.compiler));
  }
  for (const std::string& note : subject_->notes()) store_->add_note("", note);
}

void run::check_one(const workload& work, const variant& which, const fs::path& dump) {
  const results::build_record* built = store_->build_of(work.info.kernel, which.name);
  if (built != nullptr && built->outcome != status::ok) {
    return store_->add_check({.workload = work.info.name,
                              .variant = which.name,
                              .outcome = built->outcome,
                              .reason = built->reason,
                              .log = built->log});
  }
  try {
    const fs::path folder =
        dump.empty() ? dump : dump / file_safe(work.info.name) / file_safe(which.name);
    if (!folder.empty()) fs::create_directories(folder);
    check_result result =
        subject_->check(work, which, {.timeout_seconds = options_.timeout_seconds}, folder);
    text_map& facts = which.is_peer() ? info_.libraries : info_.machines[0].details;
    const std::size_t known = facts.size();
    facts.merge(result.facts);
    if (facts.size() != known) results::write_run_info(folder_, info_);
    result.record.workload = work.info.name;
    result.record.variant = which.name;
    store_->add_check(std::move(result.record));
  } catch (const variant_fault& fault) {
    store_->add_fault(work, which, fault);
  }
}

void run::check(const fs::path& dump) {
  std::vector<variant> order = variants_;
  std::stable_partition(order.begin(), order.end(),
                        [&](const variant& each) { return each.name == info_.rules.baseline; });
  const std::size_t total = workloads_.size() * order.size();
  report_.begin("checking", static_cast<double>(total), "");
  double done = 0;
  std::size_t passed = 0;
  for (const workload& work : workloads_) {
    for (const variant& which : order) {
      throw_if_interrupted();
      if (needs_check(work, which)) check_one(work, which, dump);
      if (store_->is_ok(work, which)) ++passed;
      report_.update(++done, work.info.name);
    }
  }
  // Faults have logs.
  if (options_.is_temporary && passed < total) cache_.trim();
  report_.end(fmt::format("checked: {} of {} are ok", passed, total));
  for (const std::string& note : subject_->notes()) store_->add_note("", note);
}

strings run::unsettled_workloads() const {
  // The gate judges all shards together, so one alone cannot know when to stop.
  if (options_.shard) {
    strings all;
    for (const workload& work : workloads_) all.push_back(work.info.name);
    return all;
  }
  return results::unsettled_workloads(
      results::compare_revisions(results::load_run(folder_), {info_.rules.fail_if_slower}));
}

race_context run::context_for(const timing_cpu& cpu) {
  // The first free block number keeps a resumed run from repeating the orders it has drawn.
  const std::uint64_t seed = info_.seed + static_cast<std::uint64_t>(store_->next_block());
  strings emulated;
  for (const built_module& module : modules_) {
    if (module.compiler.is_foreign) emulated.push_back(module.record.variant);
  }
  return {.raced = *subject_,
          .variants = variants_,
          .rules = info_.rules,
          .workers = {.cpu = cpu.number(), .timeout_seconds = options_.timeout_seconds},
          .store = *store_,
          .report = report_,
          .random = std::mt19937_64(seed),
          .start_share = options_.shard ? options_.shard->start_share : 0,
          .folder = spec_.folder,
          .emulated = emulated};
}

void run::race(std::optional<double> seconds) {
  const timing_cpu cpu(gpu_address(variants_));
  report_.detail(fmt::format("timing on CPU {}", cpu.number()));
  if (cpu.is_shared()) {
    store_->add_note("",
                     fmt::format("another flagrace was timing on CPU {} too, since none was free",
                                 cpu.number()));
  }
  const bool counts_flop =
      std::any_of(workloads_.begin(), workloads_.end(),
                  [](const workload& work) { return work.info.work.contains("flop"); });
  if (counts_flop && !info_.machines[0].peak_gflops) {
    info_.machines[0].peak_gflops = cpu.measure_peak_gflops();
    results::write_run_info(folder_, info_);
  }
  race_context context = context_for(cpu);
  context.is_users_budget = !seconds;
  if (info_.rules.fail_if_slower) context.unsettled = [&] { return unsettled_workloads(); };
  race_workloads(context, workloads_,
                 seconds ? store_->earlier_seconds() + *seconds : info_.budget_seconds);
  store_->end_run();
}

bool run::passes_check(const std::string& name) {
  const variant& which = *std::ranges::find(variants_, name, &variant::name);
  bool is_ever_ok = false;
  for (const workload& work : workloads_) {
    if (store_->check_of(work, which) == nullptr || store_->is_ok(work, which))
      check_one(work, which, {});
    is_ever_ok = is_ever_ok || store_->is_ok(work, which);
  }
  const results::check_record* fault = fault_of(name);
  return is_ever_ok && (fault == nullptr || fault->outcome != status::wrong);
}

const results::check_record* run::fault_of(const std::string& name) const {
  const variant& which = *std::ranges::find(variants_, name, &variant::name);
  const results::check_record* fault = nullptr;
  for (const workload& work : workloads_) {
    const results::check_record* check = store_->check_of(work, which);
    if (check == nullptr || check->outcome == status::ok) continue;
    if (fault == nullptr || check->outcome == status::wrong) fault = check;
  }
  return fault;
}

void run::leave_unchecked(const std::string& name, const std::string& reason) {
  const variant& which = *std::ranges::find(variants_, name, &variant::name);
  for (const workload& work : workloads_) {
    if (store_->check_of(work, which) == nullptr)
      store_->add_check({.workload = work.info.name, .variant = name, .reason = reason});
  }
}

screening_result run::screen(const screening_plan& plan) {
  for (const std::string& name : plan.entrants)
    leave_unchecked(name, "a screening checks only those that do well");
  const timing_cpu cpu(gpu_address(variants_));
  race_context context = context_for(cpu);
  context.rules.baseline = plan.entrants.at(0);
  context.workers.timeout_seconds = plan.timeout_seconds;
  screening_result result = screen_workloads(
      context, workloads_, plan, [&](const std::string& name) { return passes_check(name); });
  store_->end_run();
  return result;
}

}  // namespace flagrace::matrix
