#pragma once

// The blocks of a timing log, and what tells those of different variants apart.

#include <map>
#include <string>
#include <vector>

#include "results/import/importers.hpp"

namespace flagrace::results {

/// What a log has said about the variant whose times come next.
struct log_title {
  std::string heading;
  std::string flags;
  /// The rest only tells namesakes apart. The first is a heading that another followed at once.
  std::string outer_heading;
  strings build_words;
};

/// One sample of each timer.
struct log_block {
  log_title title;
  std::size_t line = 0;
  /// Of the prefix of its times.
  std::string source;
  /// The last line before it that was of no known kind.
  std::string preface;
  std::map<std::string, timing> samples;
  std::string first_timer;
  status outcome = status::ok;
  std::string reason;

  std::string name() const { return std::string(trim(title.heading + " " + title.flags)); }
};

/// Makes variants of the blocks, which are in the order of their lines. At least one has a time.
void add_log_blocks(std::vector<log_block> blocks, const std::string& item_unit,
                    imported_file& into);

}  // namespace flagrace::results
