#include "results/summary/record_index.hpp"

namespace flagrace::results {
namespace {

template <class Value>
Value value_at(const std::map<row_key, Value>& all, const row_key& key) {
  const auto found = all.find(key);
  return found != all.end() ? found->second : Value{};
}

}  // namespace

record_index::record_index(const measurements& data) : data_(data) {
  for (const auto& entry : data.measured) {
    strings& timers = timers_[entry.first.workload][entry.first.machine];
    if (timers.empty() || timers.back() != entry.first.timer) timers.push_back(entry.first.timer);
  }
  for (const check_record& it : data.checks) {
    checks_[{it.workload, {}, it.variant, it.machine}] = &it;
    timers_[it.workload].try_emplace(it.machine);
  }
  for (const build_record& it : data.builds) {
    builds_[{it.module, {}, it.variant, it.machine}] = &it;
    builds_.try_emplace({it.module, {}, it.variant, {}}, &it);
  }
  for (const frames_record& it : data.frames) {
    frames_[{it.workload, it.timer, it.variant, it.machine}].push_back(&it);
  }
}

std::vector<machine_info> record_index::machines_of(const workload_info& workload,
                                                    const std::vector<machine_info>& all) const {
  const auto found = timers_.find(workload.name);
  if (found == timers_.end()) return {all.empty() ? machine_info{} : all[0]};
  std::vector<machine_info> machines = all;
  std::erase_if(machines, [&](const machine_info& it) { return !found->second.contains(it.name); });
  return machines;
}

strings record_index::timers_of(const std::string& workload, const std::string& machine) const {
  const auto found = timers_.find(workload);
  return found != timers_.end() && found->second.contains(machine) ? found->second.at(machine)
                                                                   : strings();
}

const series* record_index::samples(const row_key& key) const {
  const auto found = data_.measured.find(key);
  return found != data_.measured.end() ? &found->second : nullptr;
}

const check_record* record_index::check(row_key key) const {
  key.timer.clear();
  return value_at(checks_, key);
}

const build_record* record_index::build(const std::string& module, const row_key& key) const {
  const build_record* here = value_at(builds_, {module, {}, key.variant, key.machine});
  return here != nullptr ? here : value_at(builds_, {module, {}, key.variant, {}});
}

std::vector<const frames_record*> record_index::frames(const row_key& key) const {
  return value_at(frames_, key);
}

}  // namespace flagrace::results
