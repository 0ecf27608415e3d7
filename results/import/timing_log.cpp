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
#include <utility>

#include "results/data/names.hpp"
#include "results/import/log_blocks.hpp"
#include "results/import/log_lines.hpp"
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

/// Unicode's dashes, rules and other symbols start with the byte E2.
bool has_word(std::string_view text) {
  return std::ranges::any_of(
      text, [](unsigned char it) { return (it > 0xBF && it != 0xE2) || std::isalnum(it); });
}

/// `-O2 -msse4.2`, but not a rule of dashes or an entry of a list.
bool is_flags_line(std::string_view line) {
  const std::size_t dashes = line.find_first_not_of('-');
  return (dashes == 1 || dashes == 2) &&
         std::isalpha(static_cast<unsigned char>(line[dashes])) != 0;
}

/// A time such as `1,234` or `1.234`, whose size only the rest of the log can tell.
struct doubtful_time {
  std::size_t block;
  std::string timer;
  double timing::*clock;
  char mark;
};

/// The lines of one rank, container or file. Those of several may be interleaved.
struct log_stream {
  log_title title;
  /// Until it has its own, it follows the other streams'.
  bool has_heading = false;
  bool has_flags = false;
  bool has_count = false;
  std::uint64_t items = 1;
  /// Its position among the blocks, while more times may join it.
  std::optional<std::size_t> open_block;
  /// Each of these three is about the lines since its last time.
  std::string last_unknown;
  bool is_heading_unused = false;
  bool is_building = false;
};

class log_reader {
 public:
  explicit log_reader(imported_file& into) : into_(into) {}

  void read(const log_line& line) {
    const std::string_view text = line.text;
    const std::string small = lower(text);
    log_stream& own = stream_of(line);
    if (text.starts_with('#')) {
      const std::string_view title =
          text.substr(std::min(text.find_first_not_of("# "), text.size()));
      if (has_word(title))
        tell(line, &log_stream::has_heading, [&](log_stream& to) { set_heading(to, title); });
    } else if (const std::size_t start = start_of_time(text); start != std::string::npos) {
      add_time(own, line, start);
    } else if (const std::size_t at = small.find(count_words); at != std::string::npos) {
      start_count(line, small.substr(at + count_words.size()));
    } else if (text.starts_with("Status : ")) {
      add_status(own, line);
    } else if (is_flags_line(text)) {
      tell(line, &log_stream::has_flags, [&](log_stream& to) {
        to.open_block.reset();
        to.title.flags = text;
        if (!to.is_building) to.title.build_words.clear();
      });
    } else if (const strings words = build_words_in(text); !words.empty()) {
      tell(line, &log_stream::has_flags, [&](log_stream& to) { add_build_words(to, words); });
    } else if (has_word(text)) {
      own.last_unknown = text;
    }
  }

  bool finish() {
    if (std::ranges::all_of(blocks_, [](const log_block& it) { return it.samples.empty(); }))
      return false;
    settle_doubtful_times();
    add_log_blocks(std::move(blocks_), item_unit_, into_);
    return true;
  }

 private:
  log_stream& stream_of(const log_line& line) {
    constexpr std::size_t most_streams = 1000;
    const auto [found, is_new] = streams_.try_emplace(line.source + line.rank, latest_);
    if (is_new && streams_.size() > most_streams) {
      into_.refuse(fmt::format("its prefixes name more than the limit of {} sources", most_streams),
                   "cut the prefixes off", line.number);
    }
    return found->second;
  }

  /// Makes a change to the line's stream, and to those that follow it. All follow a bare line.
  template <class Change>
  void tell(const log_line& line, bool log_stream::*has_own, Change change) {
    const std::string from = line.source + line.rank;
    change(latest_);
    for (auto& [name, stream] : streams_) {
      if (name != from && !from.empty() && stream.*has_own) continue;
      change(stream);
      stream.*has_own = name == from && !from.empty();
    }
  }

  static void set_heading(log_stream& to, std::string_view heading) {
    if (std::exchange(to.is_heading_unused, true)) to.title.outer_heading = to.title.heading;
    to.title.heading = heading;
    to.open_block.reset();
    to.last_unknown.clear();
    if (!to.is_building) to.title.build_words.clear();
  }

  /// A build may take many lines.
  static void add_build_words(log_stream& to, const strings& words) {
    constexpr std::size_t most_words = 64;
    strings& all = to.title.build_words;
    if (!std::exchange(to.is_building, true)) all.clear();
    to.open_block.reset();
    for (const std::string& word : words) {
      if (all.size() < most_words && !contains(all, word)) all.push_back(word);
    }
  }

