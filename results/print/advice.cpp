// A recommendation as text, as flags, as a CMake preset and as an export's README.

#include <fmt/core.h>

#include "results/data/encode.hpp"
#include "results/print/document/document.hpp"
#include "results/print/document/numbers.hpp"
#include "results/print/document/report.hpp"
#include "results/print/handover/cmake.hpp"
#include "results/print/printers.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/words.hpp"

namespace flagrace::results {
namespace {

std::string cost_text(const choice& made) {
  strings parts;
  const auto add = [&](const char* what, const std::string& own, const std::string& baseline) {
    if (own.empty()) return;
    const bool has_contrast = !baseline.empty() && made.variant.name != made.baseline;
    parts.push_back(
        fmt::format("{} {}{}", what, own, has_contrast ? " (baseline " + baseline + ")" : ""));
  };
  const auto time = [](const build_cost& it) {
    return it.seconds ? time_text(*it.seconds * 1e9) : "";
  };
  const auto size = [](const build_cost& it) {
    return it.code_bytes ? bytes_text(static_cast<double>(*it.code_bytes)) : "";
  };
  add("build time", time(made.cost), time(made.baseline_cost));
  add("code size", size(made.cost), size(made.baseline_cost));
  add("max error", error_text(made.max_error), error_text(made.baseline_max_error));
  return join(parts, ", ");
}

void add_choice(document& to, const choice& made) {
  facts list;
  const auto add = [&](const char* label, const std::string& text) {
    if (!text.empty()) list.lines.emplace_back(label, text);
  };
  add("ship", made.variant.name);
  add("flags", quote_words(made.handed.cxx_flags));
  for (const file_flags& entry : made.variant.file_flags)
    add("file flags", entry.match + ": " + quote_words(entry.flags));
  add("cuda flags", made.variant.cuda_flags);
  add("configure", join(made.variant.configure_args, " "));
  list.unbroken = list.lines.size();
  if (made.variant.name == made.baseline) {
    add("gain", "none: keep the baseline");
  } else {
    const std::string mean =
        made.workloads > 1 ? fmt::format(", as the geometric mean of {} races", made.workloads)
                           : "";
    add("gain", fmt::format("{} over {}{}", gain_text(made.gain), made.baseline, mean));
    if (made.workloads > 1) add("worst", gain_text(made.worst_gain) + " on " + made.worst_workload);
  }
  if (!made.tied_with.empty()) {
    add("tied with", join(made.tied_with, ", ") + "; none of them is safer");
  }
  add("cost", cost_text(made));
  for (const std::string& warning : made.warnings) add("warning", warning);
  to.emplace_back(std::move(list));

  table parts{
      "What each axis contributes, with the others as chosen",
      {{"axis", "", true}, {"baseline", "", true}, {"chosen", "", true}, {"gain", "", true}}};
  for (const contribution& it : made.contributions) {
    parts.rows.push_back({it.axis, it.from.empty() ? "none" : it.from,
                          it.to.empty() ? "none" : it.to,
                          it.gain ? gain_text(*it.gain) : "not timed on its own"});
  }
  add_table(to, std::move(parts));
}

void add_levels(document& to, const std::vector<level_choice>& levels) {
  table content{"What each instruction level is worth",
                {{"for", "", true},
                 {"ship", "", true},
                 {"gain", "", true},
                 {"over the level below", "", true}}};
  for (const level_choice& it : levels) {
    content.rows.push_back(
        {it.level, it.variant, gain_text(it.gain), it.step ? gain_text(*it.step) : ""});
  }
  add_table(to, std::move(content));
}

/// Flags that are not exported name the installed headers, and the profile in the run folder.
places places_as_they_are(const choice& made, const fs::path& headers) {
  return {headers, made.handed.profile};
}

std::string code_block(const strings& lines) {
  // A line of the user's may hold a fence of its own.
  std::string fence = "```";
  while (contains(join(lines, "\n"), fence)) fence += '`';
  return fmt::format("{0}sh\n{1}\n{0}\n", fence, join(lines, "\n"));
}

}  // namespace

std::string emit_text(const recommendation& advice) {
  document content;
  for (const choice& made : advice.by_machine) {
    content.emplace_back(heading{made.machine});
    add_choice(content, made);
  }
  if (!advice.by_machine.empty()) content.emplace_back(heading{"One choice for all machines"});
  if (advice.overall) {
    add_choice(content, *advice.overall);
    add_levels(content, advice.by_level);
  } else {
    content.emplace_back(paragraph{"None: no variant is ok on all of them."});
  }
  return as_console(content);
}

std::string emit_flags(const recommendation& advice, const fs::path& headers) {
  if (!advice.overall) {
    throw error("no one variant is ok on every machine",
                "--emit text or cmake-preset gives a choice for each machine");
  }
  const choice& made = *advice.overall;
  places where = places_as_they_are(made, headers);
  if (made.handed.is_profile_by_path) where.profile.clear();
  return printable(quote_words(with_ndebug(flags_of(made, where), made).cxx)) + '\n';
}

std::string emit_reminders(const recommendation& advice, bool is_preset) {
  if (!advice.overall) return {};
  const choice& made = *advice.overall;
  const handover& handed = made.handed;
  std::string out = "chosen: " + printable(made.variant.name) + '\n';
  const auto add = [&](const char* label, bool applies, const std::string& text) {
    if (applies) out += fmt::format("{}: {}\n", label, printable(text));
  };
  const auto lacks = [&](bool applies, const std::string& text) {
    add("not included", applies, text);
  };
  const bool has_profile = !handed.profile.empty() && (is_preset || !handed.is_profile_by_path);
  for (const file_flags& entry : made.variant.file_flags) {
    lacks(true, fmt::format("{} for {}; --export DIR carries that", quote_words(entry.flags),
                            entry.match));
  }
  if (is_preset) {
    lacks(!other_configure_args(made).empty(),
          "the arguments " + quote_words(other_configure_args(made)));
    add("note", true,
        "A target's own options come after a preset's flags. --export puts the flags last.");
  } else {
    lacks(!handed.cxx.empty(), fmt::format("the compilers, {} and {}", handed.cxx,
                                           handed.cc.empty() ? "its C compiler" : handed.cc));
    lacks(!handed.libraries.empty(), "the libraries " + quote_words(handed.libraries));
    lacks(!handed.configure_args.empty(),
          "the configure arguments " + quote_words(handed.configure_args));
    lacks(!handed.profile.empty() && !has_profile, "the profile; --export DIR carries it");
  }
  add("note", has_profile,
      "The flags name the profile in the run folder. --export DIR carries a copy.");
  for (const std::string& text : gaps_of(made)) add("note", true, text);
  for (const std::string& text : made.warnings) add("warning", true, text);
  return out;
}

std::string emit_readme(const choice& made, const summary& results, const std::string& proof) {
  document evidence;
  add_choice(evidence, made);
  evidence.emplace_back(paragraph{proof});
  for (const std::string& text : gaps_of(made)) evidence.emplace_back(paragraph{text});
  add_context(evidence, results);
  const strings others = other_configure_args(made);
  std::string text =
      "# The build that flagrace chose\n\nThis folder can be moved and committed. With its path in "
      "`$FLAGS`, use one of these:\n\n" +
      code_block(
          {R"(. "$FLAGS/env.sh" && make CFLAGS="$CFLAGS" CXXFLAGS="$CXXFLAGS"   # or any other build line)",
           R"(make -f Makefile -f "$FLAGS/flagrace.mk"                          # or include it there)",
           R"(cmake -C "$FLAGS/flagrace.cmake" -S . -B build)" +
               (others.empty() ? "" : ' ' + quote_words(others)),
           R"(meson setup build --native-file "$FLAGS/meson.ini")"}) +
      (made.variant.file_flags.empty()
           ? ""
           : "\nSome files have flags of their own. `flagrace.cmake` sets those itself. In the "
             "other builds the\nscripts in `compilers/` add them, so the build must call `$CC` and "
             "`$CXX`.\n") +
      "\n## The evidence\n\n" + as_markdown(evidence);
  if (!made.variant.pgo) return text;
  const handover& handed = made.handed;
  return text +
         "\n## Training the profile afresh\n\nA profile goes stale, without a warning, when the "
         "sources or the compiler "
         "change. In a clean copy of the\nproject, give `train.sh` a line that builds and one that "
         "runs typical work. "
         "Then build again from clean.\n\n" +
         code_block({R"(sh "$FLAGS/train.sh" )" +
                     quote_words({handed.build_line.empty() ? "make" : handed.build_line,
                                  handed.run_line.empty() ? "./your-program" : handed.run_line})});
}

std::string emit_cmake_preset(const recommendation& advice, const fs::path& headers) {
  strings configures;
  strings builds;
  const auto add = [&](const std::string& name, const choice& made) {
    configures.push_back(print_configure_preset(name, made, places_as_they_are(made, headers)));
    builds.push_back(fmt::format(R"(
    {{"name": {0}, "configurePreset": {0}, "configuration": "Release"}})",
                                 json_string(name)));
  };
  if (advice.overall) add("flagrace", *advice.overall);
  for (const choice& made : advice.by_machine) add("flagrace-" + file_safe(made.machine), made);
  return fmt::format(R"({{
  "version": 3,
  "configurePresets": [{}
  ],
  "buildPresets": [{}
  ]
}}
)",
                     join(configures, ","), join(builds, ","));
}

}  // namespace flagrace::results
