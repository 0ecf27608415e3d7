#include "matrix/subjects/programs/program_subject.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "matrix/subjects/benchmark/benchmark_program.hpp"
#include "matrix/subjects/programs/whole_program.hpp"
#include "matrix/subjects/runner/timed_program.hpp"
#include "results/data/names.hpp"
#include "support/error.hpp"

namespace flagrace::matrix {
namespace {

/// Of --timeout. To list a suite's benchmarks, all of them and all its tests must run.
constexpr double listing_timeouts = 10;

std::string workload_name(const launch& how, const workload& own, bool is_one_of_several) {
  return is_one_of_several && own.program.value().is_benchmark ? how.name + ": " + own.info.name
                                                               : own.info.name;
}

}  // namespace

program_subject::program_subject(const build_context& context, std::string module,
                                 const std::string& filter)
    : context_(context),
      table_(context.spec.code_with_settings()),
      module_(std::move(module)),
      selection_(context.spec.asked.filter.empty() ? filter : context.spec.asked.filter,
                 context.spec.asked.workloads),
      timers_(table_),
      outputs_(table_, timers_, !context.spec.kind.has_shell_lines) {
  table_.flag("pin");
  table_.text("check_command");
  table_.text("check_output");
  strings known = {"none"};
  for (const harness& each : harnesses()) known.push_back(each.name);
  const node* asked = table_.find("harness");
  if (asked != nullptr && !contains(known, lower(asked->text())))
    asked->refuse(fmt::format("unknown harness \"{}\"", asked->text()),
                  suggest(asked->text(), known));
}

const harness* program_subject::harness_of(const launch& how) const {
  const std::string asked = lower(table_.text("harness"));
  if (asked == "none") return nullptr;
  if (!asked.empty() && !how.direct) {
    table_.require("harness").refuse(
        "a harness is steered by arguments, and this line is more than one command",
        "let it be the program and its arguments, after `cd FOLDER &&` at most");
  }
  if (!asked.empty()) return &*std::ranges::find(harnesses(), asked, &harness::name);
  // The matrix has said how to read the program's output.
  const bool is_read_whole =
      !timers_.names().empty() || (table_.flag("check_stdout") && !table_.flag("ignore_varying"));
  if (!how.direct || is_read_whole) return nullptr;
  std::vector<fs::path> binaries = how.libraries;
  binaries.insert(binaries.begin(), how.direct->arguments.at(0));
  return harness_in(binaries);
}

program_subject::opened_launch program_subject::open(const launch& how,
                                                     bool is_one_of_several) const {
  opened_launch made{how};
  const bool ignores_filter = !context_.spec.asked.filter.empty();
  const double timeout_seconds = context_.options.timeout_seconds;
  try {
    const harness* used = how.has_our_harness ? nullptr : harness_of(how);
    if (how.has_our_harness || used != nullptr) {
      program call = how.direct.value();
      call.timeout_seconds = timeout_seconds * (how.has_our_harness ? 1 : listing_timeouts);
      made.raced =
          used != nullptr ? used->open(call) : std::make_unique<benchmark_program>(call, true);
      made.workloads = made.raced->list(ignores_filter);
      if (!made.workloads.empty() || used == nullptr || !used->may_have_no_benchmarks) return made;
    }
    program call = how.call;
    call.timeout_seconds = timeout_seconds;
    made.raced = std::make_unique<whole_program>(how.name, call, how.description, how.main_timer,
                                                 timers_, is_one_of_several);
    made.workloads = made.raced->list(ignores_filter);
  } catch (const variant_fault& fault) {
    made.fault = fault;
  }
  return made;
}

void program_subject::open_programs(const std::vector<std::pair<variant, variant_launches>>& built,
                                    const strings& names) {
  variants_.clear();
  workloads_.clear();
  origins_.clear();
  // A variant that is built again still prints what it did.
  std::erase_if(expected_, [&](const auto& entry) {
    return std::ranges::none_of(
        built, [&](const auto& each) { return each.first.name == entry.second.variant; });
  });
  checked_.clear();
  const auto add = [&](const std::string& name, origin from) {
    if (origins_.contains(name)) return;
    workload& work = workloads_.emplace_back(from.own);
    work.info.name = name;
    work.info.kernel = module_;
    program_traits& traits = work.program.value();
    if (table_.find("pin") != nullptr) traits.pin = table_.flag("pin");
    if (traits.suite) traits.suite = from.launch;
    origins_[name] = std::move(from);
  };
  // Flags and definitions may decide which benchmarks there are: the workloads are their union.
  for (const auto& [which, given] : built) {
    opened_variant& programs = variants_.emplace_back(opened_variant{which, given});
    for (const launch& how : given.launches)
      programs.launches.push_back(open(how, names.size() > 1));
  }
  bool is_any_opened = false;
  for (std::size_t at = 0; at < names.size(); ++at) {
    bool is_opened = false;
    const std::size_t before = workloads_.size();
    for (const opened_variant& programs : variants_) {
      const opened_launch& each = programs.launches.at(at);
      if (each.fault) continue;
      is_opened = is_any_opened = true;
      add_note(each.raced->note());
      for (const workload& own : each.workloads)
        add(workload_name(each.how, own, names.size() > 1), {at, own});
    }
    // The tables need a workload under which to say why nothing could be run.
    if (!is_opened) {
      add(names[at], {at,
                      {.info = {.item_unit = "run", .main_timer = results::total_timer},
                       .program = program_traits{}}});
    } else if (workloads_.size() == before) {
      table_.refuse(
          fmt::format("no benchmark is registered or reported by {}", names[at]),
          "check the filter in its arguments; `harness = \"none\"` races the program as a whole");
    }
  }
  if (!is_any_opened) return;
  selection_.require_some(workloads_);
  std::erase_if(workloads_, [&](const workload& work) { return !selection_.has(work.info.name); });
}

std::optional<variant_fault> program_subject::fault_of(const variant& which) const {
  const std::vector<opened_launch>& launches = opened(which).launches;
  const auto has_fault = [](const opened_launch& each) { return each.fault.has_value(); };
  return std::ranges::all_of(launches, has_fault) ? launches.at(0).fault : std::nullopt;
}

void program_subject::exercise(const variant_launches& programs,
                               const std::function<void(const plain_run&)>& run) const {
  const bool are_several = programs.launches.size() > 1;
  for (const launch& how : programs.launches) {
    opened_launch each = open(how, are_several);
    if (each.fault) throw variant_fault(*each.fault);
    std::erase_if(each.workloads, [&](const workload& own) {
      return !selection_.has(workload_name(how, own, are_several));
    });
    if (each.workloads.empty() || !each.workloads[0].program.value().suite) {
      for (const workload& own : each.workloads) run(each.raced->run_of(own, {}, {}));
      continue;
    }
    plain_run whole = each.raced->suite_run_of(each.workloads, {}).what;
    whole.read = [](const finished_run&) { return readings(); };
    run(whole);
  }
}

void program_subject::add_note(const std::string& note) {
  if (!note.empty()) notes_.insert(note);
}

fs::path program_subject::opened_variant::file(int layout) const {
  return given.layouts.empty()
             ? fs::path()
             : given.layouts[static_cast<std::size_t>(layout) % given.layouts.size()];
}

const program_subject::opened_variant& program_subject::opened(const variant& which) const {
  for (const opened_variant& each : variants_) {
    if (each.which.name == which.name) return each;
  }
  throw variant_fault("its build, which had succeeded before, now fails");
}

const program_subject::opened_launch& program_subject::launch_of(const workload& work,
                                                                 const variant& which) const {
  const origin& from = origins_.at(work.info.name);
  const opened_launch& found = opened(which).launches.at(from.launch);
  if (found.fault) throw variant_fault(*found.fault);
  const auto is_it = [&](const workload& own) { return own.info.name == from.own.info.name; };
  // A suite says for itself why a benchmark is missing, which may be a failed assertion.
  const bool is_in_suite = from.own.program.value().suite && !found.workloads.empty() &&
                           found.workloads[0].program.value().suite;
  if (is_in_suite || std::ranges::any_of(found.workloads, is_it)) return found;
  throw variant_fault("this variant does not register the benchmark", "", results::status::skipped);
}

std::unique_ptr<runner> program_subject::start(const workload& work, const variant& which,
                                               const runner_options& options) {
  return launch_of(work, which)
      .raced->start(origins_.at(work.info.name).own, options, opened(which).file(options.layout));
}

plain_run program_subject::plain_run_of(const workload& work, const variant& which, int layout,
                                        std::optional<double> seconds) {
  return launch_of(work, which)
      .raced->run_of(origins_.at(work.info.name).own, seconds, opened(which).file(layout));
}

suite_run program_subject::suite_run_of(const std::vector<workload>& some, const variant& which,
                                        int layout) {
  std::vector<workload> own;
  own.reserve(some.size());
  for (const workload& work : some) own.push_back(origins_.at(work.info.name).own);
  return launch_of(some.at(0), which).raced->suite_run_of(own, opened(which).file(layout));
}

}  // namespace flagrace::matrix
