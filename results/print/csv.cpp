#include "results/data/names.hpp"
#include "results/print/csv_text.hpp"
#include "results/print/printers.hpp"

namespace flagrace::results {
namespace {

/// Names each column where it fills it, so that the two cannot drift apart.
struct csv_row {
  strings names;
  strings fields;

  void text(const std::string& name, std::string_view value) {
    names.push_back(name);
    fields.push_back(csv_text(value));
  }

  void number(const std::string& name, std::optional<double> value) {
    names.push_back(name);
    fields.push_back(csv_number(value));
  }

  void count(const std::string& name, std::uint64_t value) {
    text(name, value > 0 ? std::to_string(value) : "");
  }

  void times(const std::string& name, const std::optional<spread>& values) {
    const spread it = values.value_or(spread{unmeasured});
    number(name + "_mean", it.mean);
    number(name + "_stdev", it.stdev);
    number(name + "_min", it.min);
    number(name + "_median", it.median);
    number(name + "_max", it.max);
  }
};

csv_row fields_of(const summary& results, const row& it) {
  const variant_info& variant = results.variant(it.variant);
  const workload_info& workload = results.workload(it.workload);
  strings params;
  for (const auto& entry : workload.params) params.push_back(entry.first + '=' + entry.second);
  const auto rate = [&](const std::string& unit) {
    return it.per_second.contains(unit) ? it.per_second.at(unit) : unmeasured;
  };
  const auto mean = [](const auto& values) { return values ? values->mean : unmeasured; };
  const ratio speedup = it.speedup.value_or(ratio{unmeasured});

  csv_row out;
  out.text("workload", it.workload);
  out.text("timer", it.timer);
  out.text("variant", it.variant);
  out.text("backend", variant.backend);
  out.text("compiler", variant.compiler);
  out.text("flags", variant.flags);
  out.text("cuda_flags", variant.cuda_flags);
  out.text("revision", variant.revision);
  out.text("machine", it.machine);
  out.text("params", join(params, " "));
  out.text("status", name_of(it.outcome));
  out.text("reason", it.reason);
  out.text("checked", it.checked ? "true" : "false");
  out.number("max_error", it.max_error);
  out.text("identical_to", it.identical_to);
  out.count("blocks", it.blocks);
  out.count("samples", it.samples);
  out.count("items", it.items);
  out.text("item_unit", workload.item_unit_of(it.timer));
  out.times("real_ns", it.real_ns);
  out.times("cpu_ns", it.cpu_ns);
  out.times("gpu_ns", it.gpu_ns);
  out.number("speedup", speedup.value);
  out.number("speedup_low", speedup.low);
  out.number("speedup_high", speedup.high);
  out.text("verdict", it.verdict ? name_of(*it.verdict) : "");
  out.text("leader", !it.against_leader ? "" : it.is_leader ? "true" : "false");
  out.number("drift_correction", it.drift_correction);
  out.text("throttled_samples", it.gpu_ns ? std::to_string(it.throttled_samples) : "");
  out.number("items_per_second", rate(workload.item_unit));
  out.number("pairs_per_second", rate("pair"));
  out.number("flop_per_second", rate("flop"));
  out.number("share_of_peak", it.share_of_peak);
  out.number("frame_p50_ns", it.frames ? it.frames->p50_ns : unmeasured);
  out.number("frame_p99_ns", it.frames ? it.frames->p99_ns : unmeasured);
  out.number("frame_share_over_budget", it.frames ? it.frames->share_over_budget : std::nullopt);
  out.text("layer_holds", it.layer ? it.layer->holds : "");
  out.number("layer_share", it.layer ? it.layer->share : unmeasured);
  out.number("working_set_bytes_mean", mean(it.memory.working_set_bytes));
  out.number("dedicated_bytes_mean", mean(it.memory.dedicated_bytes));
  out.number("shared_bytes_mean", mean(it.memory.shared_bytes));
  out.text("precision", variant.precision);
  out.number("precise_error", it.precise_error);
  out.text("caveat", it.caveat);
  return out;
}

}  // namespace

std::string print_csv(const summary& results) {
  std::string out = csv_line(fields_of(results, {}).names);
  for (const row& it : results.rows) out += csv_line(fields_of(results, it).fields);
  return out;
}

}  // namespace flagrace::results
