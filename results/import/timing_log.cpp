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
#include <utility>

#include "results/data/names.hpp"
#include "results/import/importers.hpp"
#include "results/import/log_lines.hpp"
#include "support/instruction_sets.hpp"
#include "support/numbers.hpp"

namespace flagrace::results {
namespace {

constexpr std::string_view count_words = "total number of ";
constexpr std::pair<std::string_view, double timing::*> time_words[] = {
    {"average real time for ", &timing::real_ns},
    {"average cp time for ", &timing::cpu_ns},
    {"average cpu time for ", &timing::cpu_ns},
    {"average gpu time for ", &timing::gpu_ns}};

std::size_t start_of_time(std::string_view line) {
  const std::string small = lower(line);
  std::size_t start = std::string::npos;
  for (const auto& each : time_words) start = std::min(start, small.find(each.first));
  return start;
}

/// One sample of each timer, under the heading and the flags line that were in force.
struct block {
  std::string heading;
  std::string flags;
  /// What else may tell variants apart: flags within other lines, and the prefix of the times.
  strings build_words;
  std::string source;
  /// The line before it, if that was of no known kind.
  std::string preface;
  std::map<std::string, timing> samples;
  std::string first_timer;
  status outcome = status::ok;
  std::string reason;

  std::string name() const { return std::string(trim(heading + " " + flags)); }
};

/// A time such as `1,234`, whose size only the rest of the log can tell.
struct doubtful_time {
  std::size_t block;
  std::string timer;
  double timing::*clock;
  std::size_t line;
};

std::pair<std::string, std::string> split_heading(const std::string& heading) {
  const std::size_t at = heading.find(": ");
  return {heading.substr(0, at), heading.substr(at + 2)};
}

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
  for (const std::string& word :
       split(name + " " + (from.flags.empty() ? join(from.build_words, " ") : ""), " ")) {
    if (contains(relaxing, word)) variant.is_fast_math = true;
    if (word.ends_with("=native")) variant.is_native = true;
    if (const auto level = level_named(word.starts_with("-march=") ? word.substr(7) : ""))
      variant.isa = level->name;
  }
  return variant;
}

/// Where blocks of one name differ in `clue`, every name gains it.
void tell_apart_by(std::vector<block>& blocks, std::string (*clue)(const block&)) {
  std::map<std::string, std::string> first_clues;
  const bool do_differ = std::ranges::any_of(blocks, [&](const block& it) {
    return first_clues.try_emplace(it.name(), clue(it)).first->second != clue(it);
  });
  for (block& it : blocks) {
    if (do_differ) it.flags = trim(it.flags + " " + clue(it));
  }
}

class log_reader {
 public:
  explicit log_reader(imported_file& into) : into_(into) {}

  void read(const log_line& line) {
    const std::string_view text = line.text;
    const std::string small = lower(text);
    if (text.starts_with('#')) {
      const std::string_view title =
          text.substr(std::min(text.find_first_not_of("# "), text.size()));
      if (has_word(title)) start_variant(open_.heading, title);
    } else if (const std::size_t start = start_of_time(text); start != std::string::npos) {
      add_time(line, start);
    } else if (const std::size_t at = small.find(count_words); at != std::string::npos) {
      start_count(small.substr(at + count_words.size()), line.number);
    } else if (text.starts_with("Status : ")) {
      add_status(text.substr(9));
    } else if (is_flags_line(text)) {
      start_variant(open_.flags, text);
      has_flags_line_ = true;
    } else if (const strings words = build_words_in(text); !words.empty()) {
      add_build_words(words);
    } else if (has_word(text)) {
      last_unknown_ = text;
    }
  }

  bool finish() {
    end_block();
    if (timers_.empty()) return false;
    settle_doubtful_times();
    const bool is_particle =
        timers_.contains("ReconstructParticles") || timers_.contains("FindParticles");
    const bool names_workloads = do_headings_name_workloads();
    tell_apart_by(blocks_, [](const block& it) { return join(it.build_words, " "); });
    tell_apart_by(blocks_, [](const block& it) { return it.source; });
    note_pooled_prefaces();
    for (const block& it : blocks_) {
      std::string name = it.name();
      std::string workload = is_particle ? "particle" : first_timer_;
      if (names_workloads) std::tie(name, workload) = split_heading(it.heading);
      into_.add_variant(logged_variant(name, it));
      if (it.outcome != status::ok) {
        into_.data.checks.push_back({workload, name, {}, it.outcome, it.reason});
        continue;
      }
      into_.add_workload({.name = workload, .item_unit = item_unit_, .main_timer = it.first_timer});
      for (const auto& [timer, sample] : it.samples)
        into_.samples(workload, timer, name).unpaired.push_back(sample);
    }
    return true;
  }