  /// The position of the stream's open block, which is begun if need be.
  std::size_t open_block(log_stream& own, const log_line& line) {
    if (!own.open_block)
      blocks_.push_back({own.title, line.number, line.source, std::exchange(own.last_unknown, {})});
    for (log_stream* each : {&own, &latest_}) each->is_heading_unused = each->is_building = false;
    return own.open_block.emplace(own.open_block.value_or(blocks_.size() - 1));
  }

  void add_time(log_stream& own, const log_line& line, std::size_t start) {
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
    if (own.open_block) {
      const auto& samples = blocks_[*own.open_block].samples;
      if (samples.contains(timer) && !std::isnan(samples.at(timer).*kind->second))
        own.open_block.reset();
    }
    const std::size_t at = open_block(own, line);
    log_block& block = blocks_[at];
    if (block.samples.empty()) block.first_timer = timer;
    block.samples.try_emplace(timer, timing{.items = own.items}).first->second.*kind->second =
        *time_ns;

    for (const char mark : {',', '.'}) {
      if (could_be_thousands(number, mark))
        return doubtful_.push_back({at, timer, kind->second, mark});
    }
    if (const auto mark = decimal_mark_in(number)) decimal_marks_.insert(*mark);
  }

  void settle_doubtful_times() {
    bool has_noted = false;
    for (const doubtful_time& it : doubtful_) {
      const bool is_known = decimal_marks_.size() == 1;
      const bool is_thousands = is_known && !decimal_marks_.contains(it.mark);
      if (is_thousands) blocks_[it.block].samples.at(it.timer).*it.clock *= 1000;
      if (!is_thousands && (is_known || it.mark == '.')) continue;
      if (std::exchange(has_noted, true)) continue;
      into_.note(fmt::format("the mark in a time such as 1{}234 was read as {}", it.mark,
                             is_thousands ? "one for thousands" : "a decimal one"),
                 blocks_[it.block].line);
    }
  }

  /// `wrong (the reason)`, as our own `txt` format has it.
  void add_status(log_stream& own, const log_line& line) {
    const std::string_view text = std::string_view(line.text).substr(9);
    const std::size_t gap = text.find(" (");
    const std::optional<status> outcome = status_named(text.substr(0, gap));
    if (!outcome || outcome == status::ok || gap == std::string::npos || !text.ends_with(')'))
      return;
    log_block& block = blocks_[open_block(own, line)];
    block.outcome = *outcome;
    block.reason = text.substr(gap + 2, text.size() - gap - 3);
  }

  /// `events : 38951`. A log may count other things too, so only the first kind opens blocks.
  void start_count(const log_line& line, std::string_view text) {
    const strings parts = split(text, ":=");
    if (parts.size() != 2) return;
    const std::string unit = parts[0].substr(0, parts[0].size() - parts[0].ends_with('s'));
    if (unit != "event" && has_count_ && unit != item_unit_) return;
    item_unit_ = unit;
    has_count_ = true;
    const std::string digits = parts[1].substr(0, parts[1].find('('));
    const auto count = parse_count(digits);
    if (!count)
      into_.note(
          fmt::format(R"("{:.40}" is not a count, so the {}s are not known)", parts[1], unit),
          line.number);
    if (could_be_thousands(digits, ',')) decimal_marks_.insert('.');
    if (could_be_thousands(digits, '.')) decimal_marks_.insert(',');
    tell(line, &log_stream::has_count, [&](log_stream& to) {
      to.open_block.reset();
      to.items = std::max<std::uint64_t>(count.value_or(1), 1);
    });
  }

  imported_file& into_;
  std::string item_unit_ = "event";
  bool has_count_ = false;
  std::map<std::string, log_stream> streams_;
  /// What a new stream starts from.
  log_stream latest_;
  std::vector<log_block> blocks_;
  std::vector<doubtful_time> doubtful_;
  /// Those that the log's other numbers show.
  std::set<char> decimal_marks_;
};

}  // namespace

bool import_timing_log(std::string_view text, imported_file& into) {
  if (!contains(lower(text), "average")) return false;
  log_reader reader(into);
  for_each_log_line(text, start_of_time, [&](const log_line& line) { reader.read(line); });
  return reader.finish();
}

}  // namespace flagrace::results
