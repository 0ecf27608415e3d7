#include "results/import/detect.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "results/import/importers.hpp"
#include "support/error.hpp"

namespace flagrace::results {
namespace {

constexpr std::size_t largest_file_bytes = std::size_t{256} << 20;
/// In a file that is not JSON.
constexpr std::ptrdiff_t most_lines = 5'000'000;

// Tried in this order.
constexpr std::array json_importers = {import_flagrace_json, import_nvbench, import_gbench_json,
                                       import_hyperfine, import_nanobench_json};
constexpr std::array text_importers = {import_catch2_xml, import_gbench_csv, import_nanobench_csv,
                                       import_nanobench_table, import_timing_log};

constexpr const char* use_a_part = "check that it is the right file, or use a part of it";

const char* remedy_for(const std::string& json_problem, std::string_view text) {
  if (contains(json_problem, "limit") || contains(json_problem, "nested")) return use_a_part;
  if (contains(text, "\"num_cpus\"") && !contains(json_problem, "truncated"))
    return "if the benchmark prints, keep that out of the file with --benchmark_out=FILE";
  return "write the file again, and let the benchmark finish";
}

}  // namespace

std::optional<measurements> import_file(const fs::path& file) {
  imported_file into(file.string());
  const std::string text = decode_text(read_file(file, largest_file_bytes));
  if (trim(text).empty()) into.refuse("the file is empty", "check that the benchmark ran");

  const json_documents found = find_json_objects(text);
  bool is_known = false;
  for (const json& root : found.objects) {
    is_known |= std::ranges::any_of(json_importers, [&](auto read) { return read(root, into); });
  }
  if (!is_known && std::ranges::count(text, '\n') > most_lines) {
    into.refuse(found.problem.empty()
                    ? fmt::format("it has more than the limit of {} lines", most_lines)
                    : "line " + found.problem,
                use_a_part);
  }
  const bool is_text =
      !is_known && std::ranges::any_of(text_importers, [&](auto read) { return read(text, into); });
  if (!is_text && !found.problem.empty()) {
    throw input_error(into.path() + ":" + found.problem, remedy_for(found.problem, text));
  }
  if (!is_known && !is_text) return std::nullopt;
  if (into.data.info.workloads.empty()) {
    into.refuse("the file holds no benchmarks", "check the filter that the benchmark ran with");
  }
  return std::move(into.data);
}

}  // namespace flagrace::results
