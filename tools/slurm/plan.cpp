#include "tools/slurm/plan.hpp"

#include "matrix/spec/node.hpp"
#include "results/data/run_folder.hpp"

namespace flagrace::tools {
namespace {

fs::path plan_file(const fs::path& run_folder) {
  return run_folder / results::shards_folder / "plan.toml";
}

}  // namespace

std::optional<cluster_plan> read_plan(const fs::path& run_folder) {
  const fs::path file = plan_file(run_folder);
  std::error_code absent;
  if (run_folder.empty() || !fs::exists(file, absent)) return std::nullopt;
  const matrix::node root = matrix::parse_toml(decode_text(read_file(file)), file);
  const double shards = root.require("shards").number();
  const strings requests = root.require("slurm").texts();
  if (!(shards >= 1 && shards <= most_shards) || requests.empty()) {
    root.refuse("the plan is damaged", "start a new run; `flagrace collate` still reads this one");
  }
  return cluster_plan{requests, static_cast<int>(shards)};
}

void write_plan(const fs::path& run_folder, const cluster_plan& plan) {
  matrix::node root;
  root.set("slurm", matrix::node::of(plan.requests));
  root.set("shards", matrix::node::of(std::to_string(plan.shards)));
  write_file(plan_file(run_folder), matrix::to_toml(root));
}

shard_files::shard_files(const fs::path& run_folder, int shard)
    : folder(run_folder / results::shards_folder / std::to_string(shard)),
      records(folder.string() + ".jsonl"),
      job_log(folder.string() + ".log"),
      done_mark(folder / "done") {}

bool shard_files::is_done() const {
  std::error_code absent;
  return fs::exists(done_mark, absent);
}

}  // namespace flagrace::tools
