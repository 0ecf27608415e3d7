// One variant's items, each against the frame budget. `cpu` is the host's real time.

#include <fmt/core.h>

#include <cmath>

#include "results/print/csv_text.hpp"
#include "results/print/printers.hpp"
#include "support/error.hpp"

namespace flagrace::results {
namespace {

std::string fixed(double value, int decimals) {
  return std::isfinite(value) ? fmt::format("{:.{}f}", value, decimals) : std::string();
}

const frame_times& only_frames(const summary& results) {
  const frame_times* frames = nullptr;
  strings choices;
  for (const row& it : results.rows) {
    const std::string& timer = results.context.rules.timer;
    if (!it.frames || (!timer.empty() && it.timer != timer)) continue;
    frames = &*it.frames;
    choices.push_back(fmt::format("--workload \"{}\" --variant \"{}\"", it.workload, it.variant));
  }
  if (frames == nullptr) {
    throw input_error("these results hold no frames of that variant and timer",
                      "run with --set frame_budget=250us; frames are taken of the main timer");
  }
  if (choices.size() > 1) {
    throw input_error(
        fmt::format("frames-csv shows one variant on one workload and machine, and {} have frames",
                    choices.size()),
        choices[0]);
  }
  return *frames;
}

std::string summary_lines(std::string_view count_key, std::string_view device,
                          const metric_spread& frames, double budget_ns) {
  std::string out = fmt::format("# {}={}\n", count_key, frames.count);
  const spread times = frames.times.value_or(spread{unmeasured});
  const auto add = [&](std::string_view unit, double factor, int decimals) {
    const auto line = [&](std::string_view statistic, std::optional<double> time_ns) {
      out += fmt::format("# target_{}_{}_{}={}\n", device, unit, statistic,
                         fixed(time_ns.value_or(unmeasured) * factor, decimals));
    };
    line("mean", times.mean);
    line("min", times.min);
    line("max", times.max);
  };
  add("ms", 1e-6, 6);
  add("pct", 100 / budget_ns, 3);
  return out;
}

}  // namespace

std::string print_frames_csv(const summary& results) {
  const frame_times& frames = only_frames(results);
  const double budget_ns = frames.budget_ns.value_or(unmeasured);
  std::string out = summary_lines("frame_count", "cpu", frames.real, budget_ns) +
                    summary_lines("gpu_frame_count", "gpu", frames.gpu, budget_ns) +
                    "frame,frame_interval_us,target_us,target_cpu_pct_of_frame,target_gpu_us,"
                    "target_gpu_pct_of_frame\n";
  for (std::size_t at = 0; at < frames.real_ns.size(); ++at) {
    const double real_ns = frames.real_ns[at];
    const double gpu_ns = at < frames.gpu_ns.size() ? frames.gpu_ns[at] : unmeasured;
    out += csv_line({std::to_string(at), fixed(budget_ns / 1e3, 3), fixed(real_ns / 1e3, 3),
                     fixed(100 * real_ns / budget_ns, 3), fixed(gpu_ns / 1e3, 3),
                     fixed(100 * gpu_ns / budget_ns, 3)});
  }
  return out;
}

}  // namespace flagrace::results
