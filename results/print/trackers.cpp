// The input of services that follow a benchmark from commit to commit.

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "results/data/names.hpp"
#include "results/print/document/report.hpp"
#include "results/print/printers.hpp"

namespace flagrace::results {
namespace {

/// One raced timer of one `ok` variant, in the metric that decides.
struct tracked_time {
  std::string name;
  spread times_ns;
  std::string remark;
};

std::vector<tracked_time> tracked_times(const summary& results) {
  std::vector<tracked_time> all;
  for (const ranking& where : results.rankings) {
    for (const std::string& timer : where.timers) {
      for (const row* it : results.rows_of(where, timer)) {
        const metric which = it->time(where.decided_by) ? where.decided_by : metric::real;
        const std::optional<spread>& times = it->time(which);
        if (!times || (!it->verdict && timer != where.timer)) continue;
        const std::string part = timer == where.main_timer ? "" : ", " + timer;
        const std::string unit = results.workload(where.workload).item_unit_of(timer);
        all.push_back(
            {fmt::format("{}{}: {}", title_of(results, where), part, it->variant), *times,
             fmt::format("{} time per {}", name_of(which), unit.empty() ? "item" : unit)});
      }
    }
  }
  return all;
}

std::string tracker_text(const nlohmann::ordered_json& content) {
  return content.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + '\n';
}

}  // namespace

std::string print_bencher(const summary& results) {
  auto out = nlohmann::ordered_json::object();
  for (const auto& [name, times, remark] : tracked_times(results)) {
    auto& latency = out[name]["latency"] = {{"value", times.mean}};
    if (!times.stdev) continue;
    latency["lower_value"] = std::max(times.mean - *times.stdev, 0.0);
    latency["upper_value"] = times.mean + *times.stdev;
  }
  return tracker_text(out);
}

std::string print_github_action_benchmark(const summary& results) {
  auto out = nlohmann::ordered_json::array();
  for (const auto& [name, times, remark] : tracked_times(results)) {
    out.push_back({{"name", name}, {"unit", "ns"}, {"value", times.mean}, {"extra", remark}});
    if (times.stdev) out.back()["range"] = fmt::format("\u00b1 {:.3f}", *times.stdev);
  }
  return tracker_text(out);
}

}  // namespace flagrace::results
