#include <fmt/core.h>

#include <algorithm>

#include "matrix/build/failures.hpp"
#include "results/print/printers.hpp"
#include "support/error.hpp"
#include "support/system/signals.hpp"
#include "support/words.hpp"
#include "tools/cli/arguments.hpp"
#include "tools/slurm/cluster_run.hpp"
#include "tools/slurm/shard.hpp"

namespace flagrace::cli {
namespace {

class run_command : public command {
 public:
  void add_options(CLI::App& app) override {
    race_.add_to(app);
    app.add_flag("--strict", strict_, "Exit with 1 if any variant is wrong or failed");
    add_read(app, "--fail-if-slower", gate().fail_if_slower, parse_share,
             "Exit with 1 if a revision is slower than the first by more than this")
        ->type_name("PERCENT");
    app.add_flag("--fail-if-unsure", gate().fail_if_unsure,
                 "Also exit with 1 if the budget ends before that is decided");
    app.add_option("--slurm", cluster_.requests,
                   "Run on a cluster, with these sbatch options; once for each node type")
        ->type_name("\"OPTIONS\"");
    add_read(app, "--shards", cluster_.shards, count_between(1, tools::most_shards),
             "Jobs for each --slurm, which share the budget (1)")
        ->type_name("N");
    add_read(app, "--shard", shard_, count_between(0, tools::most_shards - 1),
             "Run one shard of the run in --out here, as its job does")
        ->type_name("N");
  }

  int run(const strings& command_line) override {
    const bool is_recalled = !race_.matrix.is_given();
    // Where it ran is stored with the run: only today's cluster options count.
    if (is_recalled) race_.recall(*this, command_line, [&] { cluster_ = {}; });
    const matrix::run_options options = race_.run_options(command_line);
    progress report(race_.build.level());
    if (shard_) {
      if (!cluster_.requests.empty())
        throw input_error("--shard is for the jobs that --slurm submits", "did you mean --shards?");
      if (auto& prebuilt = race_.matrix.asked.prebuilt) prebuilt->prefers_copies = true;
      tools::run_shard(race_.matrix.load(), options, *shard_, report);
      return exit_done;
    }
    // A run that began on a cluster is resumed there.
    const bool is_on_cluster =
        !cluster_.requests.empty() || (options.resume && tools::read_plan(options.out));
    if (cluster_.shards && !is_on_cluster)
      throw input_error("--shards needs --slurm", "add --slurm \"--partition=NAME\"");

    // What a cluster's run goes on with is in its folder, whatever has become of the matrix.
    std::optional<matrix::matrix_spec> spec;
    if (!is_on_cluster || !is_recalled)
      require_revisions_to_gate(spec.emplace(race_.matrix.load()));
    if (is_on_cluster) {
      tools::cluster_run jobs(spec, options, cluster_, report);
      return conduct(jobs.folder(), report, [&] {
        const std::vector<int> lost = jobs.measure();
        if (lost.empty()) return;
        publish_so_far(jobs.folder());
        throw error(fmt::format("{} shard{} lost, so the run is not complete", lost.size(),
                                lost.size() == 1 ? " was" : "s were"));
      });
    }
    matrix::run current(*spec, options, report);
    return conduct(current.folder(), report, [&] {
      current.build();
      current.check();
      current.race();
    });
  }

 private:
  void publish_so_far(const fs::path& folder) const {
    const results::measurements data = results::load_run(folder);
    if (!data.blocks.empty()) race_.publish(results::decide(data), folder);
  }

  /// Calls `measure`, and then reports what the folder holds. Returns the exit status.
  int conduct(const fs::path& folder, progress& report,
              const std::function<void()>& measure) const {
    const std::string resume = quote_words({"flagrace", "run", "--resume", "--out", folder});
    try {
      measure();
    } catch (const interrupted&) {
      report.say("");
      publish_so_far(folder);
      report.warn("interrupted; to continue: " + resume);
      return exit_interrupted;
    } catch (const input_error&) {
      throw;
    } catch (const error& problem) {
      throw error(problem.what(), fmt::format("{}{}nothing stored is lost: {}", problem.remedy(),
                                              problem.remedy().empty() ? "" : "; ", resume));
    }
    const results::decided_summary tables = results::decide(results::load_run(folder));
    report.say("stored in " + folder.string());
    if (std::ranges::any_of(tables.rows, [](const results::row& row) {
          return row.outcome == results::status::failed && matrix::may_be_the_machines(row.reason);
        })) {
      report.warn("a variant failed, perhaps through no fault of its own; to try it again: " +
                  resume);
    }
    race_.publish(tables, folder);
    if (tables.changes) {
      write_file(folder / "compare.md",
                 results::print_comparison_markdown(*tables.changes, tables.gate));
      if (tables.gate.exit_status != exit_done) return tables.gate.exit_status;
    }
    if (!has_ok_variant(tables)) {
      throw error("nothing could be measured",
                  "see the reasons above, and the logs in " + folder.string());
    }
    const auto is_untimed = [&](const results::row& row) {
      return row.outcome != results::status::ok || tables.variant(row.variant).is_emulated;
    };
    if (std::ranges::all_of(tables.rows, is_untimed)) {
      throw error("nothing could be measured, since emulated variants are only checked",
                  "`flagrace check` asks for no more than that; race them on an Arm machine");
    }
    return strict_ && has_fault(tables) ? exit_found_fault : exit_done;
  }

  results::verdict_rules& gate() { return race_.build.options.rules; }

  void require_revisions_to_gate(const matrix::matrix_spec& spec) {
    require_limit_for_doubt(gate().fail_if_slower, gate().fail_if_unsure);
    if (!gate().fail_if_slower) return;
    const std::vector<matrix::variant> variants = matrix::expand_variants(spec);
    if (std::ranges::count(variants, variants[0].revision, &matrix::variant::revision) <
        std::ssize(variants))
      return;
    throw input_error(
        "--fail-if-slower needs two revisions to race",
        "add --revision main --revision HEAD, or gate two runs with `flagrace compare OLD NEW`");
  }

  race_arguments race_;
  tools::cluster_options cluster_;
  std::optional<int> shard_;
  bool strict_ = false;
};

}  // namespace

std::unique_ptr<command> make_run() { return std::make_unique<run_command>(); }

}  // namespace flagrace::cli
