#include "matrix/subjects/benchmark/benchmark_program.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "matrix/subjects/benchmark/benchmark_result.hpp"
#include "matrix/subjects/runner/timed_program.hpp"
#include "matrix/subjects/runner/worker_process.hpp"
#include "results/import/gbench.hpp"
#include "support/words.hpp"

namespace flagrace::matrix {
namespace {

/// Google Benchmark aims at 1.4 times this, in growing steps that refill the caches.
constexpr double slice_min_seconds = 1.5e-3;
constexpr std::string_view min_time_option = "--benchmark_min_time=";

/// Google Benchmark also stops at the first step that takes five times the minimum in real time. If
/// an early one was pre-empted, it reports the wait as the time of a handful of iterations.
template <class Take>
readings unless_cut_short(Take take) {
  readings taken = take();
  for (int retry = 0; retry < 2; ++retry) {
    const results::sample_record& sample = taken.at(0);
    const double worked_ns = sample.real_ns.value_or(0) - sample.preempted_ns.value_or(0);
    if (!sample.preempted_ns || worked_ns > 1e9 * slice_min_seconds / 2) break;
    taken = take();
  }
  return taken;
}

/// One process with our harness, which calls the benchmark once for each slice.
class harness_runner : public runner {
 public:
  harness_runner(const program& call, benchmark_id benchmark, const runner_options& options)
      : benchmark_(std::move(benchmark)),
        report_(open_report()),
        worker_(call, options, report_.get()) {
    // `main` and whatever the benchmark builds on its first call.
    take();
  }
  harness_runner(const harness_runner&) = delete;
  harness_runner& operator=(const harness_runner&) = delete;

  /// The rest of `main` runs, unless flagrace is giving up. The check has judged how it ends.
  ~harness_runner() override {
    try {
      worker_.finish();
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    }
  }

  readings time(const slice& /*range*/) override {
    return unless_cut_short([&] { return take(); });
  }
  void move_to(int cpu) override { pin_task(worker_.id(), cpu); }

 private:
  readings take() {
    const double waited_before = waited_ns_of(worker_.id());
    const double start = now_seconds();
    worker_.ask({"slice"});
    const double ns = 1e9 * (now_seconds() - start);
    return {read_benchmark_result(benchmark_,
                                  {.report = read_report(report_),
                                   .lived_ns = ns,
                                   .cpu_ns = INFINITY,
                                   .waited_ns = waited_ns_of(worker_.id()) - waited_before})};
  }

  benchmark_id benchmark_;
  unique_fd report_;
  worker_process worker_;
};

/// A short run of the program for each slice.
class short_run_runner : public runner {
 public:
  short_run_runner(plain_run what, runner_options options)
      : what_(std::move(what)), options_(std::move(options)) {}

  readings time(const slice& /*range*/) override {
    return unless_cut_short([&] { return run_alone(what_, options_); });
  }
  void move_to(int cpu) override { options_.cpu = cpu; }

