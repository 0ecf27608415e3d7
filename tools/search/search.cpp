#include "tools/search/search.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "matrix/race/run_place.hpp"
#include "results/data/names.hpp"
#include "results/decide/choose.hpp"
#include "results/print/document/numbers.hpp"
#include "support/error.hpp"
#include "support/hash.hpp"
#include "support/system/machine.hpp"
#include "support/words.hpp"
#include "tools/search/climb.hpp"

namespace flagrace::tools {
namespace {

const strings usual_flags = {"-O2", "-O3 -march=native"};
/// The shares of the budget by which climbing and pruning are to be over.
constexpr double climb_share = 0.5;
constexpr double prune_share = 0.8;
/// The layouts that confirm the winner are mostly not those that it was picked on.
constexpr int prune_layouts = 8;
constexpr int confirm_layouts = 20;

matrix::variant with_flags(matrix::variant which, const std::string& flags) {
  which.flags = split_words(flags);
  which.name = matrix::variant_name(which);
  return which;
}

/// One variant for each of the matrix's CPU backends and compilers.
std::vector<matrix::variant> toolchains_of(matrix::matrix_spec spec) {
  if (spec.revisions.size() > 1) {
    throw input_error(spec.name + ": a search tunes one revision",
                      "leave one in `revisions`, or none");
  }
  spec.flags = {split_words(usual_flags[1])};
  spec.pgo = false;
  std::vector<matrix::variant> all = matrix::expand_variants(spec);
  std::erase_if(all, [](const matrix::variant& each) { return each.is_peer() || each.is_gpu(); });
  if (all.empty())
    throw input_error(spec.name + ": there is no CPU backend to search", "add --backend xsimd");
  return all;
}

class search {
 public:
  search(const matrix::matrix_spec& spec, const matrix::run_options& options, progress& report)
      : options_(options),
        report_(report),
        stages_(spec, options, report),
        budget_seconds_(options.budget_seconds.value_or(default_search_seconds)),
        has_layouts_(!spec.kind.builds_itself) {}

  /// Until the search ends, the folder is a run without samples.
  void open(const fs::path& folder, const matrix::matrix_spec& spec, const std::string& asked,
            const matrix::variant& first) {
    stages_.open(folder);
    const std::string fingerprint =
        hash_of(asked + matrix::matrix_text(spec) + cpu_identity() + stages_.fingerprint(first));
    if (!results::is_run_folder(folder)) {
      results::write_run_info(folder, {.flagrace_version = FLAGRACE_VERSION,
                                       .name = spec.name,
                                       .started = matrix::timestamp(),
                                       .command_line = options_.command_line,
                                       .working_directory = fs::current_path(),
                                       .budget_seconds = budget_seconds_,
                                       .machines = {matrix::describe_machine()},
                                       .fingerprints = {{"search", fingerprint}}});
    }
    results::run_info begun = results::read_run_info(folder);
    budget_seconds_ = options_.budget_seconds.value_or(begun.budget_seconds);
    if (begun.fingerprints["search"] != fingerprint) {
      throw input_error(
          fmt::format(
              "cannot resume {}: the sources, flags, input or machine changed since it began",
              folder.string()),
          "undo the change, or start a new search");
    }
    report_.begin("searching", budget_seconds_, " s");
  }

  void choose_toolchain(const std::vector<matrix::variant>& all) {
    toolchain_ = all[0];
    if (all.size() == 1) return;
    const auto results = stages_.next(plan(all, climb_share / 2));
    double best = 0;
    for (const matrix::variant& each : all) {
      const auto found = results.find(each.name);
      if (found == results.end() || !found->second.gain || found->second.gain->value <= best)
        continue;
      best = found->second.gain->value;
      toolchain_ = each;
    }
    lines_.push_back(
        fmt::format("searched {}, the fastest at {} of the {} that were built, out of {}",
                    with_flags(toolchain_, "").name, usual_flags[1], results.size(), all.size()));
  }

  std::string find_flags(space_options wanted) {
    wanted.is_clang = stages_.probe(toolchain_).is_clang;
    const flag_space space = make_space(wanted);
    const double margin = options_.rules.margin;
    const flag_point best =
        climb(space, margin, [&](const auto& points) { return race(space, points, true); });
    report_.say("the fastest so far: " + space.flags(best));
    const pruned_point pruned =
        prune(space, best, margin, [&](const auto& points) { return race(space, points, false); });
    lines_.push_back(fmt::format("built {} sets of flags{}", tried_.size(),
                                 is_cut_short_ ? "; the budget ended before all were tried" : ""));
    for (const auto& [flags, reason] : rejected_)
      lines_.push_back(fmt::format("rejected {}: {}", flags, reason));
    lines_.insert(lines_.end(), pruned.reasons.begin(), pruned.reasons.end());
    return space.flags(pruned.point);
  }

  void confirm(const std::string& flags, const fs::path& folder) {
    std::vector<matrix::variant> finalists;
    for (const std::string& each : usual_flags) finalists.push_back(with_flags(toolchain_, each));
    if (!contains(usual_flags, flags)) finalists.push_back(with_flags(toolchain_, flags));
    stage_plan last = plan(finalists, 1);
    last.race_seconds =
        std::max((budget_seconds_ - stages_.spent_seconds()) / 2, budget_seconds_ / 20);
    last.layouts = has_layouts_ ? confirm_layouts : 1;
    last.keeps_all = true;
    stages_.next(last);
    report_.end("searched");
    publish(stages_.last_folder(), folder);

    conclude(results::load_run(folder), finalists);
  }

