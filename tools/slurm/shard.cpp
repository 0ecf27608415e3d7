#include "tools/slurm/shard.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "matrix/race/run_place.hpp"
#include "support/error.hpp"
#include "tools/bundle/bundle.hpp"
#include "tools/slurm/node_type.hpp"
#include "tools/slurm/plan.hpp"

namespace flagrace::tools {
namespace {

/// Further apart than a shard has blocks, so that no two shards draw the same orders.
constexpr std::uint64_t seed_stride = 1'000'003;

/// The few blocks of a type that no shard finished on would give a table without verdicts.
void set_aside_if_moved(const shard_files& files, const std::string& machine, progress& report) {
  if (!results::is_run_folder(files.folder)) return;
  const std::string before = results::read_run_info(files.folder).machines.at(0).name;
  if (before == machine) return;
  const fs::path aside = matrix::create_dated_folder(files.folder.parent_path(), "set-aside");
  std::error_code no_records;
  fs::rename(files.records, files.folder / results::samples_file, no_records);
  fs::rename(files.folder, aside);
  report.warn(fmt::format("this shard began on {}, and starts afresh on {}; what it had is in {}",
                          before, machine, aside.string()));
}

}  // namespace

bool is_built_on_nodes(const matrix::matrix_spec& spec) {
  return spec.kind.builds_itself || !spec.code_with_settings().text("check_command").empty() ||
         !spec.code_with_settings().text("check_output").empty();
}

void run_shard(matrix::matrix_spec spec, matrix::run_options options, int shard, progress& report) {
  const fs::path whole = options.out;
  const std::optional<cluster_plan> plan = read_plan(whole);
  if (!plan || shard >= plan->total()) {
    throw input_error(fmt::format("{} has no shard {}", whole.string(), shard),
                      "--shard is for the jobs that --slurm submits, and counts from 0");
  }
  const shard_files files(whole, shard);
  const std::string machine =
      node_type_here(request_labels(plan->requests)[plan->request_of(shard)],
                     std::ranges::any_of(matrix::expand_variants(spec), &matrix::variant::is_gpu));
  set_aside_if_moved(files, machine, report);

  const results::run_info info = results::read_run_info(whole);
  options.out = files.folder;
  options.resume = true;
  options.budget_seconds = info.budget_seconds / plan->shards;
  options.seed = info.seed + seed_stride * static_cast<std::uint64_t>(shard + 1);
  options.shard = {.run_folder = whole,
                   .records = files.records.lexically_relative(whole),
                   .machine = machine,
                   .start_share = static_cast<double>(shard % plan->shards) / plan->shards};
  if (const auto bundle = read_bundle_index(installation_root());
      bundle && !spec.kind.builds_itself) {
    // The user's benchmarks may read files beside the matrix that it does not list.
    std::error_code absent;
    spec.folder = fs::is_directory(bundle->matrix_folder, absent)
                      ? bundle->matrix_folder
                      : bundled_copy(installation_root(), bundle->matrix_folder);
  }
  // A cache that nodes share would need locks that work across them.
  const fs::path cache = files.folder.string() + ".cache";
  if (!is_built_on_nodes(spec) || !options.build.no_build) options.build.cache = cache;
  {
    matrix::run current(spec, options, report);
    current.build();
    current.check();
    current.race();
  }
  std::error_code ignored;
  fs::remove_all(cache, ignored);
  // The records are closed first: only then does a network file system show them to others.
  write_file(files.done_mark, matrix::timestamp() + '\n');
}

}  // namespace flagrace::tools
