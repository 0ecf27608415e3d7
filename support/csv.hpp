#pragma once

#include <cstddef>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "support/text.hpp"

namespace flagrace {

/// Reads a table row by row, as programs and spreadsheets save it: any encoding and line ends that
/// `decode_text` knows; commas, semicolons, tabs, bars or blanks between cells; quoted cells;
/// decimal commas; `sep=`, title and `#` lines; empty rows; a repeated header.
///
/// Column names match in any letter case. Every refusal is an input_error that names the line.
class csv_reader {
 public:
  /// The header is the first line that holds all of `required`, which must not be empty.
  /// `name` stands for the file in messages.
  csv_reader(std::string bytes, std::string name, const strings& required);
  csv_reader(const csv_reader&) = delete;
  csv_reader& operator=(const csv_reader&) = delete;

  /// How many of `names` the likeliest header holds. The start of a file is enough.
  static std::size_t count_columns(std::string bytes, const strings& names);

  /// The column names as written.
  const strings& header() const { return header_; }

  /// The column of that name, if there is one. Refuses a name that stands twice.
  std::optional<std::size_t> find(std::string_view column_name) const;
  /// The same, and refuses a missing column.
  std::size_t column(std::string_view column_name) const;

  /// Moves to the next row. False at the end. Refuses a row with more values than columns, and a
  /// line over 1 MiB.
  bool next();
  /// The line on which the row starts, from 1, and the same as `file:line`.
  std::size_t line() const { return line_; }
  std::string place() const;
  double share_read() const { return static_cast<double>(at_) / static_cast<double>(text_.size()); }
  /// How many cells the row has. Fewer than the header may mean that the file was cut short.
  std::size_t size() const { return cells_.size(); }

  /// A cell without its quotes and outer blanks; empty past the end of the row.
  std::string_view text(std::size_t index) const;
  /// A cell as a number, which may be nan or inf. Refuses an empty cell or other text.
  double number(std::size_t index) const;
  /// The same, but an empty cell gives nothing.
  std::optional<double> optional_number(std::size_t index) const;

  /// Throws `file:line: column NAME: "value" <problem>`.
  [[noreturn]] void refuse(std::size_t index, std::string_view problem, std::string remedy) const;

 private:
  explicit csv_reader(std::string bytes);
  std::size_t find_header(const strings& names);
  bool split_row();
  std::string_view quoted_cell();
  bool is_data() const;
  void refuse_rows_above_header() const;
  void note_spelling(std::size_t index, std::set<std::size_t>& columns) const;

  std::string text_;
  std::string name_;
  char separator_ = ',';
  std::size_t at_ = 0;
  std::size_t line_ = 0;
  std::size_t next_line_ = 1;
  std::size_t header_line_ = 1;
  strings header_;
  std::vector<std::string_view> cells_;
  /// Once a decimal point has been read, `1,234` is no longer taken for a decimal comma.
  mutable bool has_decimal_points_ = false;
  /// The columns with a value such as `1.234`, and those with one such as `1,5` or `1.234.567`.
  mutable std::set<std::size_t> doubtful_points_;
  mutable std::set<std::size_t> decimal_commas_;
};

}  // namespace flagrace
