#include "tools/profile/profile.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "matrix/build/elf.hpp"
#include "matrix/build/gcc_settings.hpp"
#include "matrix/subjects/subjects.hpp"
#include "results/print/document/explanation.hpp"
#include "results/print/html/flame_graph.hpp"
#include "support/error.hpp"
#include "support/system/timing_cpu.hpp"
#include "support/words.hpp"
#include "tools/profile/hot_spots.hpp"

namespace flagrace::tools {
namespace {

constexpr int fewest_samples = 40;

nlohmann::json scalar_loops_of(const hot_spots& found) {
  nlohmann::json all = nlohmann::json::array();
  for (const results::loop_listing& loop : found.loops) {
    if (loop.remark.empty()) continue;
    all.push_back(
        {{"place", loop.place}, {"share", loop.share}, {"text", results::advice_text(loop)}});
  }
  return all;
}

strings chosen_variants(const results::summary& tables, const results::ranking& ranking,
                        const strings& selected) {
  const bool takes_all = !selected.empty();
  strings names;
  // Where the baseline wins, the runner-up is what there is to compare it with.
  const results::row* rival = nullptr;
  for (const results::row* row : tables.rows_of(ranking)) {
    if (takes_all && !matrix::matches_any(selected, row->variant)) continue;
    if (tables.variant(row->variant).is_emulated) continue;
    if (takes_all && row->outcome == results::status::wrong) names.push_back(row->variant);
    if (row->outcome != results::status::ok || !row->speedup) continue;
    if (takes_all || row->variant == ranking.baseline) {
      names.push_back(row->variant);
    } else if (rival == nullptr || row->speedup->value > rival->speedup->value) {
      rival = row;
    }
  }
  if (rival != nullptr) names.push_back(rival->variant);
  return names;
}

const matrix::built_module* module_of(const std::vector<matrix::built_module>& modules,
                                      const std::string& name, const std::string& variant_name) {
  const auto found =
      std::find_if(modules.begin(), modules.end(), [&](const matrix::built_module& each) {
        return each.record.module == name && each.record.variant == variant_name;
      });
  return found != modules.end() ? &*found : nullptr;
}

class profiler {
 public:
  profiler(const matrix::run& finished, const matrix::build_options& building,
           recording_options recording, progress& report)
      : finished_(finished),
        folder_(fs::absolute(finished.folder() / "profiles")),
        spec_(finished.spec()),
        cache_(folder_ / "build"),
        context_{spec_, {.jobs = building.jobs}, cache_, report},
        recording_(std::move(recording)),
        is_same_link_(building.layouts == 1) {
    spec_.baseline_place.clear();
    recording_.workers.cpu = cpu_.number();
    context_.options.timeout_seconds = recording_.workers.timeout_seconds;
    subject_ = matrix::make_subject(context_);
  }

  void build(const std::set<std::string>& names) {
    for (matrix::variant which : finished_.variants()) {
      if (!names.contains(which.name)) continue;
      append(which.flags, remark_flags(context_.probe(which), remarks_file(which)));
      which.flags.emplace_back("-g");
      if (recording_.call_graph == "fp")
        append(which.flags, {"-fno-omit-frame-pointer", "-mno-omit-leaf-frame-pointer"});
      variants_.push_back(std::move(which));
    }
    modules_ = subject_->build(variants_);
    if (recording_.call_graph == "fp") {
      note(
          "Frame pointers were added for --call-graph fp: they take a register, so this is not "
          "quite the code that was raced.");
    }
  }

  void record(const std::string& workload_name, const std::string& variant_name) {
    const auto workloads = subject_->workloads();
    const auto work =
        std::find_if(workloads.begin(), workloads.end(),
                     [&](const matrix::workload& each) { return each.info.name == workload_name; });
    const matrix::variant& which =
        *std::find_if(variants_.begin(), variants_.end(),
                      [&](const matrix::variant& each) { return each.name == variant_name; });
    try {
      const matrix::built_module* module =
          work != workloads.end() ? module_of(modules_, work->info.kernel, which.name) : nullptr;
      if (module == nullptr || !module->is_ok()) {
        throw matrix::variant_fault("it did not build with debug information" +
                                    (module != nullptr ? ": " + module->record.reason : ""));
      }
      if (module->compiler.is_foreign) throw matrix::variant_fault(results::emulation_reason);
      note_differences(which, *module);
      record(*work, which, *module);
    } catch (const matrix::variant_fault& fault) {
      note(failures_.emplace_back(fmt::format("\"{}\" could not be profiled on {}: {}",
                                              variant_name, workload_name, fault.what())));
      context_.report.detail(fault.log);
    }
  }

  const std::vector<hot_spots>& profiles() const { return profiles_; }
  const strings& failures() const { return failures_; }

  std::string finish() {
    if (profiles_.empty()) return {};
    write_file(folder_ / "index.json",
               index_.dump(1, ' ', false, nlohmann::json::error_handler_t::replace));
    note(fmt::format("Flame graphs, folded stacks and data for `perf report -i` are in {}",
                     (finished_.folder() / "profiles").string()));
    std::string text = print_hot_spots(profiles_, notes_);
    write_file(folder_ / "profile.txt", text);
    return text;
  }

 private:
  fs::path remarks_file(const matrix::variant& which) const {
    return cache_.root() / (file_safe(which.name) + ".remarks");
  }

  void note(const std::string& text) {
    if (!contains(notes_, text)) notes_.push_back(text);
  }

