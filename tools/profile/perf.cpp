#include "tools/profile/perf.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>

#include "matrix/build/failures.hpp"
#include "matrix/subjects/runner/timed_program.hpp"
#include "support/error.hpp"
#include "support/system/machine.hpp"
#include "support/system/process.hpp"
#include "support/system/signals.hpp"
#include "support/words.hpp"

namespace flagrace::tools {
namespace {

constexpr int samples_per_second = 997;

/// User space only, which the default perf_event_paranoid allows. Nothing is copied to ~/.debug.
strings record_command(const fs::path& data) {
  return {"perf",
          "record",
          "--no-buildid-cache",
          "-e",
          "cycles:u",
          "-F",
          std::to_string(samples_per_second),
          "-o",
          data};
}

/// Puts `perf` before a program, so that it records only while the program says so.
strings gated(const strings& perf, const scratch_folder& fifos) {
  for (const char* name : {"control", "ack"}) ::mkfifo((fifos / name).c_str(), 0600);
  strings launcher = {"env", "FLAGRACE_PERF_FIFOS=" + fifos.path().string()};
  append(launcher, perf);
  append(launcher,
         {"--delay=-1", fmt::format("--control=fifo:{0}/control,{0}/ack", fifos.path().string())});
  return launcher;
}

/// A program of fixed length is run several times if it is too short. Returns how long perf will
/// have to record.
double repeat_to_fill(matrix::plain_run& what, const matrix::runner_options& workers,
                      double seconds) {
  const double start = now_seconds();
  const double timed = 1e-9 * matrix::run_alone(what, workers).at(0).cpu_ns.value_or(0);
  // One that mostly waits must not take all day.
  const double affordable = std::max(5 * seconds, 10.0) / (now_seconds() - start);
  const int runs = static_cast<int>(std::max(std::min(seconds / timed + 0.5, affordable), 1.0));
  what.call.arguments.insert(
      what.call.arguments.begin(),
      {"/bin/sh", "-ec", R"(n=$0; while [ $((n -= 1)) -ge 0 ]; do "$@"; done)",
       std::to_string(runs)});
  what.extra_timeout_seconds += runs * workers.timeout_seconds;
  return runs * timed;
}

/// Runs a variant for about `seconds` under a perf command that lacks only its program.
void run_under(const strings& perf, matrix::subject& raced, const matrix::workload& work,
               const matrix::variant& which, matrix::runner_options workers, double seconds) {
  const scratch_folder fifos;
  strings launcher = !work.program || work.program->has_harness ? gated(perf, fifos) : perf;
  if (work.program) {
    if (!work.program->pin.value_or(false)) workers.cpu.reset();
    matrix::plain_run what = raced.plain_run_of(work, which, 0, seconds);
    if (!work.program->is_benchmark || (work.program->has_harness && !work.program->can_shorten)) {
      // A long one is not cut short, but sampled less often.
      const double excess = repeat_to_fill(what, workers, seconds) / seconds;
      const auto rate = std::ranges::find(launcher, "-F");
      if (rate != launcher.end() && excess > 1.5)
        rate[1] = std::to_string(static_cast<int>(samples_per_second / excess) + 1);
    }
    launcher.emplace_back("--");
    what.extra_timeout_seconds += 3 * seconds;
    workers.launcher = launcher;
    matrix::run_alone(what, workers);
    return;
  }
  launcher.emplace_back("--");
  workers.launcher = launcher;
  const auto started = raced.start(work, which, workers);
  // Slices grow far longer than the race's, so that switching perf on and off does not show.
  constexpr double slice_seconds = 0.05;
  constexpr std::uint64_t most_items = 1'000'000'000;
  // Only what is recorded counts: not set-up, nor waiting for the CPU. Within reason.
  const double give_up_at = now_seconds() + 10 + 10 * seconds;
  for (matrix::slice range{.items = work.granule}; seconds > 0 && now_seconds() < give_up_at;) {
    const double start = now_seconds();
    const matrix::readings taken = started->time(range);
    double recorded = now_seconds() - start;
    for (const results::sample_record& each : taken) {
      if (!each.timer.empty() || !each.real_ns) continue;
      recorded = std::min(recorded, 1e-9 * (*each.real_ns - each.preempted_ns.value_or(0)));
    }
    seconds -= recorded;
    range.first_item += range.items;
    const bool is_short = recorded < slice_seconds && now_seconds() - start < 1;
    if (is_short && range.items < most_items) range.items *= 4;
  }
  started->finish();
}

/// `ADDRESS SYMBOL+0xOFFSET (BINARY)`
stack_frame parse_frame(std::string_view line) {
  line = trim(line);
  line.remove_prefix(std::min(line.find(' '), line.size() - 1) + 1);
  const std::size_t open = std::min(line.find(" ("), line.size());
  const std::string_view binary = line.substr(std::min(open + 2, line.size()));
  stack_frame frame{std::string(binary.substr(0, binary.size() - 1)),
                    std::string(line.substr(0, open))};
  if (const std::size_t plus = frame.symbol.rfind("+0x"); plus != std::string::npos) {
    frame.offset = std::strtoull(frame.symbol.c_str() + plus + 3, nullptr, 16);
    frame.symbol.resize(plus);
  }
  return frame;
}

}  // namespace

void require_perf(bool is_gated) {
  const std::string install = "install linux-perf (on Ubuntu: linux-tools-generic)";
  if (!find_program("perf")) throw error("profiling needs perf, which is not installed", install);
  const scratch_folder scratch;
  program trial{.arguments = record_command(scratch / "perf.data"), .timeout_seconds = 60};
  append(trial.arguments, {"--no-buildid", "--", "true"});
  const program_result result = run_program(trial);
  if (result.is_success()) {
    trial.arguments = gated(record_command(scratch / "perf.data"), scratch);
    append(trial.arguments, {"--no-buildid", "--", "true"});
    if (!is_gated || run_program(trial).is_success()) return;
    throw error("this perf cannot be switched on for the timed loop alone: it lacks --control=fifo",
                "install perf 5.10 or later");
  }
  const std::string paranoid = system_value("/proc/sys/kernel/perf_event_paranoid");
  if (contains(result.err, "perf_event_paranoid") || contains(lower(result.err), "permi")) {
    throw error(fmt::format("perf may not record here (perf_event_paranoid is {})", paranoid),
                "sudo sysctl kernel.perf_event_paranoid=2; in a container, also --cap-add PERFMON");
  }
  throw error("perf cannot record: " + matrix::explain_build_failure(result.err), install);
}

void record_profile(matrix::subject& raced, const matrix::workload& work,
                    const matrix::variant& which, const recording_options& options,
                    const fs::path& data) {
  strings perf = record_command(fs::absolute(data));
  // The default of 8 KiB of stack is less than one frame of an unrolled kernel.
  perf.push_back("--call-graph=" +
                 (options.call_graph == "dwarf" ? "dwarf,16384" : options.call_graph));
  fs::remove(data);
  run_under(perf, raced, work, which, options.workers, options.seconds);
}

std::map<std::string, double> parse_counts(std::string_view csv) {
  std::map<std::string, double> counts;
  for (const std::string& line : split(csv, "\n")) {
    // The count, an empty unit, then `cycles:u` or, for one kind of core, `cpu_core/cycles/u`.
    const strings fields = split(line, ";");
    const auto count = fields.size() > 1 ? parse_number(fields[0]) : std::nullopt;
    if (!count) continue;
    const strings parts = split(fields[1], "/:");
    counts[parts.at(contains(fields[1], "/") ? 1 : 0)] += *count;
  }
  return counts;
}

std::map<std::string, double> count_events(matrix::subject& raced, const matrix::workload& work,
                                           const matrix::variant& which,
                                           const recording_options& options) {
  const scratch_folder scratch;
  run_under(
      {"perf", "stat", "--no-big-num", "-x;", "-o", scratch / "counts", "-e",
       "cycles:u,instructions:u,branches:u,branch-misses:u,cache-references:u,cache-misses:u"},
      raced, work, which, options.workers, options.seconds / 4);
  return parse_counts(read_start(scratch / "counts", 1 << 16));
}

recorded_stacks parse_stacks(std::string_view script) {
  recorded_stacks recorded;
  for (std::size_t start = 0, end = 0; start < script.size(); start = end + 1) {
    end = std::min(script.find('\n', start), script.size());
    const std::string_view line = script.substr(start, end - start);
    if (trim(line).empty()) continue;
    if (line[0] != '\t') {
      recorded.event = trim(line).substr(0, trim(line).rfind(':'));
      recorded.stacks.emplace_back();
    } else if (!recorded.stacks.empty()) {
      recorded.stacks.back().push_back(parse_frame(line));
    }
  }
  return recorded;
}

recorded_stacks read_stacks(const fs::path& data) {
  // perf would resolve inlined frames too, but starts over for each sample, and takes minutes.
  const program_result script = run_program({{"perf", "script", "-i", data, "--no-inline",
                                              "--no-demangle", "-F", "event,ip,sym,symoff,dso"},
                                             {},
                                             {{"DEBUGINFOD_URLS", ""}}});
  if (!script.is_success() && !contains(script.err, "no samples")) {
    throw matrix::variant_fault("perf script " + script.problem, script.err);
  }
  return parse_stacks(script.out);
}

}  // namespace flagrace::tools