 private:
  void add_time(const log_line& line, std::size_t start) {
    const std::string small = lower(line.text.substr(start));
    const auto* kind = std::ranges::find_if(
        time_words, [&](const auto& each) { return small.starts_with(each.first); });
    const std::string_view rest = std::string_view(line.text).substr(start + kind->first.size());
    const std::size_t colon = rest.rfind(':');
    const std::string_view value = colon == std::string::npos ? "" : rest.substr(colon + 1);
    const std::size_t end = std::min(value.find_first_not_of("0123456789 .,'_eE+-"), value.size());
    const std::string_view number = value.substr(0, end);
    const strings words = split(value.substr(end), " .,;/");
    const std::optional<double> unit = words.empty() ? std::nullopt : nanoseconds_in(words[0]);
    const auto time_ns = unit ? as_time(parse_spelled_number(number), *unit) : std::nullopt;
    if (!time_ns) {
      into_.refuse(
          fmt::format(R"("{:.200}" lacks a time or its unit; is the file truncated?)", line.text),
          "write it as in \"Average Real Time for FindParticles: 161.58 microseconds\"",
          line.number);
    }

    const std::string timer(trim(rest.substr(0, colon)));
    if (timers_.empty()) first_timer_ = timer;
    timers_.insert(timer);
    const auto earlier = open_.samples.find(timer);
    if (earlier != open_.samples.end() && !std::isnan(earlier->second.*kind->second)) end_block();
    if (open_.samples.empty()) {
      open_.first_timer = timer;
      open_.source = line.source;
      open_.preface = last_unknown_;
    }
    open_.samples.try_emplace(timer, timing{.items = items_}).first->second.*kind->second =
        *time_ns;
    last_unknown_.clear();
    has_flags_line_ = is_building_ = false;

    if (could_be_thousands(number)) {
      doubtful_.push_back({blocks_.size(), timer, kind->second, line.number});
    } else if (const std::size_t mark = number.find_last_of(".,"); mark != std::string::npos) {
      // A mark that stands twice is for thousands.
      const bool is_decimal = number.find(number[mark]) == mark;
      ((number[mark] == ',') == is_decimal ? has_decimal_commas_ : has_decimal_points_) = true;
    }
  }

  void settle_doubtful_times() {
    if (doubtful_.empty() || (has_decimal_commas_ && !has_decimal_points_)) return;
    const bool are_thousands = has_decimal_points_ && !has_decimal_commas_;
    for (const doubtful_time& it : doubtful_) {
      if (are_thousands) blocks_[it.block].samples.at(it.timer).*it.clock *= 1000;
    }
    into_.note(fmt::format("the comma in a time such as 1,234 was read as a {} mark",
                           are_thousands ? "thousands" : "decimal"),
               doubtful_[0].line);
  }

  /// Lines such as `=== Vc ===` and `=== xsimd ===` may have been meant as headings.
  void note_pooled_prefaces() {
    const auto letters = [](std::string text) {
      std::erase_if(text, [](unsigned char it) { return std::isalpha(it) == 0; });
      return text;
    };
    std::map<std::string, std::string> prefaces;
    for (const block& it : blocks_) {
      if (it.preface.empty()) continue;
      const std::string& first = prefaces.try_emplace(it.name(), it.preface).first->second;
      if (letters(first) == letters(it.preface)) continue;
      return into_.note(fmt::format(
          R"(the times after "{:.60}" and after "{:.60}" are pooled; if those lines name variants, start them with #)",
          first, it.preface));
    }
  }

  /// A build may take many lines. A line of flags before it has said all that counts.
  void add_build_words(const strings& words) {
    if (has_flags_line_) return;
    if (!std::exchange(is_building_, true)) {
      end_block();
      open_.build_words.clear();
    }
    constexpr std::size_t most_words = 64;
    for (const std::string& word : words) {
      if (open_.build_words.size() < most_words && !contains(open_.build_words, word))
        open_.build_words.push_back(word);
    }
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
    last_unknown_.clear();
    if (!is_building_ || &part == &open_.flags) open_.build_words.clear();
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
  void start_count(std::string_view text, std::size_t line) {
    const strings parts = split(text, ":=");
    if (parts.size() != 2) return;
    const std::string unit = parts[0].substr(0, parts[0].size() - parts[0].ends_with('s'));
    if (unit != "event" && has_count_ && unit != item_unit_) return;
    end_block();
    item_unit_ = unit;
    has_count_ = true;
    const auto count = parse_count(parts[1].substr(0, parts[1].find('(')));
    if (!count)
      into_.note(
          fmt::format(R"("{:.40}" is not a count, so the {}s are not known)", parts[1], unit),
          line);
    items_ = std::max<std::uint64_t>(count.value_or(1), 1);
  }

  void end_block() {
    if (open_.samples.empty() && open_.outcome == status::ok) return;
    blocks_.push_back(open_);
    open_ = {open_.heading, open_.flags, open_.build_words};
  }

  imported_file& into_;
  std::string item_unit_ = "event";
  bool has_count_ = false;
  std::uint64_t items_ = 1;
  std::set<std::string> timers_;
  std::string first_timer_;
  block open_;
  std::vector<block> blocks_;
  /// Each of these three is about the lines since the last time.
  std::string last_unknown_;
  bool has_flags_line_ = false;
  bool is_building_ = false;
  std::vector<doubtful_time> doubtful_;
  bool has_decimal_points_ = false;
  bool has_decimal_commas_ = false;
};

}  // namespace

bool import_timing_log(std::string_view text, imported_file& into) {
  if (!contains(lower(text), "average")) return false;
  log_reader reader(into);
  for_each_log_line(text, start_of_time, [&](const log_line& line) { reader.read(line); });
  return reader.finish();
}

}  // namespace flagrace::results