  void note_differences(const matrix::variant& which, const matrix::built_module& module) {
    const matrix::built_module* raced =
        module_of(finished_.modules(), module.record.module, which.name);
    // Built in another folder, the same code may hold other paths, and so other addresses.
    const bool is_changed =
        raced != nullptr && raced->record.code_hash != module.record.code_hash &&
        matrix::function_sizes(raced->files) != matrix::function_sizes(module.files);
    if (is_changed && is_same_link_ && recording_.call_graph != "fp") {
      note(fmt::format(
          "Built again with debug information, \"{}\" is not identical to what was raced.",
          which.name));
    }
    if (which.is_gpu())
      note("perf sees only the host's side of a CUDA variant; Nsight Compute shows its kernels.");
  }

  void record(const matrix::workload& work, const matrix::variant& which,
              const matrix::built_module& module) {
    const std::string stem = file_safe(work.info.name + ' ' + which.name);
    const fs::path data = folder_ / (stem + ".perf.data");
    record_profile(*subject_, work, which, recording_, data);
    const bool has_strict_cost_model =
        !module.compiler.is_clang && !which.is_peer() &&
        matrix::gcc_settings(which.compiler, context_.flags_of(which), "optimizers",
                             spec_.folder)["-fvect-cost-model="] == "very-cheap";
    hot_spots found = find_hot_spots(
        read_stacks(data), {read_remarks(module, remarks_file(which)), has_strict_cost_model});
    if (found.total.samples < fewest_samples) {
      throw matrix::variant_fault(fmt::format(
          "perf took {} samples of its own code, which are too few for shares; it spends its time "
          "in the kernel or asleep, or the recording is too short",
          found.total.samples));
    }
    found.workload = work.info.name;
    found.variant = which.name;
    if (contains(found.event, "cycles")) {
      found.counters = count_events(*subject_, work, which, recording_);
    } else {
      note(fmt::format(
          "This machine has no hardware counters: perf sampled {}, and IPC and misses are unknown.",
          found.event));
    }
    if (work.program && !work.program->has_harness)
      note("The whole process was recorded, its start and set-up included.");

    write_file(folder_ / (stem + ".folded"), found.folded);
    write_file(
        folder_ / (stem + ".svg"),
        results::flame_graph_svg(found.folded, fmt::format("{}: {}", work.info.name, which.name)));
    index_.push_back({{"workload", work.info.name},
                      {"variant", which.name},
                      {"folded", stem + ".folded"},
                      {"event", found.event},
                      {"loops", scalar_loops_of(found)}});
    profiles_.push_back(std::move(found));
  }

  const matrix::run& finished_;
  fs::path folder_;
  matrix::matrix_spec spec_;
  matrix::build_cache cache_;
  matrix::build_context context_;
  recording_options recording_;
  bool is_same_link_;
  timing_cpu cpu_;
  std::unique_ptr<matrix::subject> subject_;
  std::vector<matrix::variant> variants_;
  std::vector<matrix::built_module> modules_;
  std::vector<hot_spots> profiles_;
  nlohmann::json index_ = nlohmann::json::array();
  strings notes_;
  strings failures_;
};

}  // namespace

std::vector<profile_request> usual_profiles(const matrix::run& finished,
                                            const results::summary& tables) {
  std::vector<profile_request> wanted;
  for (const results::ranking& ranking : tables.rankings) {
    for (const std::string& name :
         chosen_variants(tables, ranking, finished.spec().asked.variants)) {
      wanted.push_back({ranking.workload, name});
    }
  }
  if (wanted.empty() &&
      std::ranges::any_of(tables.context.variants, &results::variant_info::is_emulated)) {
    throw error("nothing could be profiled, since emulated variants are only checked",
                "`flagrace check` shows their checks; profile them on an Arm machine");
  }
  if (wanted.empty()) {
    throw error("nothing could be profiled: no variant is ok",
                "flagrace check shows why, and --variant profiles a wrong one");
  }
  return wanted;
}

stored_profiles profile_run(const matrix::run& finished, const std::vector<profile_request>& wanted,
                            const matrix::build_options& building, recording_options recording,
                            progress& report) {
  std::set<std::string> names;
  for (const profile_request& each : wanted) names.insert(each.variant);
  // Remarks are written only by a compiler that runs, so nothing may come from an earlier profile.
  fs::remove_all(finished.folder() / "profiles");
  profiler session(finished, building, std::move(recording), report);
  session.build(names);
  report.begin("profiling", static_cast<double>(wanted.size()), "");
  double done = 0;
  for (const auto& [workload_name, variant_name] : wanted) {
    session.record(workload_name, variant_name);
    report.update(++done, variant_name);
  }
  report.end(fmt::format("recorded {} profiles", session.profiles().size()));
  return {session.profiles(), session.failures(), session.finish()};
}

bool needs_gated_perf(const matrix::matrix_spec& spec) {
  return spec.kind.is_built_in() ||
         (spec.source && spec.source->kind != matrix::source_kind::program);
}

std::vector<hot_spots> profile_variant(const matrix::run& built, const std::string& variant_name,
                                       const strings& workloads,
                                       const matrix::build_options& building,
                                       recording_options recording) {
  progress silent;
  profiler session(built, building, std::move(recording), silent);
  session.build({variant_name});
  for (const std::string& name : workloads) session.record(name, variant_name);
  fs::remove_all(built.folder() / "profiles");
  return session.profiles();
}

}  // namespace flagrace::tools
