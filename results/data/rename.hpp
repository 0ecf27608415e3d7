#pragma once

#include <map>
#include <string>
#include <utility>

#include "results/data/measurements.hpp"

namespace flagrace::results {

/// Gives the variant or the machine of every record the name that `rename` gives for its present
/// one. `data.info` is left to the caller.
template <class Rename>
void rename_all(measurements& data, std::string row_key::*part, const Rename& rename) {
  const auto rename_in = [&](auto& records) {
    for (auto& entry : records) {
      std::string& name = part == &row_key::variant ? entry.variant : entry.machine;
      name = rename(name);
    }
  };
  rename_in(data.builds);
  rename_in(data.checks);
  rename_in(data.frames);
  rename_in(data.confirmations);
  if (part == &row_key::variant) {
    for (profile& entry : data.profiles) entry.variant = rename(entry.variant);
    for (confirmation_record& entry : data.confirmations) entry.baseline = rename(entry.baseline);
  } else {
    for (note_record& entry : data.notes) entry.machine = rename(entry.machine);
    for (method_record& entry : data.methods) entry.machine = rename(entry.machine);
  }
  std::map<row_key, series> renamed;
  for (auto& entry : data.measured) {
    row_key key = entry.first;
    key.*part = rename(key.*part);
    renamed[key] = std::move(entry.second);
  }
  data.measured = std::move(renamed);
}

}  // namespace flagrace::results
