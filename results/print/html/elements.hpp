#pragma once

// The pieces that the sections of the report are made of.

#include <optional>
#include <string>
#include <vector>

#include "results/print/document/document.hpp"
#include "results/print/html/markup.hpp"

namespace flagrace::results::html {

/// A heading that sorts its column. Numbers are set to the right.
markup text_heading(std::string_view name);
markup number_heading(std::string_view name);

/// A cell that sorts by `value`, or last if there is none.
markup number_cell(std::string_view text, std::optional<double> value);
markup time_cell(const std::optional<spread>& times);
/// The variant's name as the head of its row, starred if it leads.
markup variant_cell(std::string_view name, bool is_leader = false);

/// `headings` are the cells of one row, and `rows` whole rows. Empty if there are no rows.
markup table_of(std::string_view kind, const markup& headings, const markup& rows);

/// A heading with a line on how to read what follows. Empty if `content` is.
markup titled(std::string_view title, std::string_view explanation, const markup& content);
/// The same, but folded away unless `is_open`.
markup folded(std::string_view title, const markup& content, bool is_open = false);

/// The tables and lists that the console and Markdown show too.
markup as_html(const document& content);

/// A sign that tells a verdict or status apart without colour.
std::string_view sign_of(verdict value);
std::string_view sign_of(status value);

/// Round values from `low` to `high`, at most `most` of them.
std::vector<double> round_ticks(double low, double high, int most);

}  // namespace flagrace::results::html
