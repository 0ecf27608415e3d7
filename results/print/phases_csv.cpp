// The 104 columns of WinMLRunner's performance CSV, then the variant and the metadata.

#include <fmt/core.h>

#include <array>

#include "results/data/names.hpp"
#include "results/print/csv_text.hpp"
#include "results/print/document/report.hpp"
#include "results/print/printers.hpp"
#include "support/error.hpp"

namespace flagrace::results {
namespace {

constexpr double ns_per_ms = 1e6;
constexpr double bytes_per_mb = 1 << 20;
constexpr std::array<const char*, 4> statistics{"average", "standard deviation", "min", "max"};

struct memory_kind {
  const char* name;
  std::optional<spread> memory_spread::*bytes;
};
constexpr std::array<memory_kind, 3> memory_kinds{
    {{"working set", &memory_spread::working_set_bytes},
     {"dedicated", &memory_spread::dedicated_bytes},
     {"shared", &memory_spread::shared_bytes}}};

strings phases() {
  strings all(phase_timers.begin(), phase_timers.end());
  all.emplace_back("evaluate");
  return all;
}

strings header(const text_map& meta) {
  strings names{"model name",
                "device type",
                "input binding",
                "input type",
                "device creation location",
                "iterations",
                "load iterations",
                "session creation iterations"};
  for (const std::string& phase : phases()) {
    for (const char* statistic : statistics)
      names.push_back(fmt::format("{} {} (ms)", statistic, phase));
  }
  for (const memory_kind& kind : memory_kinds) {
    for (const std::string& phase : phases()) {
      for (const char* statistic : statistics) {
        names.push_back(fmt::format("{} {} {} memory (MB)", phase, statistic, kind.name));
      }
    }
  }
  names.emplace_back("variant");
  for (const auto& entry : meta) names.push_back(csv_text(entry.first));
  return names;
}

void add_statistics(strings& fields, const std::optional<spread>& values, double unit) {
  const spread it = values.value_or(spread{unmeasured});
  for (const std::optional<double>& value : {std::optional(it.mean), it.stdev, it.min, it.max}) {
    fields.push_back(csv_number(value.value_or(unmeasured) / unit));
  }
}

strings fields_of(const summary& results, const ranking& where, const std::string& variant) {
  const row absent;
  const auto phase = [&](const std::string& timer) -> const row& {
    const row* found = results.find(where, timer, variant);
    return found != nullptr ? *found : absent;
  };
  const auto iterations = [&](const std::string& timer) {
    return phase(timer).items > 0 ? std::to_string(phase(timer).items) : std::string();
  };
  const bool is_gpu = results.variant(variant).is_gpu() || phase("evaluate").gpu_ns;
  // Inputs are always tensors in host memory. A device is made in one way only, which has no name.
  strings fields{csv_text(title_of(results, where)),
                 is_gpu ? "GPU" : "CPU",
                 "CPU",
                 "Tensor",
                 "",
                 iterations("evaluate"),
                 iterations("load"),
                 iterations("session creation")};
  for (const std::string& timer : phases()) add_statistics(fields, phase(timer).real_ns, ns_per_ms);
  for (const memory_kind& kind : memory_kinds) {
    for (const std::string& timer : phases()) {
      add_statistics(fields, phase(timer).memory.*kind.bytes, bytes_per_mb);
    }
  }
  fields.push_back(csv_text(variant));
  for (const auto& entry : results.context.meta) fields.push_back(csv_text(entry.second));
  return fields;
}

}  // namespace

std::string print_phases_csv(const summary& results) {
  std::string rows;
  for (const ranking& where : results.rankings) {
    if (!results.workload(where.workload).is_model()) continue;
    for (const row* it : results.rows_of(where))
      rows += csv_line(fields_of(results, where, it->variant));
  }
  if (rows.empty()) {
    throw input_error("phases-csv shows model workloads, and these results have none",
                      "--format csv");
  }
  return csv_line(header(results.context.meta)) + rows;
}

}  // namespace flagrace::results
