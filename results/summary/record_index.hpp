#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "results/data/measurements.hpp"

namespace flagrace::results {

/// The records of some measurements, by key. Each look-up gives null if there is no such record.
class record_index {
 public:
  /// `data` must outlive this.
  explicit record_index(const measurements& data);

  const measurements& data() const { return data_; }

  /// Those of `all` on which the workload was checked or timed; if none, the first.
  std::vector<machine_info> machines_of(const workload_info& workload,
                                        const std::vector<machine_info>& all) const;
  /// The timers that have samples, by name.
  strings timers_of(const std::string& workload, const std::string& machine) const;

  const series* samples(const row_key& key) const;
  /// The key's timer is ignored.
  const check_record* check(row_key key) const;
  /// The build on this machine, or else the one that it was handed from another.
  const build_record* build(const std::string& module, const row_key& key) const;
  /// One for each pooled run.
  std::vector<const frames_record*> frames(const row_key& key) const;

 private:
  const measurements& data_;
  std::map<row_key, const check_record*> checks_;
  std::map<row_key, const build_record*> builds_;
  std::map<row_key, std::vector<const frames_record*>> frames_;
  /// By workload, then machine.
  std::map<std::string, std::map<std::string, strings>> timers_;
};

}  // namespace flagrace::results
