#pragma once

// Text as records and run.json.

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "results/data/schema.hpp"
#include "support/files.hpp"

namespace flagrace::results {

/// One line of a file of records. For a type that this version does not know, both are null.
struct stored_line {
  std::string_view text;
  /// Where the next line starts.
  std::uint64_t end = 0;
  const record* entry = nullptr;
  const merge_mark* mark = nullptr;
};

/// Visits the lines from byte `start` on, as `read_records` does the records.
void read_lines(const fs::path& file, std::uint64_t start,
                const std::function<void(const stored_line&)>& visit);

bool is_json(std::string_view text);

/// Throws an input_error that starts with `place`.
run_info decode_run_info(const std::string& text, const std::string& place);

}  // namespace flagrace::results
