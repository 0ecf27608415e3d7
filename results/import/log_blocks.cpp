#include "results/import/log_blocks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <tuple>

#include "support/instruction_sets.hpp"

namespace flagrace::results {
namespace {

std::pair<std::string, std::string> split_heading(const std::string& heading) {
  const std::size_t at = heading.find(": ");
  return {heading.substr(0, at), heading.substr(at + 2)};
}

/// No compiler can be asked about a log's flags, so their spelling tells what they risk.
variant_info logged_variant(const std::string& name, const log_title& from) {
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

/// Our own `txt` format heads a block `variant: workload` if there are several workloads.
bool do_headings_name_workloads(const std::vector<log_block>& blocks) {
  std::set<std::string> headings;
  std::set<std::string> variants;
  std::set<std::string> workloads;
  for (const log_block& it : blocks) {
    if (!it.title.flags.empty() || !contains(it.title.heading, ": ")) return false;
    headings.insert(it.title.heading);
    variants.insert(split_heading(it.title.heading).first);
    workloads.insert(split_heading(it.title.heading).second);
  }
  return variants.size() < headings.size() && workloads.size() < headings.size();
}

/// Whether blocks of one name and first timer differ in `clue`. One without it contradicts none.
bool do_namesakes_differ(const std::vector<log_block>& blocks,
                         std::string (*clue)(const log_block&)) {
  std::map<std::string, std::string> first_clues;
  return std::ranges::any_of(blocks, [&](const log_block& it) {
    return !clue(it).empty() &&
           first_clues.try_emplace(it.name() + '\n' + it.first_timer, clue(it)).first->second !=
               clue(it);
  });
}

void tell_namesakes_apart(std::vector<log_block>& blocks) {
  if (do_namesakes_differ(blocks, [](const log_block& it) { return it.title.outer_heading; })) {
    for (log_block& it : blocks)
      it.title.heading = trim(it.title.outer_heading + " " + it.title.heading);
  }
  for (const auto clue : {+[](const log_block& it) { return join(it.title.build_words, " "); },
                          +[](const log_block& it) { return it.source; }}) {
    if (!do_namesakes_differ(blocks, clue)) continue;
    for (log_block& it : blocks) it.title.flags = trim(it.title.flags + " " + clue(it));
  }
}

/// Lines such as `=== Vc ===` and `=== xsimd ===` may have been meant as headings.
void note_pooled_prefaces(const std::vector<log_block>& blocks, imported_file& into) {
  const auto letters = [](std::string text) {
    std::erase_if(text, [](unsigned char it) { return std::isalpha(it) == 0; });
    return text;
  };
  std::map<std::string, std::string> prefaces;
  for (const log_block& it : blocks) {
    if (it.preface.empty()) continue;
    const std::string& first = prefaces.try_emplace(it.name(), it.preface).first->second;
    if (letters(first) == letters(it.preface)) continue;
    return into.note(fmt::format(
        R"(the times after "{:.60}" and after "{:.60}" are pooled; if those lines name variants, start them with #)",
        first, it.preface));
  }
}

}  // namespace

void add_log_blocks(std::vector<log_block> blocks, const std::string& item_unit,
                    imported_file& into) {
  const bool is_particle = std::ranges::any_of(blocks, [](const log_block& it) {
    return it.samples.contains("ReconstructParticles") || it.samples.contains("FindParticles");
  });
  const auto timed =
      std::ranges::find(blocks, false, [](const log_block& it) { return it.samples.empty(); });
  const std::string only_workload = is_particle ? "particle" : timed->first_timer;
  const bool names_workloads = do_headings_name_workloads(blocks);
  tell_namesakes_apart(blocks);
  note_pooled_prefaces(blocks, into);
  for (const log_block& it : blocks) {
    std::string name = it.name();
    std::string workload = only_workload;
    if (names_workloads) std::tie(name, workload) = split_heading(it.title.heading);
    into.add_variant(logged_variant(name, it.title));
    if (it.outcome != status::ok) {
      into.data.checks.push_back({workload, name, {}, it.outcome, it.reason});
      continue;
    }
    into.add_workload({.name = workload, .item_unit = item_unit, .main_timer = it.first_timer});
    for (const auto& [timer, sample] : it.samples)
      into.samples(workload, timer, name).unpaired.push_back(sample);
  }
}

}  // namespace flagrace::results
