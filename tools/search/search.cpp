#include "tools/search/search.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "matrix/race/run_place.hpp"
#include "matrix/spec/file_flags_table.hpp"
#include "matrix/subjects/subjects.hpp"
#include "results/print/document/numbers.hpp"
#include "support/error.hpp"
#include "support/hash.hpp"
#include "support/system/machine.hpp"
#include "support/system/signals.hpp"
#include "support/words.hpp"
#include "tools/explain/explain.hpp"
#include "tools/search/prune.hpp"
#include "tools/search/stages.hpp"

namespace flagrace::tools {
namespace {

/// Of the budget, for building the starting points of all compilers and backends.
constexpr double opening_share = 0.3;

/// One variant for each of the matrix's CPU backends and compilers.
std::vector<matrix::variant> toolchains_of(matrix::matrix_spec spec) {
  if (spec.revisions.size() > 1) {
    throw input_error(spec.name + ": a search tunes one revision",
                      "leave one in `revisions`, or none");
  }
  if (spec.compilers.empty()) spec.compilers = installed_compilers(spec.default_compiler());
  spec.flags = {{"-O3", "-march=native"}};
  spec.pgo = false;
  std::vector<matrix::variant> all = matrix::expand_variants(spec);
  std::erase_if(all, [](const matrix::variant& each) { return each.is_peer() || each.is_gpu(); });
  if (all.empty())
    throw input_error(spec.name + ": there is no CPU backend to search", "add --backend xsimd");
  for (matrix::variant& each : all) each.flags.clear();
  return all;
}

/// What the build of the baseline shows.
struct first_build {
  /// Equal in two sittings only if the sources, the input and the compiler are.
  std::string fingerprint;
  double seconds = 0;
};

first_build build_first(matrix::subject& raced, const matrix::variant& baseline) {
  first_build first;
  for (const matrix::built_module& module : raced.build({baseline})) {
    first.fingerprint += module.sources_hash + module.compiler.identity;
    first.seconds += module.record.seconds.value_or(0);
  }
  first.fingerprint += raced.input_hash();
  return first;
}

/// Until the search ends, its folder is a run without samples.
results::run_info open_folder(const fs::path& folder, const matrix::matrix_spec& spec,
                              const matrix::run_options& options, const space_options& space,
                              const first_build& first) {
  std::string asked =
      fmt::format("{} {} {} {} {}", space.unsafe_math, options.rules.margin, space.is_only_own,
                  space.allowed.isa_level, space.allowed.is_fp_strict);
  for (const strings& option : space.own) asked += '\n' + join(option, "\t");
  const std::string fingerprint =
      hash_of(asked + matrix::matrix_text(spec) + cpu_identity() + first.fingerprint);
  if (!results::is_run_folder(folder)) {
    results::write_run_info(
        folder, {.flagrace_version = FLAGRACE_VERSION,
                 .name = spec.name,
                 .started = matrix::timestamp(),
                 .command_line = options.command_line,
                 .working_directory = fs::current_path(),
                 .seed = options.seed.value_or(std::random_device()()),
                 .budget_seconds = options.budget_seconds.value_or(default_search_seconds),
                 .machines = {matrix::describe_machine()},
                 .fingerprints = {{"search", fingerprint}}});
    if (spec.is_implied) write_file(folder / "matrix.toml", matrix::starter_text(spec));
  }
  results::run_info begun = results::read_run_info(folder);
  if (begun.fingerprints["search"] != fingerprint) {
    throw input_error(
        fmt::format("cannot resume {}: the sources, flags, input or machine changed since it began",
                    folder.string()),
        "undo the change, or start a new search");
  }
  return begun;
}

/// Makes the last race the search's own run.
void publish(const fs::path& stage, const results::run_info& begun, results::search_info found,
             const fs::path& folder) {
  results::run_info info = results::read_run_info(stage);
  info.started = begun.started;
  info.seed = begun.seed;
  info.budget_seconds = begun.budget_seconds;
  info.command_line = begun.command_line;
  info.working_directory = begun.working_directory;
  info.fingerprints["search"] = begun.fingerprints.at("search");
  info.search = std::move(found);
  for (const char* part : {"logs", "pgo"}) {
    if (!fs::exists(stage / part)) continue;
    fs::copy(stage / part, folder / part,
             fs::copy_options::recursive | fs::copy_options::overwrite_existing);
  }
  results::write_run_info(folder, info);
  write_file(folder / results::samples_file, read_file(stage / results::samples_file));
}

std::vector<flag_space> make_spaces(const matrix::build_context& context,
                                    const space_options& wanted, strings& notes) {
  std::vector<flag_space> spaces;
  for (const matrix::variant& each : toolchains_of(context.spec)) {
    const matrix::compiler_probe& probe = context.probe(each);
    if (probe.is_foreign) {
      notes.push_back(
          fmt::format("{} is left out: it builds for {}, and emulated code is never timed.",
                      matrix::variant_name(each), architecture_name(probe.target)));
      continue;
    }
    spaces.push_back(make_space(each, probe.is_clang, wanted, [&](const auto& options) {
      return probe.outcome == results::status::ok ? known_choices(options, each, context)
                                                  : strings();
    }));
  }
  if (spaces.empty()) {
    throw input_error("there is nothing to search. " + notes.at(0),
                      "search on a machine of that kind; `flagrace check` checks its code here");
  }
  return spaces;
}

/// Leaves out the later compilers if there is no time to start on them, and returns a note on that.
/// A backend can matter more than any flag, so each keeps one.
strings keep_affordable(std::vector<flag_space>& spaces, double affordable_builds) {
  strings names;
  for (std::size_t at = spaces.size(); at-- > 1;) {
    const matrix::variant& toolchain = spaces[at].toolchain;
    if (static_cast<double>(spaces.size() + 2) <= affordable_builds ||
        toolchain.backend_name != spaces[at - 1].toolchain.backend_name)
      continue;
    names.insert(names.begin(), matrix::variant_name(toolchain));
    spaces.erase(spaces.begin() + static_cast<std::ptrdiff_t>(at));
  }
  if (names.empty()) return {};
  return {"The budget is too small to try " + join(names, ", ") + '.'};
}

/// So that one file that needs exact arithmetic does not cost all the others their gain. It is
/// stored, since a resumed search must have the same variants.
void keep_exact_files_safe(std::vector<flag_space>& spaces, const matrix::matrix_spec& spec,
                           const matrix::run_options& options, const fs::path& file,
                           progress& report) {
  if (!fs::exists(file)) {
    report.begin("looking for files that unsafe maths makes wrong", 0, " builds");
    matrix::variant fast = spaces[0].variant_at(spaces[0].start());
    fast.flags.emplace_back("-ffast-math");
    fast.name = matrix::variant_name(fast);
    const auto found =
        safe_file_flags(spec, spaces[0].variant_at(spaces[0].plainest()), fast, options, report);
    write_file(file, results::file_flags_toml(found));
    report.end(results::counted(found.size(), "file") + " must be kept from unsafe maths");
  }
  const matrix::node stored = matrix::parse_toml(read_file(file), file);
  if (stored.find("file_flags") == nullptr) return;
  matrix::matrix_spec read{.kind = spec.kind};
  matrix::read_file_flags(stored.require("file_flags"), read);
  for (flag_space& space : spaces) space.safe_file_flags = read.file_flags;
}

std::vector<matrix::variant> finalists_with(const matrix::variant& winner,
                                            const flag_space& first) {
  std::vector<matrix::variant> all;
  for (const flag_point& point : usual_points(first)) all.push_back(first.variant_at(point));
  if (std::ranges::count(all, winner.name, &matrix::variant::name) == 0) all.push_back(winner);
  return all;
}

}  // namespace

void search_flags(matrix::matrix_spec spec, const matrix::run_options& options, space_options space,
                  progress& report, fs::path& folder) {
  const double began = now_seconds();
  read_search_table(spec.search, space);
  if (space.unsafe_math && space.allowed.is_fp_strict)
    throw input_error("--strict-fp rules out unsafe maths", "leave out one of the two");
  space.isa = isa_level(cpu_features());
  spec.baseline_place.clear();
  if (!options.out.empty()) matrix::require_usable_folder(options.out, options.resume);
  progress silent;
  matrix::build_cache cache = matrix::open_cache(options.build);
  matrix::build_context context{spec, options.build, cache, silent};
  context.options.timeout_seconds = options.timeout_seconds;
  // It reads the inputs, so a bad one is refused at once.
  auto raced = matrix::make_subject(context);
  strings notes;
  std::vector<flag_space> spaces = make_spaces(context, space, notes);
  const matrix::variant baseline = spaces[0].variant_at(spaces[0].plainest());

  folder =
      options.out.empty() ? matrix::create_dated_folder("flagrace-runs", spec.name) : options.out;
  const file_lock lock = matrix::claim_folder(folder, options.resume);
  report.say("building " + baseline.name);
  const first_build first = build_first(*raced, baseline);
  raced.reset();
  const results::run_info begun = open_folder(folder, spec, options, space, first);
  const double budget_seconds = options.budget_seconds.value_or(begun.budget_seconds);
  search_stages stages(spec, options, baseline, space.allowed, began, report);
  stages.open(folder, budget_seconds);

  // A project's build keeps all jobs busy by itself.
  const int parallel_builds = spec.kind.builds_itself ? 1 : context.jobs();
  const double build_seconds = first.seconds / parallel_builds;
  append(notes, keep_affordable(spaces, opening_share * begun.budget_seconds / build_seconds));
  stages.announce((static_cast<double>(spaces.size()) + 2.5) * build_seconds,
                  "a build takes " + duration_text(build_seconds));
  for (const std::string& note : notes) report.warn(note);
  // That takes about five builds. A kernel is one file.
  const bool has_files = spec.kind.builds_itself || (spec.source && spec.source->files.size() > 1);
  if (space.unsafe_math && has_files && 5 * build_seconds < opening_share * begun.budget_seconds)
    keep_exact_files_safe(spaces, spec, options, folder / "stages/file_flags.toml", report);

  report.begin("searching", budget_seconds, " s");
  std::vector<results::search_step> steps;
  const auto on_step = [&](const results::search_step& step) {
    steps.push_back(step);
    const std::string text = fmt::format("best so far: {:.2f}x, {}", step.speedup, step.variant);
    report.say(text);
    stages.set_status(text);
  };
  const run_round round = [&](const auto& variants, round_purpose purpose) {
    return stages.round(variants, purpose);
  };
  const auto [found, leads, untried_leads] = explore(
      spaces,
      {begun.budget_seconds, options.rules.margin, static_cast<std::size_t>(parallel_builds),
       begun.seed, [&](const auto& which) { return stages.look_at(which); }, on_step},
      round);
  stages.set_status("leaving out the flags that do not pay");
  const pruned_point pruned = prune(found, 2 * options.rules.margin, stages.left_seconds(), round);
  const matrix::variant winner = found.space->variant_at(pruned.point);
  report.end("searched");
  const fs::path last = stages.last_race(finalists_with(winner, spaces[0]));
  if (2 * untried_leads > leads) {
    notes.push_back(fmt::format(
        "The budget ended with {} of the {} likeliest changes untried, so a larger one may find "
        "much more.",
        untried_leads, leads));
  }

  results::search_info info = stages.info();
  info.variant = winner.name;
  info.steps = steps;
  info.flags = pruned.flags;
  info.notes = notes;
  publish(last, begun, std::move(info), folder);
}

}  // namespace flagrace::tools
