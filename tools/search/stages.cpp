#include "tools/search/stages.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "matrix/subjects/subjects.hpp"
#include "support/hash.hpp"
#include "support/system/signals.hpp"

namespace flagrace::tools {
namespace {

/// Beside a stage's run folder: the code hashes of the candidates that there was time to build.
fs::path plan_file(const fs::path& stage) { return stage.string() + ".built"; }

}  // namespace

candidate_result overall_result(const results::summary& tables, const std::string& variant_name) {
  std::vector<results::weighted_ratio> parts;
  for (const results::ranking& ranking : tables.rankings) {
    if (ranking.baseline.empty()) continue;
    const results::row* row = tables.find(ranking, ranking.timer, variant_name);
    if (row == nullptr || row->outcome != results::status::ok || !row->speedup) {
      return {.reason = row != nullptr ? row->reason : "it was not timed"};
    }
    parts.push_back({*row->speedup});
  }
  if (parts.empty())
    return {.reason = tables.rows.empty() ? "there is no workload" : tables.rows[0].reason};
  return {results::mean_over_workloads(parts)};
}

search_stages::search_stages(const matrix::matrix_spec& spec, const matrix::run_options& options,
                             progress& report)
    : spec_(spec),
      options_(options),
      report_(report),
      cache_(options.build.cache.empty() ? matrix::default_cache_folder() : options.build.cache,
             options.build.cache_limit_bytes),
      context_{spec, options.build, cache_, silent_},
      subject_(matrix::make_subject(context_)),
      began_(now_seconds()) {
  context_.options.layouts = 1;
  context_.options.timeout_seconds = options.timeout_seconds;
}

void search_stages::open(const fs::path& folder) {
  folder_ = folder / "stages";
  earlier_seconds_ = parse_number(read_start(folder_ / "seconds")).value_or(0);
}

double search_stages::spent_seconds() const { return earlier_seconds_ + now_seconds() - began_; }

void search_stages::save_time() const {
  write_file(folder_ / "seconds", fmt::format("{}\n", spent_seconds()));
  report_.update(spent_seconds(), fmt::format("stage {}", count_));
}

fs::path search_stages::folder_of(int number) const {
  return folder_ / fmt::format("{:02}", number);
}

bool search_stages::is_out_of_time(double limit_seconds) {
  const fs::path file = plan_file(folder_of(count_ + 1));
  if (!fs::exists(file) && count_ > 0 && spent_seconds() > limit_seconds) write_file(file, "");
  const bool is_skipped = fs::exists(file) && fs::is_empty(file);
  if (is_skipped) ++count_;
  return is_skipped;
}

std::string search_stages::fingerprint(const matrix::variant& which) {
  std::string all;
  for (const matrix::built_module& module : subject_->build({which}))
    all += module.sources_hash + module.compiler.identity;
  return hash_of(all + subject_->input_hash());
}

std::vector<std::string> search_stages::build(const stage_plan& plan) {
  if (fs::exists(plan_file(last_folder()))) return split(read_file(plan_file(last_folder())), "\n");
  strings codes;
  double batch_seconds = 0;
  for (auto first = plan.candidates.begin(); first != plan.candidates.end();) {
    const double start = spent_seconds();
    if (codes.size() >= 2 && !plan.keeps_all && start + batch_seconds > plan.build_until_seconds)
      break;
    const std::vector<matrix::variant> batch(
        first, first + std::min<std::ptrdiff_t>(context_.jobs(), plan.candidates.end() - first));
    const std::vector<matrix::built_module> modules = subject_->build(batch);
    for (const matrix::variant& which : batch) {
      std::string code = which.backend_name;
      for (const matrix::built_module& module : modules) {
        if (module.record.variant == which.name)
          code += module.record.code_hash.empty() ? which.name : module.record.code_hash;
      }
      codes.push_back(hash_of(code));
    }
    first += static_cast<std::ptrdiff_t>(batch.size());
    batch_seconds = spent_seconds() - start;
    save_time();
  }
  write_file(plan_file(last_folder()), join(codes, "\n"));
  return codes;
}

results::summary search_stages::race(const std::vector<matrix::variant>& variants,
                                     const stage_plan& plan) {
  matrix::matrix_spec spec = spec_;
  spec.only_variants = variants;
  spec.baseline = variants[0].name;
  matrix::run_options options = options_;
  options.out = last_folder();
  options.resume = true;
  // Only the last stage is reported.
  options.confirms = plan.keeps_all;
  options.budget_seconds = plan.race_seconds;
  options.build.layouts = plan.layouts;
  if (!results::is_run_folder(options.out) || results::load_run(options.out).is_partial) {
    matrix::run stage(spec, options, silent_);
    stage.build();
    stage.check();
    stage.race();
    save_time();
  }
  return results::summarize(results::load_run(options.out));
}

std::map<std::string, candidate_result> search_stages::next(const stage_plan& plan) {
  ++count_;
  const strings codes = build(plan);
  was_cut_short_ = codes.size() < plan.candidates.size();
  std::vector<matrix::variant> distinct;
  std::map<std::string, std::string> name_of_code;
  for (std::size_t i = 0; i < codes.size(); ++i) {
    if (i > 0 && codes[i] != codes[0] && plan.skips_known_code && timed_code_.contains(codes[i]))
      continue;
    const bool is_new = name_of_code.try_emplace(codes[i], plan.candidates.at(i).name).second;
    if (is_new || plan.keeps_all) distinct.push_back(plan.candidates[i]);
  }
  timed_code_.insert(codes.begin(), codes.end());

  const bool has_race = distinct.size() > 1 || plan.keeps_all;
  const results::summary tables = has_race ? race(distinct, plan) : results::summary();
  std::map<std::string, candidate_result> all;
  for (std::size_t i = 0; i < codes.size(); ++i) {
    if (!name_of_code.contains(codes[i])) continue;
    const std::string& name = plan.candidates[i].name;
    all[name] = has_race ? overall_result(tables, plan.keeps_all ? name : name_of_code[codes[i]])
                         : candidate_result{{{1, 1, 1}}};
    all[name].is_same_code = codes[i] == codes[0];
    report_.detail(fmt::format(
        "stage {}: {}: {}", count_, name,
        all[name].gain ? fmt::format("{:.3f}x", all[name].gain->value) : all[name].reason));
  }
  return all;
}

}  // namespace flagrace::tools