 private:
  plain_run what_;
  runner_options options_;
};

/// The least time that a plain run of a benchmark is meant to take.
double asked_seconds(const std::string& name, const strings& arguments) {
  double min_time = 0.5;
  for (const std::string& each : arguments) {
    if (!each.starts_with(min_time_option)) continue;
    min_time = parse_number(each.substr(min_time_option.size())).value_or(0);
  }
  return results::setting_in(name, "min_warmup_time").value_or(0) +
         results::setting_in(name, "min_time").value_or(min_time) *
             results::setting_in(name, "repeats").value_or(1);
}

/// From 1.9.3 on, Google Benchmark executes `argv[0]` again without address randomisation, and
/// carries on as it is if that fails. Such a program is given a name that no file has.
std::string name_that_keeps_randomisation(const std::string& path) {
  const std::string bytes = read_start(path, std::size_t{1} << 31);
  const bool reenters = contains(bytes, "MaybeReenterWithoutASLR") ||
                        contains(bytes, std::string_view("\0personality\0", 13));
  return reenters ? path + " (raced)" : path;
}

/// The workload for a benchmark, as far as its name and the program's arguments tell.
workload describe_benchmark(const std::string& name, const strings& run_args, bool has_harness) {
  const bool counts_iterations = std::any_of(
      run_args.begin(), run_args.end(),
      [](const auto& each) { return each.starts_with(min_time_option) && each.ends_with('x'); });
  const bool has_own_length =
      counts_iterations || contains(name, "/iterations:") || contains(name, "/min_time:");
  return {.info = {.name = name,
                   .item_unit = "iteration",
                   .main_timer = results::total_timer,
                   .is_real_time_only = results::is_ranked_by_real_time(name)},
          .program = program_traits{
              .is_benchmark = true,
              .can_shorten = !has_own_length,
              .has_own_clock = contains(name, "/real_time") || contains(name, "/manual_time"),
              .has_harness = has_harness}};
}

}  // namespace

benchmark_program::benchmark_program(program call, bool has_harness)
    : call_(std::move(call)), has_harness_(has_harness) {
  // Up to 1.7, a time with a unit makes the program print its usage and succeed. Every version
  // takes a bare number of seconds.
  for (std::string& argument : call_.arguments) {
    if (argument.starts_with(min_time_option) && argument.ends_with('s')) argument.pop_back();
  }
  if (!has_harness) name_ = name_that_keeps_randomisation(call_.arguments.at(0));
}

std::vector<workload> benchmark_program::list(bool ignores_filter) {
  listing_ =
      has_harness_ ? list_with_harness(call_) : list_from_outside(call_, ignores_filter ? "." : "");
  std::vector<workload> all;
  all.reserve(listing_.benchmarks.size());
  for (const benchmark_id& each : listing_.benchmarks)
    all.push_back(describe_benchmark(each.workload, call_.arguments, has_harness_));
  return all;
}

std::string benchmark_program::note() const {
  if (listing_.bad_ending.empty()) return {};
  return "how main ends is not judged, and any benchmarks that it would have run later are "
         "missing: "
         "when its benchmarks are only listed, it " +
         listing_.bad_ending;
}

const benchmark_id& benchmark_program::find(const std::string& workload_name) const {
  for (const benchmark_id& each : listing_.benchmarks) {
    if (each.workload == workload_name) return each;
  }
  throw variant_fault("this variant does not register the benchmark", "", results::status::skipped);
}

program benchmark_program::call_for(const benchmark_id& benchmark, std::optional<double> seconds,
                                    const fs::path& file) const {
  program call = call_;
  if (!file.empty()) call.arguments[0] = file;
  const std::string min_time = fmt::format("{:f}", seconds.value_or(0));
  if (has_harness_) {
    call.environment.insert({{"FLAGRACE_TASK", "run"},
                             {"FLAGRACE_REPORT", report_path},
                             {"FLAGRACE_CALL", std::to_string(benchmark.call)},
                             {"FLAGRACE_FILTER", filter_for(benchmark.name)}});
    if (seconds) call.environment["FLAGRACE_MIN_TIME"] = min_time;
    return call;
  }
  // Of two equal options, the later holds. The blocks of the race are its repetitions.
  append(call.arguments,
         {"--benchmark_filter=" + filter_for(benchmark.name), "--benchmark_repetitions=1",
          fmt::format("--benchmark_out={}", report_path), "--benchmark_out_format=json"});
  if (seconds) {
    std::erase_if(call.arguments, [](const auto& each) {
      return each.starts_with("--benchmark_min_warmup_time=");
    });
    call.arguments.push_back(std::string(min_time_option) + min_time);
  }
  return call;
}

plain_run benchmark_program::run_of(const workload& work, std::optional<double> seconds,
                                    const fs::path& file) const {
  const benchmark_id& benchmark = find(work.info.name);
  if (!work.program.value().can_shorten) seconds.reset();
  const program call = call_for(benchmark, seconds, file);
  const std::string line = quote_words(call.arguments);
  const bool may_end_badly = !listing_.bad_ending.empty();
  return {.call = call,
          .name = name_,
          .description = line,
          .discards_output = true,
          .extra_timeout_seconds = seconds ? 0 : 4 * asked_seconds(benchmark.name, call_.arguments),
          .read = [benchmark, line, may_end_badly](const finished_run& run) -> readings {
            const bool is_excused = may_end_badly && trim(run.report).ends_with("]\n}");
            if (!run.problem.empty() && !is_excused) {
              throw variant_fault(run.problem, line + '\n' + last_words(run.err));
            }
            return {read_benchmark_result(benchmark, run)};
          }};
}

std::unique_ptr<runner> benchmark_program::start(const workload& work,
                                                 const runner_options& options,
                                                 const fs::path& file) const {
  if (!has_harness_) {
    return std::make_unique<short_run_runner>(run_of(work, slice_min_seconds, file), options);
  }
  const benchmark_id& benchmark = find(work.info.name);
  program call = call_for(benchmark, slice_min_seconds, file);
  call.environment["FLAGRACE_TASK"] = "slices";
  return std::make_unique<harness_runner>(call, benchmark, options);
}

bool benchmark_program::check(const workload& work, const runner_options& options) const {
  run_alone(run_of(work, slice_min_seconds, {}), options);
  return false;
}

}  // namespace flagrace::matrix
