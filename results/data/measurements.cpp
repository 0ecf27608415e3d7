#include "results/data/measurements.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "results/data/rename.hpp"

namespace flagrace::results {
namespace {

row_key key_of(const build_record& it) { return {it.module, {}, it.variant, it.machine}; }
row_key key_of(const check_record& it) { return {it.workload, {}, it.variant, it.machine}; }
row_key key_of(const frames_record& it) { return {it.workload, it.timer, it.variant, it.machine}; }
row_key key_of(const note_record& it) { return {it.workload, it.text, {}, it.machine}; }
row_key key_of(const method_record& it) { return {it.workload, {}, {}, it.machine}; }
row_key key_of(const confirmation_record& it) { return {it.workload, {}, {}, it.machine}; }

/// Leaves one record for each key, where the first stood. `replaces(later, earlier)` says which.
template <class Record, class Rule>
void keep_one_each(std::vector<Record>& records, const Rule& replaces) {
  std::map<row_key, std::size_t> places;
  std::vector<Record> kept;
  for (Record& entry : records) {
    const std::size_t place = places.emplace(key_of(entry), kept.size()).first->second;
    if (place == kept.size()) {
      kept.push_back(std::move(entry));
    } else if (replaces(entry, kept[place])) {
      kept[place] = std::move(entry);
    }
  }
  records = std::move(kept);
}

template <class Record>
void keep_last(std::vector<Record>& records) {
  keep_one_each(records, [](const Record&, const Record&) { return true; });
}

/// Between runs, a fault outweighs a success, and a success outweighs a skip.
template <class Record>
void keep_gravest(std::vector<Record>& records) {
  const auto weight = [](status it) {
    return it == status::skipped ? 0 : it == status::ok ? 1 : 2;
  };
  keep_one_each(records, [&](const Record& later, const Record& earlier) {
    return weight(later.outcome) > weight(earlier.outcome);
  });
}

void keep_plainest(std::vector<method_record>& records) {
  keep_one_each(records, [](const method_record& later, const method_record& earlier) {
    return std::pair(later.method, later.replaces) > std::pair(earlier.method, earlier.replaces);
  });
}

/// A contradiction explains why the method changed, so no other shard's agreement hides it.
void keep_most_telling(std::vector<confirmation_record>& records) {
  keep_one_each(records, [](const confirmation_record&, const confirmation_record& earlier) {
    return earlier.outcome != agreement::contradicted;
  });
}

template <class Value>
void append(std::vector<Value>& to, std::vector<Value>& from) {
  to.insert(to.end(), std::make_move_iterator(from.begin()), std::make_move_iterator(from.end()));
  from = {};
}

template <class Info>
void add_new_names(std::vector<Info>& to, const std::vector<Info>& from) {
  std::set<std::string> known;
  for (const Info& entry : to) known.insert(entry.name);
  for (const Info& entry : from) {
    if (known.insert(entry.name).second) to.push_back(entry);
  }
}

/// Host names repeat, as `localhost` does. One with another CPU is another machine.
void keep_machines_apart(const run_info& known, measurements& part) {
  for (machine_info& machine : part.info.machines) {
    for (const machine_info& other : known.machines) {
      if (other.name != machine.name || other.cpu == machine.cpu) continue;
      if (other.cpu.empty() || machine.cpu.empty()) continue;
      const std::string name = fmt::format("{} ({})", machine.name, machine.cpu);
      rename_all(part, &row_key::machine,
                 [&](const std::string& old) { return old == machine.name ? name : old; });
      machine.name = name;
    }
  }
}

void note_differences(measurements& whole, const run_info& part) {
  const auto compare = [&](const text_map& ours, const text_map& theirs) {
    for (const auto& entry : theirs) {
      const auto found = ours.find(entry.first);
      if (found == ours.end() || found->second == entry.second) continue;
      whole.notes.push_back({.text = fmt::format("The pooled runs differ in {}.", entry.first)});
    }
  };
  compare(whole.info.fingerprints, part.fingerprints);
  compare(whole.info.compilers, part.compilers);
  compare(whole.info.libraries, part.libraries);
}

/// A run that is named twice would pass for twice the evidence.
bool is_already_in(const measurements& whole, const measurements& part) {
  if (part.blocks.empty() || part.blocks[0].time == 0) return false;
  const auto same = [](const block_info& a, const block_info& b) {
    return a.time == b.time && a.seconds == b.seconds;
  };
  return std::search(whole.blocks.begin(), whole.blocks.end(), part.blocks.begin(),
                     part.blocks.end(), same) != whole.blocks.end();
}

void add_samples(measurements& whole, measurements& part) {
  const auto first_block = static_cast<std::uint32_t>(whole.blocks.size());
  for (auto& entry : part.measured) {
    series& to = whole.measured[entry.first];
    std::int32_t first_worker = 0;
    for (const timing& sample : to.paired) first_worker = std::max(first_worker, sample.worker + 1);
    for (timing& sample : entry.second.paired) {
      sample.block += first_block;
      if (sample.worker >= 0) sample.worker += first_worker;
    }
    append(to.paired, entry.second.paired);
    append(to.unpaired, entry.second.unpaired);
    append(to.reported, entry.second.reported);
    append(to.memory, entry.second.memory);
    for (auto& [name, values] : entry.second.counters) append(to.counters[name], values);
  }
  append(whole.blocks, part.blocks);
}

}  // namespace

measurements pool(std::vector<measurements> parts) {
  if (parts.empty()) return {};
  for (measurements& part : parts) {
    keep_last(part.builds);
    keep_last(part.checks);
  }
  measurements whole = std::move(parts[0]);
  for (std::size_t at = 1; at < parts.size(); ++at) {
    measurements& part = parts[at];
    if (is_already_in(whole, part)) {
      whole.notes.push_back({.text = "A run was named more than once, and counts once."});
      continue;
    }
    keep_machines_apart(whole.info, part);
    note_differences(whole, part.info);
    add_new_names(whole.info.machines, part.info.machines);
    add_new_names(whole.info.variants, part.info.variants);
    add_new_names(whole.info.workloads, part.info.workloads);
    whole.info.compilers.merge(part.info.compilers);
    whole.info.libraries.merge(part.info.libraries);
    whole.info.rules.layouts = std::max(whole.info.rules.layouts, part.info.rules.layouts);
    add_samples(whole, part);
    append(whole.builds, part.builds);
    append(whole.checks, part.checks);
    append(whole.frames, part.frames);
    append(whole.notes, part.notes);
    append(whole.methods, part.methods);
    append(whole.confirmations, part.confirmations);
    append(whole.profiles, part.profiles);
    whole.sources += part.sources;
    whole.is_partial = whole.is_partial || part.is_partial;
    whole.is_imported = whole.is_imported || part.is_imported;
  }
  keep_gravest(whole.builds);
  keep_gravest(whole.checks);
  keep_last(whole.notes);
  // Each run has dropped its own superseded blocks, and stands by the rest.
  keep_last(whole.methods);
  keep_most_telling(whole.confirmations);
  return whole;
}

timing timing_of(const sample_record& sample) {
  const auto per_item = [&](const std::optional<double>& total) {
    return total && sample.items > 0 ? *total / static_cast<double>(sample.items) : unmeasured;
  };
  return {.real_ns = per_item(sample.real_ns),
          .cpu_ns = per_item(sample.cpu_ns),
          .gpu_ns = per_item(sample.gpu_ns),
          .items = sample.items,
          .round = sample.round,
          .layout = sample.layout,
          .is_throttled = sample.is_throttled,
          .preempted_share =
              static_cast<float>(sample.preempted_ns && sample.real_ns > sample.preempted_ns
                                     ? *sample.preempted_ns / *sample.real_ns
                                     : 0)};
}

measurements_builder::measurements_builder(run_info info) { data_.info = std::move(info); }

void measurements_builder::add(const record& entry) {
  if (const auto* sample = std::get_if<sample_record>(&entry)) {
    if (sample->purpose != pass::alone) open_blocks_[sample->block].push_back(*sample);
  } else if (const auto* end = std::get_if<block_end_record>(&entry)) {
    end_block(*end);
  } else if (const auto* build = std::get_if<build_record>(&entry)) {
    data_.builds.push_back(*build);
  } else if (const auto* check = std::get_if<check_record>(&entry)) {
    data_.checks.push_back(*check);
  } else if (const auto* frames = std::get_if<frames_record>(&entry)) {
    data_.frames.push_back(*frames);
  } else if (const auto* note = std::get_if<note_record>(&entry)) {
    data_.notes.push_back(*note);
  } else if (const auto* method = std::get_if<method_record>(&entry)) {
    data_.methods.push_back(*method);
  } else if (const auto* confirmation = std::get_if<confirmation_record>(&entry)) {
    data_.confirmations.push_back(*confirmation);
  }
}

void measurements_builder::end_block(const block_end_record& end) {
  const auto open = open_blocks_.find(end.block);
  if (open == open_blocks_.end()) return;
  std::vector<sample_record>& samples = open->second;
  const auto by_round = [](const auto& a, const auto& b) { return a.round < b.round; };
  if (!std::is_sorted(samples.begin(), samples.end(), by_round)) {
    std::stable_sort(samples.begin(), samples.end(), by_round);
  }
  for (sample_record& sample : samples) {
    timing times = timing_of(sample);
    times.block = static_cast<std::uint32_t>(data_.blocks.size());
    if (sample.worker) {
      const auto found = workers_.emplace(*sample.worker, worker_count_);
      worker_count_ += found.second ? 1 : 0;
      times.worker = found.first->second;
    }
    series& to = data_.measured[{std::move(sample.workload), std::move(sample.timer),
                                 std::move(sample.variant), std::move(sample.machine)}];
    (sample.purpose == pass::race ? to.paired : to.unpaired).push_back(times);
    const memory_use& memory = sample.memory;
    if (memory.working_set_bytes || memory.dedicated_bytes || memory.shared_bytes) {
      to.memory.push_back(memory);
    }
    for (const auto& [name, value] : sample.counters) to.counters[name].push_back(value);
  }
  data_.blocks.push_back({end.seconds, end.time, end.method});
  open_blocks_.erase(open);
}

void measurements_builder::drop_superseded_blocks() {
  for (const method_record& holding : data_.methods) {
    if (!holding.replaces) continue;
    for (auto entry = data_.measured.lower_bound({holding.workload});
         entry != data_.measured.end() && entry->first.workload == holding.workload;) {
      series& samples = entry->second;
      const std::size_t dropped = std::erase_if(samples.paired, [&](const timing& sample) {
        return entry->first.machine == holding.machine &&
               data_.blocks[sample.block].method == holding.replaces;
      });
      const bool is_emptied = dropped > 0 && samples.paired.empty() && samples.unpaired.empty();
      entry = is_emptied ? data_.measured.erase(entry) : std::next(entry);
    }
  }
}

void measurements_builder::next_file() {
  open_blocks_.clear();
  workers_.clear();
}

void measurements_builder::end_shard() {
  keep_last(data_.checks);
  append(earlier_checks_, data_.checks);
}

measurements measurements_builder::finish() && {
  end_shard();
  data_.checks = std::move(earlier_checks_);
  keep_gravest(data_.checks);
  keep_last(data_.builds);
  keep_last(data_.frames);
  keep_last(data_.notes);
  drop_superseded_blocks();
  keep_plainest(data_.methods);
  keep_most_telling(data_.confirmations);
  return std::move(data_);
}

}  // namespace flagrace::results
