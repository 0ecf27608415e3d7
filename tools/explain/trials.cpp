#include "tools/explain/trials.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "matrix/subjects/subjects.hpp"
#include "support/error.hpp"
#include "support/system/signals.hpp"
#include "support/words.hpp"

namespace flagrace::tools {

using results::status;

std::string describe_mixture(strings names, bool is_all_but) {
  constexpr std::size_t most_named = 4;
  const std::size_t count = names.size();
  names.resize(std::min(count, most_named));
  return fmt::format("the flags {} {}{}", is_all_but ? "in all but" : "only in", join(names, ", "),
                     count > most_named ? fmt::format(" and {} more", count - most_named) : "");
}

trials::trials(matrix::matrix_spec spec, const matrix::run_options& options,
               matrix::variant reference, progress& report)
    : spec_(std::move(spec)),
      reference_(std::move(reference)),
      report_(report),
      cache_(matrix::open_cache(options.build)),
      context_{spec_,
               {.jobs = options.build.jobs, .timeout_seconds = options.timeout_seconds},
               cache_,
               silent_},
      scratch_(cache_.entry("explain", "objects")),
      timeout_seconds_(options.timeout_seconds) {
  spec_.baseline = reference_.name;
  spec_.baseline_place.clear();
  subject_ = matrix::make_subject(context_);
}

trials::~trials() {
  subject_.reset();
  std::error_code ignored;
  for (const fs::path& entry : entries_) fs::remove_all(entry, ignored);
}

fs::path trials::new_folder() {
  fs::path folder = scratch_ / std::to_string(++folders_);
  fs::create_directories(folder);
  return folder;
}

void trials::remember(const trial_result& result) {
  if (!result.code.empty() && result.outcome != status::skipped && !spec_.has_check_line())
    by_code_.emplace(result.code, result);
}

void trials::build(const matrix::variant& which, trial_result& result) {
  throw_if_interrupted();
  std::vector<matrix::variant> variants = {which};
  // A kernel has a reference of its own.
  if (!spec_.is_kernel()) variants.insert(variants.begin(), reference_);
  result = {.store = which.launcher.parent_path()};
  for (const matrix::built_module& module : subject_->build(variants)) {
    const results::build_record& record = module.record;
    if (record.variant != which.name) {
      if (!module.is_ok()) {
        throw error(fmt::format("\"{}\" cannot be built: {}", record.variant, record.reason),
                    "name a variant that works with --against");
      }
      reference_code_ = record.code_hash;
      continue;
    }
    if (!module.files.empty()) entries_.insert(matrix::build_cache::entry_holding(module.files[0]));
    result.code += record.code_hash;
    if (module.is_ok()) continue;
    // A program that crashes while it lists its benchmarks has been built.
    result.outcome = module.files.empty() ? status::skipped : record.outcome;
    result.reason = record.reason;
    result.log = module.log;
  }
}

void trials::run_check(const matrix::variant& which, const std::string& description,
                       trial_result& result) {
  try {
    if (result.outcome == status::ok) {
      const results::check_record record =
          subject_->check(work_, which, {.timeout_seconds = timeout_seconds_}, {}).record;
      result.outcome = record.outcome;
      result.reason = record.reason;
      // What it was compared with has run, and is right by definition.
      if (record.outcome == status::wrong) remember({.code = reference_code_});
    }
  } catch (const matrix::variant_fault& fault) {
    result.outcome = fault.outcome;
    result.reason = fault.what();
    result.log = fault.log;
  }
  throw_if_interrupted();
  const std::string outcome = result.outcome == status::ok ? "right"
                              : result.is_faulty()         ? result.reason
                                                           : "not run: " + result.reason;
  notes_.push_back({description, outcome});
  report_.update(static_cast<double>(notes_.size()), description);
  report_.detail(fmt::format("{}: {}", description, outcome));
}

trial_result trials::find_fault(const matrix::variant& which) {
  varying_ = context_.flags_of(which);
  append(varying_, context_.flags_of(reference_));
  matrix::variant tried = which;
  tried.name += " again";
  tried.launcher = keeping_launcher(new_folder(), varying_);
  trial_result result;
  build(tried, result);
  if (result.outcome == status::skipped) {
    throw error(fmt::format("\"{}\" cannot be built: {}", which.name, result.reason),
                "flagrace check shows the log");
  }
  const trial_result built = result;
  for (const matrix::workload& work : subject_->workloads()) {
    const double start = now_seconds();
    work_ = work;
    result = built;
    notes_.clear();
    run_check(tried, which.name, result);
    if (!result.is_faulty()) continue;
    // A trial may loop for ever.
    if (result.outcome == status::wrong)
      timeout_seconds_ = std::min(timeout_seconds_, 5 + 20 * (now_seconds() - start));
    fault_ = result.outcome;
    by_name_[which.name] = result;
    remember(result);
    // Only its kernel needs to be built from here on.
    if (spec_.workloads.size() > 1) {
      spec_ = spec_.narrowed_to(work.info.name);
      subject_ = matrix::make_subject(context_);
    }
    break;
  }
  return result;
}

trial_result trials::build_and_check(matrix::variant which, const std::string& description) {
  // The subject remembers checks by the variant's name.
  which.name = fmt::format("trial {}", folders_);
  trial_result result;
  build(which, result);
  if (result.outcome != status::skipped && by_code_.contains(result.code)) {
    trial_result known = by_code_.at(result.code);
    known.store = result.store;
    return known;
  }
  run_check(which, description, result);
  remember(result);
  return result;
}

trial_result trials::check(const matrix::variant& which) {
  if (!by_name_.contains(which.name)) {
    matrix::variant tried = which;
    tried.launcher = keeping_launcher(new_folder(), varying_);
    by_name_[which.name] = build_and_check(tried, which.name);
  }
  return by_name_.at(which.name);
}

trial_result trials::check(matrix::variant which, const std::map<std::string, fs::path>& objects,
                           const std::string& description) {
  which.pgo = false;
  which.launcher = handing_launcher(new_folder(), varying_, objects);
  return build_and_check(which, description);
}

effect trials::effect_of(const trial_result& result) const {
  if (result.outcome == status::ok) return effect::gone;
  // A mixture may crash for reasons of its own, such as two layouts of one type.
  const bool is_like_it = result.outcome == status::wrong || result.outcome == fault_;
  return is_like_it ? effect::shown : effect::unknown;
}

}  // namespace flagrace::tools
