#include "support/csv.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "support/error.hpp"
#include "support/numbers.hpp"

namespace flagrace {
namespace {

constexpr std::size_t most_preamble_lines = 500;
constexpr std::size_t longest_csv_line = 1 << 20;
constexpr auto npos = std::string_view::npos;

/// numpy writes its header as a comment.
std::string_view without_hash(std::string_view cell) {
  return cell.starts_with('#') ? trim(cell.substr(1)) : cell;
}

}  // namespace

csv_reader::csv_reader(std::string bytes) : text_(decode_text(std::move(bytes))) {}

csv_reader::csv_reader(std::string bytes, std::string name, const strings& required)
    : csv_reader(std::move(bytes)) {
  name_ = std::move(name);
  if (find_header(required) == 0) {
    throw input_error(
        fmt::format("{}:1: {}", name_, trim(text_).empty() ? "the file is empty" : "no header"),
        "start the table with a line that names the columns " + join(required, ", "));
  }
  for (const std::string& each : required) column(each);
  refuse_rows_above_header();
}

void csv_reader::refuse_rows_above_header() const {
  if (header_line_ == 1) return;
  const strings lines = split(std::string_view(text_).substr(0, at_), "\n");
  if (lines.size() < 2) return;
  csv_reader above(lines[lines.size() - 2]);
  above.separator_ = separator_;
  if (!above.split_row() || above.size() < header_.size() || above.text(0).starts_with('#')) return;
  const auto is_number = [](std::string_view cell) {
    return parse_spelled_number(cell).has_value();
  };
  if (std::ranges::count_if(above.cells_, is_number) < 3) return;
  throw input_error(
      fmt::format("{}:{}: the header stands below rows of the table; was it sorted with them?",
                  name_, header_line_),
      "move it above them");
}

std::size_t csv_reader::count_columns(std::string bytes, const strings& names) {
  return csv_reader(std::move(bytes)).find_header(names);
}

std::size_t csv_reader::find_header(const strings& names) {
  std::size_t most_found = 0;
  std::size_t start = 0;
  for (std::size_t line = 1; line <= most_preamble_lines && start < text_.size(); ++line) {
    const std::size_t end = std::min(text_.find('\n', start), text_.size());
    if (end - start > longest_csv_line) break;
    const std::string_view whole = std::string_view(text_).substr(start, end - start);
    for (const char separator : {',', ';', '\t', '|', ' '}) {
      // Blanks would make a header of any sentence that mentions a column.
      if (separator == ' ' && (names.size() < 3 || whole.find_first_of(",;\t|") != npos)) continue;
      csv_reader trial(std::string(without_hash(whole)));
      trial.separator_ = separator;
      if (!trial.split_row()) continue;
      strings lowered;
      for (const std::string_view cell : trial.cells_) lowered.push_back(lower(without_hash(cell)));
      const auto found = static_cast<std::size_t>(
          std::count_if(names.begin(), names.end(),
                        [&](const std::string& each) { return contains(lowered, lower(each)); }));
      if (found <= most_found) continue;
      most_found = found;
      header_.assign(trial.cells_.begin(), trial.cells_.end());
      header_[0] = std::string(without_hash(header_[0]));
      separator_ = separator;
      header_line_ = line_ = line;
      next_line_ = line + 1;
      at_ = end + 1;
    }
    if (most_found == names.size()) break;
    start = end + 1;
  }
  while (!header_.empty() && header_.back().empty()) header_.pop_back();
  return most_found;
}

std::optional<std::size_t> csv_reader::find(std::string_view column_name) const {
  const std::string wanted = lower(column_name);
  std::optional<std::size_t> found;
  for (std::size_t i = 0; i < header_.size(); ++i) {
    if (lower(header_[i]) != wanted) continue;
    if (found) {
      throw input_error(
          fmt::format("{}:{}: two columns are named {}", name_, header_line_, column_name),
          "remove or rename one of them");
    }
    found = i;
  }
  return found;
}

std::size_t csv_reader::column(std::string_view column_name) const {
  if (const auto found = find(column_name)) return *found;
  throw input_error(fmt::format("{}:{}: no column is named {}", name_, header_line_, column_name),
                    "add that column, or correct its name in the header");
}

/// Unquotes in place, from the opening quote to just past the closing one. Without a closing
/// quote it leaves `at_` beyond the text.
std::string_view csv_reader::quoted_cell() {
  const std::size_t start = ++at_;
  std::size_t kept = start;
  for (; at_ < text_.size(); ++at_) {
    if (text_[at_] == '"' && text_[++at_] != '"') return {text_.data() + start, kept - start};
    if (text_[at_] == '\n') ++next_line_;
    text_[kept++] = text_[at_];
  }
  at_ = text_.size() + 1;
  return {};
}

/// False if a quote is left open or followed by more text.
bool csv_reader::split_row() {
  cells_.clear();
  line_ = next_line_++;
  const auto ends_cell = [&] {
    return at_ >= text_.size() || text_[at_] == separator_ || text_[at_] == '\n';
  };
  for (;; ++at_) {
    while (text_[at_] == ' ') ++at_;
    if (text_[at_] == '"') {
      cells_.push_back(trim(quoted_cell()));
      if (at_ > text_.size()) return false;
      while (!ends_cell() && text_[at_] == ' ') ++at_;
      if (!ends_cell()) return false;
    } else {
      const std::size_t start = at_;
      while (!ends_cell()) ++at_;
      cells_.push_back(trim({text_.data() + start, at_ - start}));
    }
    if (text_[at_] != separator_) break;
  }
  ++at_;
  return true;
}

bool csv_reader::is_data() const {
  const auto filled = static_cast<std::size_t>(
      std::count_if(cells_.begin(), cells_.end(), [](auto cell) { return !cell.empty(); }));
  if (filled == 0) return false;
  const bool is_short = cells_.size() < header_.size() || filled == 1;
  if (cells_[0] == "#" || cells_[0].starts_with("# ")) return false;
  if (cells_[0].starts_with('#') && is_short) return false;
  for (std::size_t i = 0; i < header_.size(); ++i) {
    if (without_hash(text(i)) != without_hash(header_[i])) return true;
  }
  return false;
}

bool csv_reader::next() {
  while (at_ < text_.size()) {
    if (std::min(text_.find('\n', at_), text_.size()) - at_ > longest_csv_line) {
      throw input_error(
          fmt::format("{}:{}: the line is longer than the limit of 1 MiB", name_, next_line_),
          "check that it is the right file");
    }
    if (!split_row()) {
      throw input_error(place() + ": a quoted cell is not closed properly",
                        "end it with a quote, and double any quote inside it");
    }
    if (!is_data()) continue;
    while (cells_.size() > header_.size() && cells_.back().empty()) cells_.pop_back();
    if (cells_.size() > header_.size()) {
      throw input_error(
          fmt::format("{}: {} values for {} columns", place(), cells_.size(), header_.size()),
          "put quotes around any value that holds the separator");
    }
    return true;
  }
  return false;
}

std::string csv_reader::place() const { return fmt::format("{}:{}", name_, line_); }

std::string_view csv_reader::text(std::size_t index) const {
  return index < cells_.size() ? cells_[index] : std::string_view();
}

std::optional<double> csv_reader::optional_number(std::size_t index) const {
  const std::string_view cell = text(index);
  if (cell.empty()) return std::nullopt;
  if (const auto plain = parse_number(cell)) {
    if (could_be_thousands(cell, '.')) note_spelling(index, doubtful_points_);
    has_decimal_points_ = has_decimal_points_ || cell.find('.') != npos;
    return plain;
  }
  if (could_be_thousands(cell, ',') && (separator_ == ',' || has_decimal_points_)) {
    refuse(index, "could have a decimal comma or a thousands mark",
           "write numbers with a decimal point and no grouping");
  }
  if (const auto value = parse_spelled_number(cell)) {
    if (decimal_mark_in(cell) == ',') note_spelling(index, decimal_commas_);
    return value;
  }
  refuse(index, "is not a number", "correct the value, or remove the row");
}

void csv_reader::note_spelling(std::size_t index, std::set<std::size_t>& columns) const {
  columns.insert(index);
  if (!doubtful_points_.contains(index) || !decimal_commas_.contains(index)) return;
  refuse(index,
         "and another of its values leave open whether a point, as in 1.234, marks thousands",
         "write numbers with a decimal point and no grouping");
}

double csv_reader::number(std::size_t index) const {
  if (const auto value = optional_number(index)) return *value;
  throw input_error(fmt::format("{}: column {} has no value", place(), header_.at(index)),
                    index < size() ? "fill it in, or remove the row"
                                   : "the row is cut short: check that the file is complete");
}

void csv_reader::refuse(std::size_t index, std::string_view problem, std::string remedy) const {
  throw input_error(fmt::format("{}: column {}: \"{}\" {}", place(), header_.at(index),
                                printable(text(index).substr(0, 60)), problem),
                    std::move(remedy));
}

}  // namespace flagrace
