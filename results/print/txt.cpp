// The plain log that KF Particle's users know: a block of averages for each variant.

#include <fmt/core.h>

#include "results/data/names.hpp"
#include "results/print/document/numbers.hpp"
#include "results/print/document/report.hpp"
#include "results/print/printers.hpp"

namespace flagrace::results {
namespace {

std::string average(std::string_view clock, const row& it, const std::optional<spread>& times) {
  if (!times) return {};
  return fmt::format("Average {} Time for {}: {} microseconds\n", clock, printable(it.timer),
                     significant(times->mean / 1e3, 6));
}

std::string block_of(const summary& results, const ranking& where, const row& ranked) {
  const std::string about = results.rankings.size() > 1 ? ": " + title_of(results, where) : "";
  std::string out = "# " + printable(ranked.variant + about) + '\n';
  if (ranked.outcome != status::ok) {
    return out +
           fmt::format("Status : {} ({})\n", name_of(ranked.outcome), printable(ranked.reason));
  }
  const std::uint64_t pass_length = results.workload(where.workload).items;
  out += fmt::format("Total number of events : {}\n", pass_length > 0 ? pass_length : ranked.items);
  for (const std::string& timer : where.timers) {
    const row* it = results.find(where, timer, ranked.variant);
    if (it == nullptr) continue;
    out += average("Real", *it, it->real_ns) + average("CP", *it, it->cpu_ns) +
           average("GPU", *it, it->gpu_ns);
  }
  return out;
}

}  // namespace

std::string print_txt(const summary& results) {
  strings blocks;
  for (const ranking& where : results.rankings) {
    for (const row* it : results.rows_of(where)) blocks.push_back(block_of(results, where, *it));
  }
  return join(blocks, "\n");
}

}  // namespace flagrace::results
