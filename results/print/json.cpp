#include <nlohmann/json.hpp>

#include "results/data/encode.hpp"
#include "results/data/names.hpp"
#include "results/print/document/report.hpp"
#include "results/print/printers.hpp"

namespace flagrace::results {
namespace {

using json = nlohmann::ordered_json;

json value_of(double number) { return number; }

json value_of(std::string_view text) { return text.empty() ? json() : json(std::string(text)); }

json value_of(verdict value) { return value_of(name_of(value)); }

json value_of(const spread& values);
json value_of(const ratio& speedup);
json value_of(const frame_times& frames);
json value_of(const layer_share& layer);
json value_of(const method_record& it);
json value_of(const confirmation_record& it);

template <class Value>
json or_null(const std::optional<Value>& value) {
  if (!value) return nullptr;
  if constexpr (std::is_integral_v<Value>) {
    return *value;
  } else {
    return value_of(*value);
  }
}

json count_or_null(std::uint64_t count) { return count > 0 ? json(count) : json(); }

json value_of(const spread& values) {
  return {{"mean", values.mean},
          {"stdev", or_null(values.stdev)},
          {"min", or_null(values.min)},
          {"median", or_null(values.median)},
          {"max", or_null(values.max)}};
}

json value_of(const ratio& speedup) {
  return {{"value", speedup.value}, {"low", or_null(speedup.low)}, {"high", or_null(speedup.high)}};
}

json value_of(const frame_times& frames) {
  return {{"count", frames.real_ns.size()},
          {"budget_ns", or_null(frames.budget_ns)},
          {"p50_ns", frames.p50_ns},
          {"p99_ns", frames.p99_ns},
          {"share_over_budget", or_null(frames.share_over_budget)}};
}

json value_of(const layer_share& layer) { return {{"holds", layer.holds}, {"share", layer.share}}; }

json value_of(const method_record& it) {
  return {{"name", value_of(name_of(it.method))},
          {"reason", it.reason},
          {"pinned", it.is_pinned},
          {"turn_seconds", it.method == race_method::turns ? json(it.turn_seconds) : json()}};
}

json value_of(const confirmation_record& it) {
  return {{"outcome", value_of(name_of(it.outcome))},
          {"variant", it.variant},
          {"baseline", it.baseline},
          {"speedup", value_of(ratio{it.speedup, it.low, it.high})},
          {"runs", it.runs},
          {"method", value_of(name_of(it.method))},
          {"raced_speedup", it.raced_speedup}};
}

json row_of(const summary& results, const row& it) {
  const variant_info& variant = results.variant(it.variant);
  const workload_info& workload = results.workload(it.workload);
  json out;
  out["workload"] = it.workload;
  out["timer"] = it.timer;
  out["variant"] = it.variant;
  out["backend"] = value_of(variant.backend);
  out["compiler"] = value_of(variant.compiler);
  out["flags"] = variant.compiler.empty() ? value_of(variant.flags) : json(variant.flags);
  out["cuda_flags"] = value_of(variant.cuda_flags);
  out["revision"] = value_of(variant.revision);
  out["commit"] = value_of(variant.commit);
  out["precision"] = value_of(variant.precision);
  out["machine"] = value_of(it.machine);
  out["params"] = workload.params;
  out["status"] = value_of(name_of(it.outcome));
  out["reason"] = value_of(it.reason);
  out["checked"] = it.checked;
  out["max_error"] = or_null(it.max_error);
  out["precise_error"] = or_null(it.precise_error);
  out["caveat"] = value_of(it.caveat);
  out["identical_to"] = value_of(it.identical_to);
  out["blocks"] = count_or_null(it.blocks);
  out["samples"] = count_or_null(it.samples);
  out["items"] = count_or_null(it.items);
  out["item_unit"] = value_of(workload.item_unit_of(it.timer));
  out["real_ns"] = or_null(it.real_ns);
  out["cpu_ns"] = or_null(it.cpu_ns);
  out["gpu_ns"] = or_null(it.gpu_ns);
  out["speedup"] = or_null(it.speedup);
  out["verdict"] = or_null(it.verdict);
  out["against_leader"] = or_null(it.against_leader);
  out["drift_correction"] = or_null(it.drift_correction);
  out["device_identical_to"] = value_of(it.device_identical_to);
  out["throttled_samples"] = it.gpu_ns ? json(it.throttled_samples) : json();
  out["per_second"] = it.per_second;
  out["rate"] = or_null(it.rate);
  out["counters"] = it.counters;
  out["share_of_peak"] = or_null(it.share_of_peak);
  out["working_set_bytes"] = or_null(it.memory.working_set_bytes);
  out["dedicated_bytes"] = or_null(it.memory.dedicated_bytes);
  out["shared_bytes"] = or_null(it.memory.shared_bytes);
  out["layer"] = or_null(it.layer);
  out["frames"] = or_null(it.frames);
  out["log"] = value_of(it.log);
  json& findings = out["findings"] = json::object();
  for (const finding& found : it.findings) {
    for (const auto& figure : found.figures) findings[found.subject][figure.first] = figure.second;
  }
  return out;
}

json ranking_of(const ranking& where) {
  return {{"workload", where.workload},
          {"machine", value_of(where.machine)},
          {"timer", where.timer},
          {"metric", value_of(name_of(where.decided_by))},
          {"baseline", value_of(where.baseline)},
          {"replaced_baseline", value_of(where.replaced_baseline)},
          {"paired", where.is_paired},
          {"method", or_null(where.method)},
          {"confirmation", or_null(where.confirmation)},
          {"leaders", where.leaders},
          {"settled", where.is_settled},
          {"seconds_to_settle", or_null(where.seconds_to_settle)},
          {"blocks", count_or_null(where.blocks)},
          {"layer_sum_ns", where.layer_sum_ns}};
}

json crossover_of(const crossover& family) {
  json steps = json::array();
  for (const crossover::step& it : family.steps) {
    steps.push_back({{"batch", it.batch},
                     {"workload", it.workload},
                     {"cpu_variant", it.cpu_variant},
                     {"gpu_variant", it.gpu_variant},
                     {"speedup", value_of(it.speedup)}});
  }
  return {
      {"machine", family.machine}, {"from_batch", or_null(family.from_batch)}, {"steps", steps}};
}

/// By workload. With several machines, those that lead on any of them.
json leaders_of(const summary& results) {
  std::map<std::string, strings> leaders;
  for (const ranking& where : results.rankings) {
    strings& names = leaders[where.workload];
    for (const std::string& name : where.leaders) {
      if (!contains(names, name)) names.push_back(name);
    }
  }
  return leaders;
}

}  // namespace

std::string print_json(const summary& results) {
  json out;
  out["format_version"] = format_version;
  out["context"] = json::parse(encode_run_info(results.context));
  out["context"].erase("format_version");
  out["partial"] = results.is_partial;
  out["conclusion"] = conclusion(results);
  out["leaders"] = leaders_of(results);
  for (const char* list : {"rows", "contests", "crossovers", "builds", "notes"})
    out[list] = json::array();
  for (const row& it : results.rows) out["rows"].push_back(row_of(results, it));
  for (const ranking& it : results.rankings) out["contests"].push_back(ranking_of(it));
  for (const crossover& it : results.crossovers) out["crossovers"].push_back(crossover_of(it));
  for (const build_cost& it : results.builds) {
    out["builds"].push_back({{"variant", it.variant},
                             {"seconds", or_null(it.seconds)},
                             {"code_bytes", or_null(it.code_bytes)},
                             {"compile_lines", it.compile_lines}});
  }
  for (const note_record& it : results.notes) {
    out["notes"].push_back({{"workload", value_of(it.workload)},
                            {"machine", value_of(it.machine)},
                            {"text", it.text}});
  }
  return out.dump(2, ' ', false, json::error_handler_t::replace) + '\n';
}

}  // namespace flagrace::results