  /// What has been found so far.
  const strings& lines() const { return lines_; }

 private:
  /// The confirming race decides, as `choose` reads it: the usual flags may win after all.
  void conclude(const results::measurements& data, const std::vector<matrix::variant>& finalists) {
    const results::summary tables = results::summarize(data);
    const results::choice best = results::choose(tables).overall.value();
    lines_.emplace_back();
    if (best.variant.name == finalists[0].name) {
      lines_.push_back(fmt::format("Nothing beat the baseline: keep \"{}\".", best.variant.name));
      return;
    }
    lines_.push_back(
        fmt::format("Ship \"{}\". On fresh samples{}:", best.variant.name,
                    has_layouts_ ? fmt::format(" and {} layouts", confirm_layouts) : ""));
    for (const matrix::variant& other : finalists) {
      if (other.name == best.variant.name) continue;
      if (const candidate_result own = overall_result(tables, other.name); !own.gain) {
        lines_.push_back(
            fmt::format("  {} does not work: {}", quote_words(other.flags), own.reason));
        continue;
      }
      const results::ratio gain =
          overall_result(results::summarize(data, {.baseline = other.name}), best.variant.name)
              .gain.value();
      lines_.push_back(fmt::format("  {} ({}) the speed of {}: {}", results::ratio_text(gain),
                                   results::interval_text(gain), quote_words(other.flags),
                                   results::name_of(results::judge(gain, options_.rules.margin))));
    }
    for (const std::string& warning : best.warnings) lines_.push_back("warning: " + warning);
  }

  stage_plan plan(std::vector<matrix::variant> candidates, double share) const {
    const double race_seconds = budget_seconds_ / 15;
    return {std::move(candidates), share * budget_seconds_ - race_seconds, race_seconds};
  }

  std::vector<std::optional<candidate_result>> race(const flag_space& space,
                                                    const std::vector<flag_point>& points,
                                                    bool is_climbing) {
    std::vector<matrix::variant> candidates;
    candidates.reserve(points.size());
    for (const flag_point& point : points)
      candidates.push_back(with_flags(toolchain_, space.flags(point)));
    stage_plan next = plan(candidates, is_climbing ? climb_share : prune_share);
    next.skips_known_code = is_climbing;
    next.layouts = has_layouts_ && !is_climbing ? prune_layouts : 1;
    if (stages_.is_out_of_time(next.build_until_seconds)) {
      is_cut_short_ = true;
      return {};
    }
    const auto by_name = stages_.next(next);
    is_cut_short_ = is_cut_short_ || stages_.was_cut_short();
    std::vector<std::optional<candidate_result>> results(points.size());
    for (std::size_t i = 0; i < points.size(); ++i) {
      const auto found = by_name.find(candidates[i].name);
      if (found == by_name.end()) continue;
      results[i] = found->second;
      tried_.insert(quote_words(candidates[i].flags));
      if (!found->second.gain) rejected_[quote_words(candidates[i].flags)] = found->second.reason;
    }
    return results;
  }

  /// Makes the confirming race the search's own run.
  static void publish(const fs::path& stage, const fs::path& folder) {
    const results::run_info begun = results::read_run_info(folder);
    results::run_info info = results::read_run_info(stage);
    info.started = begun.started;
    info.budget_seconds = begun.budget_seconds;
    info.command_line = begun.command_line;
    info.working_directory = begun.working_directory;
    info.fingerprints["search"] = begun.fingerprints.at("search");
    results::write_run_info(folder, info);
    write_file(folder / results::samples_file, read_file(stage / results::samples_file));
    if (fs::exists(stage / "logs")) {
      fs::copy(stage / "logs", folder / "logs",
               fs::copy_options::recursive | fs::copy_options::overwrite_existing);
    }
  }

  const matrix::run_options& options_;
  progress& report_;
  search_stages stages_;
  double budget_seconds_;
  bool has_layouts_;
  matrix::variant toolchain_;
  std::set<std::string> tried_;
  text_map rejected_;
  bool is_cut_short_ = false;
  strings lines_;
};

}  // namespace

std::string search_flags(matrix::matrix_spec spec, const matrix::run_options& options,
                         space_options space, progress& report, fs::path& folder) {
  read_search_table(spec.search, space);
  space.isa = isa_level(cpu_features());
  const std::vector<matrix::variant> toolchains = toolchains_of(spec);
  spec.baseline_place.clear();
  if (!options.out.empty()) matrix::require_usable_folder(options.out, options.resume);
  search current(spec, options, report);

  folder =
      options.out.empty() ? matrix::create_dated_folder("flagrace-runs", spec.name) : options.out;
  const file_lock lock = matrix::claim_folder(folder, options.resume);
  std::string asked = fmt::format("{} {}", space.unsafe_math, options.rules.margin);
  for (const strings& axis : space.own) asked += '\n' + join(axis, "\t");
  current.open(folder, spec, asked, toolchains[0]);
  current.choose_toolchain(toolchains);
  current.confirm(current.find_flags(space), folder);
  std::string text;
  for (const std::string& line : current.lines()) text += printable(line) + '\n';
  write_file(folder / "search.txt", text);
  return text;
}

}  // namespace flagrace::tools
