// Notes and logs that hold blocks like this one, among any other lines:
//
//   # Vc
//   -O2
//   Total number of events : 38951
//   Average Real Time for FindParticles: 161.58 microseconds
//   Average CP Time for FindParticles: 159.43 microseconds

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <tuple>

#include "results/data/names.hpp"
#include "results/import/importers.hpp"
#include "support/instruction_sets.hpp"

namespace flagrace::results {
namespace {

struct reading {
  std::string timer;
  double timing::*clock = nullptr;
  double time_ns = 0;
};

/// One sample of each timer, under the heading and the flags line that were in force.
struct block {
  std::string heading;
  std::string flags;
  std::vector<std::pair<std::string, timing>> samples;
  status outcome = status::ok;
  std::string reason;
};

std::pair<std::string, std::string> split_heading(const std::string& heading) {
  const std::size_t at = heading.find(": ");
  return {heading.substr(0, at), heading.substr(at + 2)};
}

std::string single_spaced(std::string_view text) { return join(split(text, " \t"), " "); }

bool has_word(std::string_view text) {
  return std::ranges::any_of(text, [](unsigned char it) { return it > 127 || std::isalnum(it); });
}

/// `-O2 -msse4.2`, but not a rule of dashes or an entry of a list.
bool is_flags_line(std::string_view line) {
  const std::size_t dashes = line.find_first_not_of('-');
  return (dashes == 1 || dashes == 2) &&
         std::isalpha(static_cast<unsigned char>(line[dashes])) != 0;
}

/// No compiler can be asked about a log's flags, so their spelling tells what they risk.
variant_info logged_variant(const std::string& name, const block& from) {
  variant_info variant{
      .name = name, .backend = from.flags.empty() ? "" : from.heading, .flags = from.flags};
  static const strings relaxing = split(
      "-Ofast -ffast-math -funsafe-math-optimizations -ffinite-math-only -fassociative-math "
      "-freciprocal-math -fno-signed-zeros --use_fast_math",
      " ");
  for (const std::string& word : split(name, " ")) {
    if (contains(relaxing, word)) variant.is_fast_math = true;
    if (word.ends_with("=native")) variant.is_native = true;
    if (const auto level = level_named(word.starts_with("-march=") ? word.substr(7) : ""))
      variant.isa = level->name;
  }
  return variant;
}

class log_reader {
 public:
  explicit log_reader(imported_file& into) : into_(into) {}

  void read(const std::string& line, std::size_t number) {
    const std::string small = lower(line);
    if (line.starts_with('#')) {
      const std::string_view title =
          trim(std::string_view(line).substr(std::min(line.find_first_not_of("# "), line.size())));
      if (has_word(title)) start_variant(open_.heading, title);
    } else if (const std::optional<reading> found = reading_in(line, small, number)) {
      add(*found);
    } else if (const std::size_t at = small.find("total number of "); at != std::string::npos) {
      start_count(small.substr(at + 16));
    } else if (line.starts_with("Status : ")) {
      add_status(std::string_view(line).substr(9));
    } else if (is_flags_line(line)) {
      start_variant(open_.flags, line);
    }
  }

  bool finish() {
    end_block();
    if (timers_.empty()) return false;
    const bool is_particle =
        contains(timers_, "ReconstructParticles") || contains(timers_, "FindParticles");
    const bool names_workloads = do_headings_name_workloads();
    for (const block& it : blocks_) {
      std::string name = single_spaced(it.heading + " " + it.flags);
      std::string workload = is_particle ? "particle" : timers_[0];
      if (names_workloads) std::tie(name, workload) = split_heading(it.heading);
      into_.add_variant(logged_variant(name, it));
      if (it.outcome != status::ok) {
        into_.data.checks.push_back({workload, name, {}, it.outcome, it.reason});
        continue;
      }
      into_.add_workload(
          {.name = workload, .item_unit = item_unit_, .main_timer = it.samples[0].first});
      for (const auto& sample : it.samples) {
        into_.samples(workload, sample.first, name).unpaired.push_back(sample.second);
      }
    }
    return true;
  }

