#include "tools/explain/fault.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/error.hpp"
#include "tools/explain/flag_blame.hpp"
#include "tools/explain/function_blame.hpp"
#include "tools/explain/sanitizers.hpp"

namespace flagrace::tools {
namespace {

/// What a hint multiplies the odds of a suspect by.
constexpr double strong_hint = 1000;

double weight_for(const flag_part& part, const trial_result& fault) {
  if (fault.outcome == results::status::failed && part.kind == part_kind::assumption)
    return 4 * part.weight;
  const std::string said = lower(fault.reason);
  const bool shows_nan = contains(said, "nan") || contains(said, "inf");
  return part.weight * (shows_nan && part.name() == "-ffinite-math-only" ? 10 : 1);
}

class fault_tracer {
 public:
  fault_tracer(trials& session, const matrix::variant& variant, const trial_result& fault)
      : session_(session), variant_(variant), fault_(fault) {}

  fault_findings run(const matrix::variant& against, bool uses_sanitizers) {
    told_.symptom = fault_.reason;
    told_.workload = session_.workload_name();
    const std::optional<blamed_flags> blamed = find_flags(against);
    if (uses_sanitizers && (!blamed || !blamed->has(part_kind::floating_point)))
      run_sanitizers(session_, variant_, told_);
    if (blamed) locate(*blamed);
    sort_reports(told_);
    return {told_, blamed ? repairs() : std::vector<matrix::variant>()};
  }

 private:
  void locate(const blamed_flags& blamed) {
    told_.flags = blamed.words();
    told_.undo = blamed.undo;
    told_.is_undefined = blamed.has(part_kind::assumption);
    cured_ = blamed.cured;
    pair_files();
    find_places();
  }

  std::optional<blamed_flags> find_flags(const matrix::variant& against) {
    const matrix::variant base = with_flags_of(against, variant_);
    const flag_question question{
        [&](const matrix::variant& which) { return session_.effect_of(session_.check(which)); },
        [&](const flag_part& part) { return weight_for(part, fault_); }};
    auto blamed = blame_flags({base, variant_, session_.context()}, question);
    if (blamed) return blamed;
    if (const trial_result other = session_.check(against); other.is_faulty()) {
      throw input_error(fmt::format("\"{}\" does not work either: {}", against.name, other.reason),
                        "name one that does with --against, such as --against -O0");
    }
    matrix::variant plainest = base;
    plainest.flags = {"-O0"};
    plainest.pgo = false;
    if (base.flags != plainest.flags)
      blamed = blame_flags({plainest, variant_, session_.context()}, question);
    if (blamed)
      told_.notes.emplace_back(
          "Its backend, compiler or revision is wrong with the other variant's flags too, so it "
          "was compared with -O0.");
    return blamed;
  }

  /// The suspects are the files whose code the flags change, and last the link.
  void pair_files() {
    const std::string hints = sanitizer_hints(told_);
    const compiled_files right = kept_files(session_.check(cured_).store);
    for (const auto& [key, wrong] : kept_files(fault_.store)) {
      const auto twin = right.find(key);
      if (twin == right.end()) continue;
      const std::size_t changes = changed_functions(wrong, twin->second);
      if (changes == 0) {
        unchanged_[key] = wrong.object;
        continue;
      }
      files_.push_back({key, twin->second, wrong});
      const bool is_named = contains(hints, wrong.source.filename().string() + ':');
      weights_[key] = static_cast<double>(changes) * (is_named ? strong_hint : 1);
    }
    std::ranges::stable_sort(files_, {}, [](const file_pair& it) { return it.wrong.source; });
  }

  std::string name_of(std::size_t suspect) const {
    return suspect == files_.size()
               ? "the link"
               : name_in_project(files_[suspect].wrong.source, session_.context().spec);
  }

  effect link(std::map<std::string, fs::path> objects, const suspect_set& wrong,
              const std::string& description) {
    for (std::size_t at = 0; at < files_.size(); ++at)
      objects.emplace(files_[at].key,
                      (wrong.contains(at) ? files_[at].wrong : files_[at].right).object);
    objects.insert(unchanged_.begin(), unchanged_.end());
    return session_.effect_of(
        session_.check(wrong.contains(files_.size()) ? variant_ : cured_, objects, description));
  }

