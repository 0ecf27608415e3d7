// Our own `json` tables. They hold summaries and no samples, so the pairing is lost.

#include <fmt/core.h>

#include <utility>

#include <nlohmann/json.hpp>

#include "results/data/decode.hpp"
#include "results/data/names.hpp"
#include "results/import/importers.hpp"

namespace flagrace::results {
namespace {

std::optional<spread> spread_in(const json& times) {
  const auto time = [&](const char* name) { return as_time(number_in(times, name), 1); };
  const std::optional<double> mean = time("mean");
  if (!mean) return std::nullopt;
  return spread{*mean, time("stdev"), time("min"), time("median"), time("max")};
}

text_map texts_in(const json& object) {
  text_map texts;
  for (const auto& entry : object.items()) texts[entry.key()] = as_text(entry.value());
  return texts;
}

/// The context is run.json without its version. Of several tables in a file, the first gives it.
void read_context(const json& root, imported_file& into) {
  json context = member(root, "context");
  if (!context.is_object() || context.empty() || !into.data.info.workloads.empty()) return;
  context["format_version"] = member(root, "format_version");
  run_info& info = into.data.info = decode_run_info(context.dump(), into.path());
  for (const workload_info& it : std::exchange(info.workloads, {})) into.add_workload(it);
  for (const variant_info& it : std::exchange(info.variants, {})) into.add_variant(it);
}

void read_row(const json& row, std::size_t number, imported_file& into) {
  const std::string workload = text_in(row, "workload");
  const std::string timer = text_in(row, "timer");
  const std::string variant = text_in(row, "variant");
  const std::optional<status> outcome = status_named(text_in(row, "status"));
  if (workload.empty() || timer.empty() || variant.empty() || !outcome) {
    into.refuse(fmt::format("row {} lacks a workload, timer, variant or status", number),
                "write the table again with `flagrace collate RUN --format json`");
  }
  into.set_machine({.name = text_in(row, "machine")});
  // A workload's first row is one of its deciding timer.
  into.add_workload({.name = workload,
                     .params = texts_in(items_in(row, "params")),
                     .item_unit = text_in(row, "item_unit"),
                     .main_timer = timer});
  into.add_variant({.name = variant,
                    .backend = text_in(row, "backend"),
                    .compiler = text_in(row, "compiler"),
                    .flags = text_in(row, "flags"),
                    .cuda_flags = text_in(row, "cuda_flags"),
                    .revision = text_in(row, "revision"),
                    .precision = text_in(row, "precision")});
  into.data.checks.push_back({.workload = workload,
                              .variant = variant,
                              .machine = text_in(row, "machine"),
                              .outcome = *outcome,
                              .reason = text_in(row, "reason"),
                              .checked = flag_in(row, "checked"),
                              .max_error = number_in(row, "max_error"),
                              .precise_error = number_in(row, "precise_error"),
                              .caveat = text_in(row, "caveat")});
  std::string& baseline = into.data.info.rules.baseline;
  if (baseline.empty() && text_in(row, "verdict") == "baseline") baseline = variant;

  // The samples of one block are not independent, so blocks are what counts.
  const std::uint64_t blocks = as_count(number_in(row, "blocks"));
  const std::uint64_t samples = as_count(number_in(row, "samples"));
  const aggregates given{.count = blocks > 0 ? blocks : samples,
                         .real_ns = spread_in(member(row, "real_ns")),
                         .cpu_ns = spread_in(member(row, "cpu_ns")),
                         .gpu_ns = spread_in(member(row, "gpu_ns")),
                         .blocks = blocks,
                         .samples = samples,
                         .items = as_count(number_in(row, "items"))};
  if (!given.real_ns && !given.cpu_ns && !given.gpu_ns) return;
  series& measured = into.samples(workload, timer, variant);
  measured.reported.push_back(given);
  for (const auto& counter : items_in(row, "counters").items()) {
    if (const auto value = as_number(counter.value()))
      measured.counters[counter.key()].push_back(*value);
  }
}

}  // namespace

bool import_flagrace_json(const json& root, imported_file& into) {
  if (member(root, "format_version").is_null()) return false;
  into.check_version(member(root, "format_version"), format_version, "flagrace");
  if (!member(root, "rows").is_array()) return false;
  read_context(root, into);
  into.data.is_partial = flag_in(root, "partial");
  std::size_t number = 0;
  for (const json& row : items_in(root, "rows")) read_row(row, ++number, into);
  return true;
}

}  // namespace flagrace::results
