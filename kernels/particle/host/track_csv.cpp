#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "kernels/particle/host/gzip.hpp"
#include "kernels/particle/host/inputs.hpp"
#include "support/csv.hpp"
#include "support/error.hpp"

namespace flagrace::particle {
namespace {

/// The column of each field. The mass has none.
strings field_names() {
  strings names = {"x", "y", "z", "px", "py", "pz", "q", ""};
  for (int i = 0; i < 21; ++i) names.push_back(fmt::format("c{}", i));
  names.insert(names.end(), {"pv_x", "pv_y", "pv_z"});
  return names;
}

strings required_columns() {
  strings names = field_names();
  std::erase(names, "");
  names.insert(names.begin(), {"event", "pdg"});
  return names;
}

class track_table {
 public:
  track_table(std::string text, const fs::path& path)
      : table_(std::move(text), path.string(), required_columns()),
        event_(table_.column("event")),
        pdg_(table_.column("pdg")),
        mother_(table_.find("mc_mother")) {
    for (const std::string& name : field_names()) {
      fields_.push_back(name.empty() ? 0 : table_.column(name));
    }
  }

  bool next() { return table_.next(); }
  double share_read() const { return table_.share_read(); }
  std::string place() const { return table_.place(); }
  std::int64_t event() const { return whole(event_, 0x1p53); }

  track read() const {
    track row;
    for (int f = 0; f < field::count; ++f) {
      if (f != field::mass) row.fields[f] = bounded(column_of(f));
    }
    whole(column_of(field::charge), 200);
    for (const int variance : {0, 2, 5, 9, 14, 20}) {
      if (row.fields[field::covariance + variance] >= 0) continue;
      table_.refuse(column_of(field::covariance + variance), "is a negative variance",
                    "c0 to c20 are the lower triangle of the covariance, row by row");
    }
    if (row.fields[field::momentum] == 0 && row.fields[field::momentum + 1] == 0) {
      throw input_error(place() + ": the track has no transverse momentum", "remove the row");
    }
    row.pdg = static_cast<std::int32_t>(whole(pdg_, 2e9));
    if (mother_ && !table_.text(*mother_).empty()) row.mother.id = whole(*mother_, 0x1p53);
    return row;
  }

 private:
  std::size_t column_of(int f) const { return fields_[static_cast<std::size_t>(f)]; }

  /// Small enough that the fit's products cannot overflow a float.
  float bounded(std::size_t column) const {
    const double value = table_.number(column);
    if (!(std::abs(value) <= 1e6)) {
      table_.refuse(column, "is not a number between -1e6 and 1e6",
                    "give lengths in cm and momenta in GeV, or remove the row");
    }
    return static_cast<float>(value);
  }

  std::int64_t whole(std::size_t column, double most) const {
    const double value = table_.number(column);
    if (!(std::abs(value) <= most) || value != std::floor(value)) {
      table_.refuse(column, fmt::format("is not a whole number up to {:.0f}", most),
                    "correct the value, or remove the row");
    }
    return static_cast<std::int64_t>(value);
  }

  csv_reader table_;
  std::size_t event_;
  std::size_t pdg_;
  std::optional<std::size_t> mother_;
  std::vector<std::size_t> fields_;
};

struct numbered_event {
  std::int64_t number;
  std::vector<track> tracks;
};

/// In the order of their first rows. The rows of an event need not be adjacent.
std::vector<numbered_event> read_events(const fs::path& path, const input_options& options) {
  // Unpacking counts as the first half of the work.
  const auto report = [&](double halves) {
    if (options.report) options.report(halves / 2);
  };
  track_table table(gzip_reader(path, report).rest(std::size_t{1} << 31), path);
  std::vector<numbered_event> events;
  std::unordered_map<std::int64_t, std::size_t> index_of;
  while (table.next()) {
    report(1 + table.share_read());
    const std::int64_t number = table.event();
    if (!index_of.contains(number)) {
      if (events.size() == options.events) continue;
      index_of[number] = events.size();
      events.push_back({number, {}});
    }
    std::vector<track>& tracks = events[index_of[number]].tracks;
    tracks.push_back(table.read());
    const float* vertex = tracks.back().fields + field::vertex;
    if (!std::equal(vertex, vertex + 3, tracks.front().fields + field::vertex)) {
      throw input_error(
          fmt::format("{}: event {} had another primary vertex before", table.place(), number),
          "give every event its own number and one vertex");
    }
  }
  return events;
}

}  // namespace

bool starts_like_track_csv(const std::string& start) {
  // Not all of them, so that a file with a column missing is told which.
  return csv_reader::count_columns(start, required_columns()) >= 5;
}

sample read_track_csv(const fs::path& path, const input_options& options) {
  const std::vector<numbered_event> rows = read_events(path, options);
  std::uint64_t tracks = 0;
  bool has_mothers = false;
  for (const numbered_event& event : rows) {
    tracks += event.tracks.size();
    for (const track& each : event.tracks) has_mothers = has_mothers || each.mother.id > 0;
  }
  sample events(options.search, has_mothers ? truth_level::shared_mothers : truth_level::none,
                path.string());
  events.reserve(tracks);
  for (const numbered_event& event : rows) events.add_event(event.number, event.tracks);
  events.finish();
  return events;
}

}  // namespace flagrace::particle
