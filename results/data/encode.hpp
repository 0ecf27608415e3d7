#pragma once

// Records and run.json as text. Empty texts, lists and optionals, and false, are left out.

#include <string>
#include <string_view>

#include "results/data/schema.hpp"

namespace flagrace::results {

/// One line, with its line end.
std::string encode_line(const record& entry);
std::string encode_line(const merge_mark& mark);

/// The text of run.json.
std::string encode_run_info(const run_info& info);

/// As run.json holds it.
std::string encode_explanation(const explanation& found);

/// A stored line with `offset` added to its `block` and `worker`, and all else as it was.
std::string renumber_line(std::string_view line, std::int64_t offset);

/// `text` as a JSON string, quotes included.
std::string json_string(std::string_view text);

}  // namespace flagrace::results
