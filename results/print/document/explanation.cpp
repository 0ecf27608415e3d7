#include "results/print/document/explanation.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "results/data/encode.hpp"
#include "results/print/document/numbers.hpp"
#include "support/words.hpp"

namespace flagrace::results {
namespace {

/// Of each kind of line.
constexpr std::size_t most_told = 3;

std::string first_few(strings names) {
  const std::size_t count = names.size();
  names.resize(std::min(count, most_told));
  return join(names, ", ") +
         (count > most_told ? fmt::format(" and {} more", count - most_told) : "");
}

std::string place_of_fault(const explanation& told) {
  strings places;
  for (const blamed_function& it : told.functions)
    places.push_back(it.name + (it.place.empty() ? "" : " (" + it.place + ')'));
  if (places.empty()) places = told.files;
  return (told.is_link_time ? ", through the link" : "") +
         (places.empty() ? "" : ", in " + first_few(places));
}

std::string repair_line(const repair_info& repair, const explanation& told) {
  if (!repair.fault.empty()) return fmt::format("{} fails: {}", repair.variant, repair.fault);
  if (repair.variant == told.against) return "keep " + told.against;
  std::string text = repair.variant + ": passes the checks";
  if (repair.speedup)
    text += fmt::format(", at {} the speed of {}", gain_text(*repair.speedup), told.against);
  if (repair.wrong_speedup)
    text += ". The wrong variant runs at " + gain_text(*repair.wrong_speedup);
  if (repair.share_kept)
    text += fmt::format(", so it keeps {:.0f}% of the gain", 100 * *repair.share_kept);
  return text;
}

std::string sanitizers_line(const std::vector<sanitizer_report>& reports, const explanation& told) {
  const std::string blind = contains(told.flags, "-fstrict-aliasing")
                                ? ", but they do not see an access through the wrong type"
                                : "";
  if (reports.empty()) return "found nothing" + blind;
  const bool is_elsewhere = !reports[0].is_in_blamed_code && !told.files.empty();
  strings lines = reports[0].lines;
  lines.resize(
      std::min<std::size_t>(lines.size(), contains(join(lines, ""), "AddressSan") ? 3 : 1));
  return (is_elsewhere ? "found nothing there" + blind + ". Elsewhere: " : "") + join(lines, " ");
}

void add_fault_lines(document& to, const explanation& told) {
  to.emplace_back(paragraph{
      told.flags.empty()
          ? fmt::format("\"{}\" is wrong, and no flag was shown to be the cause. Look for it in "
                        "the source, the backend or the compiler.",
                        told.variant)
          : fmt::format("\"{}\" is wrong because of {}{}.", told.variant, join(told.flags, " "),
                        place_of_fault(told))});
  facts list;
  const auto add = [&](const char* label, const std::string& text) {
    if (!text.empty()) list.lines.emplace_back(label, text);
  };
  add("symptom", fmt::format("{}: {}", told.workload, told.symptom));
  for (const blamed_function& it : told.functions) {
    if (it.may_be_callee)
      add("inlining",
          fmt::format(
              "the fault needs other functions to be inlined into {}, and may lie in one of them",
              it.name));
    if (!it.callers.empty()) add("called from", join(it.callers, " < "));
  }
  if (!told.flags.empty()) {
    const bool has_place = !told.files.empty() || told.is_link_time;
    add("proof", fmt::format("it is wrong with only {0}, and right with all but {0}",
                             has_place ? "those flags there" : "those flags"));
    if (!has_place) add("not found", "no file shows the fault when the others are built right");
    if (!told.files.empty() && told.functions.empty())
      add("not found", "no function shows the fault when it is compiled apart from the others");
  }
  if (told.is_undefined)
    add("likely cause",
        "undefined behaviour, which the compiler may assume away. Mend the source; the repair only "
        "hides it");
  if (told.sanitizers) add("sanitizers", sanitizers_line(*told.sanitizers, told));
  if (told.repair) add("repair", repair_line(*told.repair, told));
  for (const std::string& note : told.notes) add("note", note);
  to.emplace_back(std::move(list));
}

std::string share_line(const std::optional<time_change>& change) {
  return change ? fmt::format("{} ({}%)", change_text(change->ns), std::lround(100 * change->share))
                : "not timed";
}

std::string speed_headline(const explanation& told) {
  const std::string times =
      fmt::format("on {}: {} against {} per {}", told.workload, time_text(told.variant_ns),
                  time_text(told.against_ns), told.item_unit);
  const std::string gain = gain_text(told.speedup.value_or(ratio()));
  if (!told.is_different) {
    return fmt::format("\"{}\" is not shown to differ from \"{}\". It runs at {} the speed {}.",
                       told.variant, told.against, gain, times);
  }
  strings names;
  for (const blamed_function& it : told.functions) names.push_back(it.name);
  return fmt::format("\"{}\" is {} than \"{}\"{}{}. It runs at {} the speed {}.", told.variant,
                     told.variant_ns < told.against_ns ? "faster" : "slower", told.against,
                     told.flags.empty() ? "" : " because of " + join(told.flags, " "),
                     names.empty() ? "" : ", in " + first_few(names), gain, times);
}

std::string loop_side(const loop_listing& loop, double whole_ns) {
  if (loop.share == 0) return "under 2% of the time";
  return time_text(loop.share * whole_ns) + (loop.width.empty() ? "" : ' ' + loop.width);
}

std::string advice_line(const raced_advice& it) {
  const std::string start = fmt::format("{} for {}: ", it.flags, it.place);
  if (!it.speedup) return start + (it.fault.empty() ? "it could not be timed" : it.fault);
  return fmt::format("{}{} the speed of {}{}", start, gain_text(*it.speedup), it.added_to,
                     it.is_faster && !it.is_checked ? "; its output is unchecked" : "");
}

void add_speed_lines(document& to, const explanation& told) {
  to.emplace_back(paragraph{speed_headline(told)});
  facts list;
  const auto add = [&](const char* label, const std::string& text) {
    if (std::ranges::count(list.lines, label, [](auto& line) { return line.first; }) <
        static_cast<std::ptrdiff_t>(most_told + (label == std::string("change") ? 1 : 0)))
      list.lines.emplace_back(label, text);
  };
  for (const difference_share& it : told.shares) {
    add("change", fmt::format("{}: {} alone, {} after the others{}", it.name, share_line(it.alone),
                              share_line(it.last),
                              it.fault.empty() ? "" : "; that build does not work: " + it.fault));
  }
  for (const function_times& it : told.times) {
    if (std::ranges::count(told.functions, it.name, &blamed_function::name) == 0) continue;
    const double change = it.variant_ns - it.against_ns;
    add("function", fmt::format("{}: {} ({:.0f}%)", it.name, change_text(change),
                                100 * change / (told.variant_ns - told.against_ns)));
  }
  if (told.is_different && !told.times.empty() && told.functions.empty())
    add("function", "none stands out from the noise of sampling");
  strings reasons;
  for (const auto& [against, variant] : told.loops) {
    if (std::max(against.share, variant.share) < 0.1) continue;
    add("loop", fmt::format("{}: from {} to {}", against.place, loop_side(against, told.against_ns),
                            loop_side(variant, told.variant_ns)));
    const loop_listing& scalar = variant.remark.empty() ? against : variant;
    const loop_advice& advice = scalar.advice;
    if (advice.reason.empty() || contains(reasons, advice.reason)) continue;
    reasons.push_back(advice.reason);
    const bool is_scalar_in_both = !variant.remark.empty() && !against.remark.empty();
    add("scalar", "most likely, " + advice.reason +
                      (is_scalar_in_both && !advice.source_change.empty()
                           ? "; in the source, " + advice.source_change
                           : ""));
  }
  for (const raced_advice& it : told.advice) add(it.is_faster ? "add" : "no help", advice_line(it));
  for (const std::string& note : told.notes) list.lines.emplace_back("note", note);
  if (!list.lines.empty()) to.emplace_back(std::move(list));
}

}  // namespace

std::string change_text(double time_ns) {
  return (time_ns < 0 ? "-" : "+") + time_text(std::abs(time_ns));
}

std::string advice_text(const loop_listing& loop) {
  const loop_advice& advice = loop.advice;
  std::string quoted = fmt::format("The compiler says \"{:.120}\".", loop.remark);
  if (advice.reason.empty()) return quoted;
  strings tries = {advice.flags, advice.source_change};
  std::erase(tries, "");
  return fmt::format("Most likely, {}. {}{}", advice.reason,
                     tries.empty() ? "" : "To try: " + join(tries, "; or ") + ". ", quoted);
}

document explanation_lines(const explanation& told) {
  document content;
  told.kind == "wrong" ? add_fault_lines(content, told) : add_speed_lines(content, told);
  return content;
}

std::string repair_toml(const repair_info& repair) {
  return fmt::format("flags = [{}]\n{}{}", json_string(quote_words(repair.flags)),
                     repair.file_flags.empty() ? "" : "\n", file_flags_toml(repair.file_flags));
}

std::string explanation_text(const explanation& told, const fs::path& folder) {
  std::string text = as_console(explanation_lines(told));
  if (told.repair && told.repair->fault.empty() && told.repair->variant != told.against) {
    text += fmt::format("\nFor the matrix:\n\n{}\nFor your build: {}\n", repair_toml(*told.repair),
                        printable(quote_words({"flagrace", "choose", folder, "--variant",
                                               told.repair->variant, "--export", "flags"})));
  }
  return text +
         fmt::format("\nThe detail is in {}\n", printable((folder / "report.html").string()));
}

}  // namespace flagrace::results