 private:
  std::optional<reading> reading_in(const std::string& line, const std::string& small,
                                    std::size_t number) const {
    static const std::pair<std::string_view, double timing::*> clocks[] = {
        {"average real time for ", &timing::real_ns},
        {"average cp time for ", &timing::cpu_ns},
        {"average cpu time for ", &timing::cpu_ns},
        {"average gpu time for ", &timing::gpu_ns}};
    for (const auto& clock : clocks) {
      const std::size_t at = small.find(clock.first);
      if (at == std::string::npos) continue;
      const std::string_view rest = std::string_view(line).substr(at + clock.first.size());
      const std::size_t colon = rest.rfind(':');
      const std::optional<double> time_ns =
          time_in(colon == std::string::npos ? "" : rest.substr(colon + 1));
      if (!time_ns) {
        into_.refuse(fmt::format(R"("{}" lacks a time or its unit; is the file truncated?)", line),
                     "write it as in \"Average Real Time for FindParticles: 161.58 microseconds\"",
                     number);
      }
      return reading{std::string(trim(rest.substr(0, colon))), clock.second, *time_ns};
    }
    return std::nullopt;
  }

  static std::optional<double> time_in(std::string_view text) {
    text = trim(text);
    const std::size_t end = std::min(text.find_first_not_of("0123456789.,eE+-"), text.size());
    std::string number(text.substr(0, end));
    if (!contains(number, ".")) std::ranges::replace(number, ',', '.');
    const strings words = split(text.substr(end), " .,;/");
    const std::optional<double> unit = words.empty() ? std::nullopt : nanoseconds_in(words[0]);
    return unit ? as_time(parse_number(number), *unit) : std::nullopt;
  }

  /// Our own `txt` format heads a block `variant: workload` if there are several workloads.
  bool do_headings_name_workloads() const {
    std::set<std::string> headings;
    std::set<std::string> variants;
    std::set<std::string> workloads;
    for (const block& it : blocks_) {
      if (!it.flags.empty() || !contains(it.heading, ": ")) return false;
      headings.insert(it.heading);
      variants.insert(split_heading(it.heading).first);
      workloads.insert(split_heading(it.heading).second);
    }
    return variants.size() < headings.size() && workloads.size() < headings.size();
  }

  void start_variant(std::string& part, std::string_view text) {
    end_block();
    part = text;
  }

  /// `wrong (the reason)`, as our own `txt` format has it.
  void add_status(std::string_view text) {
    const std::size_t gap = text.find(" (");
    const std::optional<status> outcome = status_named(text.substr(0, gap));
    if (!outcome || outcome == status::ok || gap == std::string::npos || !text.ends_with(')'))
      return;
    open_.outcome = *outcome;
    open_.reason = text.substr(gap + 2, text.size() - gap - 3);
  }

  /// `events : 38951`. A log may count other things too, so only the first kind opens blocks.
  void start_count(std::string_view text) {
    const strings parts = split(text, ":=");
    if (parts.size() != 2) return;
    const std::string unit = parts[0].substr(0, parts[0].size() - parts[0].ends_with('s'));
    if (unit != "event" && has_count_ && unit != item_unit_) return;
    end_block();
    item_unit_ = unit;
    has_count_ = true;
    items_ = std::max<std::uint64_t>(as_count(parse_number(parts[1])), 1);
  }

  void add(const reading& found) {
    if (!contains(timers_, found.timer)) timers_.push_back(found.timer);
    auto& samples = open_.samples;
    auto sample = std::ranges::find(samples, found.timer, &std::pair<std::string, timing>::first);
    if (sample != samples.end() && !std::isnan(sample->second.*found.clock)) {
      end_block();
      sample = samples.end();
    }
    if (sample == samples.end()) sample = samples.insert(sample, {found.timer, {.items = items_}});
    sample->second.*found.clock = found.time_ns;
  }

  void end_block() {
    if (open_.samples.empty() && open_.outcome == status::ok) return;
    blocks_.push_back(open_);
    open_ = {open_.heading, open_.flags};
  }

  imported_file& into_;
  std::string item_unit_ = "event";
  bool has_count_ = false;
  std::uint64_t items_ = 1;
  strings timers_;
  block open_;
  std::vector<block> blocks_;
};

}  // namespace

bool import_timing_log(std::string_view text, imported_file& into) {
  log_reader reader(into);
  for (std::size_t number = 1; !text.empty(); ++number) {
    const std::size_t end = std::min(text.find('\n'), text.size() - 1);
    reader.read(single_spaced(trim(text.substr(0, end + 1))), number);
    text.remove_prefix(end + 1);
  }
  return reader.finish();
}

}  // namespace flagrace::results