  void find_places() {
    std::vector<suspect> suspects;
    for (const file_pair& file : files_) suspects.push_back({weights_.at(file.key)});
    const auto startup = [&](const matrix::variant& which) {
      return session_.context().probe(which).float_startup;
    };
    suspects.push_back({startup(variant_) != startup(cured_) ? strong_hint * strong_hint : 0.1});
    inquiry asked(suspects, [&](const suspect_set& on, bool is_all_but) {
      strings names;
      for (std::size_t at = 0; at < suspects.size(); ++at) {
        if (on.contains(at) != is_all_but) names.push_back(name_of(at));
      }
      return link({}, on, describe_mixture(names, is_all_but));
    });
    culprits_ = asked.culprits();
    // Wrong functions in files that are otherwise right are proof against those files too.
    suspect_set blamed = culprits_;
    if (!find_functions(blamed, asked.all_but({}))) {
      blamed = asked.with_accomplices(culprits_);
      if (blamed != culprits_) find_functions(blamed, asked.all_but({}));
    }
    if (blamed.empty()) culprits_.clear();
    told_.is_link_time = blamed.erase(files_.size()) > 0;
    for (const std::size_t at : blamed) add_file(name_of(at));
    const bool is_flushing = told_.is_link_time && startup(variant_) != startup(cured_);
    if (is_flushing && blamed.empty()) find_flushed_functions();
    for (const results::blamed_function& function : told_.functions)
      add_file(function.place.substr(0, function.place.rfind(':')));
    if (is_flushing) {
      told_.notes.emplace_back(
          "The link adds start-up code that flushes subnormal numbers to zero, in the whole "
          "process. No flag for a file undoes that.");
    }
  }

  void add_file(const std::string& name) {
    if (!name.empty() && !contains(told_.files, name)) told_.files.push_back(name);
  }

  bool find_functions(const suspect_set& blamed, const suspect_set& all) {
    function_question question{.is_clang = session_.context().probe(variant_).is_clang,
                               .hint = sanitizer_hints(told_)};
    for (const std::size_t at : blamed) {
      if (at < files_.size()) question.files.push_back(files_[at]);
    }
    if (question.files.empty()) return false;
    // With the link to blame as well, it would show the fault whatever the functions are.
    const bool is_link_wrong = !culprits_.contains(files_.size());
    question.trial = [&](auto objects, bool is_rest_wrong, const std::string& description) {
      suspect_set wrong = is_rest_wrong ? all : blamed;
      if (!is_link_wrong) wrong.erase(files_.size());
      return link(std::move(objects), wrong, description);
    };
    told_.functions = blame_functions(question, session_).functions;
    return !told_.functions.empty();
  }

  /// Those that go wrong when subnormal numbers are flushed, though their code is not to blame.
  void find_flushed_functions() {
    const matrix::compiler_probe& compiler = session_.context().probe(variant_);
    if (compiler.target != architecture::x86_64) return;
    function_question question{.is_clang = compiler.is_clang, .is_about_flushing = true};
    for (const auto& [key, file] : kept_files(session_.check(cured_).store))
      question.files.push_back({key, file, file});
    std::ranges::sort(question.files, {}, [](const file_pair& it) { return it.right.source; });
    question.trial = [&](auto objects, bool /*is_rest_wrong*/, const std::string& description) {
      return link(std::move(objects), {}, description);
    };
    const blamed_functions found = blame_functions(question, session_);
    told_.functions = found.functions;
    for (const std::size_t at : found.files)
      add_file(name_in_project(question.files[at].right.source, session_.context().spec));
  }

  /// A header's function may be as wrong in files that the check does not exercise, and a test may
  /// have its own copy of it.
  suspect_set files_to_mend() {
    std::vector<results::blamed_function> shared = told_.functions;
    std::erase_if(shared, [&](const results::blamed_function& function) {
      return function.place.empty() || std::ranges::any_of(culprits_, [&](std::size_t at) {
               return function.place.starts_with(name_of(at) + ':');
             });
    });
    suspect_set all = shared.empty() ? suspect_set() : files_holding(shared, files_, session_);
    all.insert(culprits_.begin(), culprits_.end());
    return all;
  }

  std::vector<matrix::variant> repairs() {
    const matrix::matrix_spec& spec = session_.context().spec;
    if (spec.is_kernel() || told_.undo.empty() || culprits_.empty() ||
        culprits_.contains(files_.size()) || (spec.has_check_line() && told_.functions.empty())) {
      return {cured_};
    }
    const suspect_set files = files_to_mend();
    if (files.size() == files_.size() + unchanged_.size()) return {cured_};
    std::vector<results::file_flags> added;
    for (const std::size_t at : files) {
      const fs::path name = fs::path(name_of(at)).relative_path();
      if (std::ranges::count(added, name.string(), &results::file_flags::match) == 0)
        added.push_back({name, told_.undo});
    }
    const matrix::variant mended = matrix::with_file_flags(variant_, added);
    if (spec.has_check_line() && !fault_.code.empty() &&
        session_.check(mended).code == fault_.code) {
      told_.notes.emplace_back(
          "Only the check is built from those files. To mend them would leave the raced program as "
          "it is, so the repair is for all files.");
      return {cured_};
    }
    return {mended, cured_};
  }

  trials& session_;
  const matrix::variant& variant_;
  const trial_result& fault_;
  /// The variant without the flags that are to blame.
  matrix::variant cured_;
  std::vector<file_pair> files_;
  std::map<std::string, double> weights_;
  std::map<std::string, fs::path> unchanged_;
  suspect_set culprits_;
  results::explanation told_;
};

}  // namespace

fault_findings trace_fault(trials& session, const matrix::variant& against,
                           const matrix::variant& variant, const trial_result& fault,
                           bool uses_sanitizers) {
  return fault_tracer(session, variant, fault).run(against, uses_sanitizers);
}

}  // namespace flagrace::tools
