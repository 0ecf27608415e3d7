#include "results/print/printers.hpp"

#include <fmt/core.h>

#include "results/print/document/report.hpp"
#include "support/error.hpp"

namespace flagrace::results {
namespace {

/// The names in the first line, however a spreadsheet has quoted or padded them.
strings header_names(std::string_view text) {
  std::string line = lower(text.substr(0, text.find('\n')));
  std::erase(line, '"');
  return split(line, ",");
}

/// A format for people, followed by the gate of a run that has one.
auto with_gate(decltype(&print_console) print_tables, decltype(&print_comparison_text) print_gate) {
  return [=](const decided_summary& results) {
    const std::string tables = print_tables(results);
    return results.changes ? tables + '\n' + print_gate(*results.changes, results.gate) : tables;
  };
}

}  // namespace

std::string print_console(const summary& results) {
  // One variant has times to list, and no speedups to sum up.
  const bool is_brief =
      is_large(results) && results.context.variants.size() > 1 && !results.is_selection;
  return as_console(is_brief ? brief_report(results) : report(results));
}
std::string print_markdown(const summary& results) { return as_markdown(report(results)); }

const std::vector<printer>& printers() {
  static const std::vector<printer> all{
      {"console", with_gate(print_console, print_comparison_text)},
      {"md", with_gate(print_markdown, print_comparison_markdown)},
      {"csv", print_csv, true},
      {"json", print_json},
      {"html", print_html},
      {"txt", print_txt},
      {"phases-csv", print_phases_csv, true},
      {"frames-csv", print_frames_csv},
      {"bencher", print_bencher},
      {"github-action-benchmark", print_github_action_benchmark},
  };
  return all;
}

const printer& printer_named(std::string_view name) {
  strings known;
  for (const printer& it : printers()) {
    if (it.name == name) return it;
    known.emplace_back(it.name);
  }
  throw input_error(fmt::format("unknown format \"{}\"", name), suggest(name, known));
}

void append_to_file(const printer& format, const decided_summary& results, const fs::path& file) {
  if (!format.can_append) {
    throw input_error(fmt::format("the {} format cannot be appended to a file", format.name),
                      "leave out --append, or use --format csv or phases-csv");
  }
  const std::string text = format.print(results);
  std::error_code absent;
  const std::string bytes = fs::is_regular_file(file, absent) ? read_file(file) : std::string();
  std::string before = decode_text(bytes);
  if (trim(before).empty()) return write_file(file, text);
  if (header_names(trim(before)) != header_names(text)) {
    throw input_error(fmt::format("{}:1: its header is not the one that these results have as {}",
                                  file.string(), format.name),
                      "append to another file; the columns, their separator and the --meta keys "
                      "must be the same");
  }
  if (!before.ends_with('\n')) before += '\n';
  // A spreadsheet needs its byte order mark back, to read the file as UTF-8 again.
  const bool had_mark = bytes.starts_with("\xEF\xBB\xBF") || bytes.starts_with("\xFF\xFE");
  write_file(file, (had_mark ? "\xEF\xBB\xBF" : "") + before + text.substr(text.find('\n') + 1));
}

}  // namespace flagrace::results
