#pragma once

// What `flagrace explain` found out about a variant.

#include "results/data/file_flags.hpp"
#include "results/data/ratio.hpp"

namespace flagrace::results {

/// One build that was checked on the way.
struct trial_note {
  std::string build;
  /// `right`, or what was amiss.
  std::string outcome;
};

struct blamed_function {
  std::string name;
  /// `file:line`, if known.
  std::string place;
  /// For a library's function: those through which the user's code reaches it, innermost first.
  strings callers;
  /// Whether the fault needs other functions to be inlined here, and so may lie in one of those.
  bool may_be_callee = false;
};

struct sanitizer_report {
  /// What is amiss, and then where.
  strings lines;
  bool is_in_blamed_code = false;
};

struct repair_info {
  /// Its name in the run.
  std::string variant;
  strings flags;
  /// Those to add to the matrix's own.
  std::vector<results::file_flags> file_flags;
  /// Why it does not pass the checks; empty if it does.
  std::string fault;
  /// Over the right variant: the repair's, and that of the wrong one.
  std::optional<ratio> speedup;
  std::optional<ratio> wrong_speedup;
  /// Of the wrong variant's gain in speed, if that is well beyond the noise. From 0 to 1.
  std::optional<double> share_kept;
};

/// What a change does to the time of an item.
struct time_change {
  ratio speedup;
  double ns = 0;
  /// Of the whole difference between the two variants.
  double share = 0;
};

/// One of the things that two variants differ in.
struct difference_share {
  std::string name;
  /// When it is the only change, and when it is made after all the others.
  std::optional<time_change> alone;
  std::optional<time_change> last;
  /// Why one of those is missing.
  std::string fault;
};

struct function_times {
  std::string name;
  double against_ns = 0;
  double variant_ns = 0;
};

/// A line of source or an instruction.
struct listing_line {
  /// Its number, or its offset in the function.
  std::string label;
  std::string text;
  int samples = 0;
};

/// Why a loop stayed scalar, and what may change that.
struct loop_advice {
  std::string reason;
  std::string flags;
  std::string source_change;
};

/// A loop in one variant.
struct loop_listing {
  /// `file:line`.
  std::string place;
  std::string function;
  /// Of all the variant's samples.
  double share = 0;
  /// `scalar`, `256-bit`, or empty.
  std::string width;
  /// The compiler's own words, if it stayed scalar.
  std::string remark;
  loop_advice advice;
  std::vector<listing_line> source;
  std::vector<listing_line> code;
};

struct loop_pair {
  loop_listing against;
  loop_listing variant;
};

/// A flag that a remark suggested, raced on top of the faster variant.
struct raced_advice {
  std::string flags;
  std::string place;
  std::string added_to;
  std::optional<ratio> speedup;
  bool is_faster = false;
  bool is_checked = false;
  std::string fault;
};

struct explanation {
  /// `wrong` or `speed`.
  std::string kind;
  std::string variant;
  std::string against;
  std::string workload;
  /// The least flags that cause the effect. Empty if none was shown to.
  strings flags;
  strings files;
  std::vector<blamed_function> functions;
  strings notes;
  double seconds = 0;

  /// For a wrong variant: what its check said.
  std::string symptom;
  /// What makes it right when it follows the variant's flags, if anything does.
  strings undo;
  bool is_link_time = false;
  /// Whether the flags rely on the absence of undefined behaviour.
  bool is_undefined = false;
  /// Empty if they found nothing, and absent if they did not run.
  std::optional<std::vector<sanitizer_report>> sanitizers;
  std::vector<trial_note> trials;
  std::optional<repair_info> repair;

  /// For a right one. Times are for one `item_unit`.
  std::optional<ratio> speedup;
  bool is_different = false;
  double against_ns = 0;
  double variant_ns = 0;
  std::string item_unit;
  /// The least flags together come first, if there are any.
  std::vector<difference_share> shares;
  /// Each with the largest part in the difference first.
  std::vector<function_times> times;
  std::vector<loop_pair> loops;
  std::vector<raced_advice> advice;
};

}  // namespace flagrace::results
