#pragma once

#include "results/data/run_folder.hpp"
#include "support/words.hpp"
#include "tests/harness/harness.hpp"

namespace flagrace::testing {

/// A user's project in a scratch folder, with a cache and run folders beside it.
class project {
 public:
  explicit project(const std::string& name = "project") : folder(scratch / name) {
    fs::create_directories(folder);
  }

  void write(const fs::path& file, std::string_view text) const { write_file(folder / file, text); }

  /// `flagrace COMMAND matrix.toml ...`, from the project's folder.
  outcome flagrace(const std::string& command, const strings& more = {}) const {
    strings arguments = {command, "matrix.toml", "--cache", cache};
    append(arguments, more);
    return run_flagrace(arguments, folder);
  }

  /// Races as briefly as a verdict allows, into a new run folder.
  outcome run(strings more = {}) {
    out = scratch / ("run-" + std::to_string(++runs_));
    append(more, {"--out", out, "--budget", "0.1s"});
    return flagrace("run", more);
  }

  /// From the last run.
  results::row row(std::string_view variant, std::string_view workload = {}) const {
    return row_of(tables_of(out), variant, workload);
  }
  results::build_record build(std::string_view variant) const {
    for (const results::build_record& each : results::load_run(out).builds) {
      if (each.variant == variant) return each;
    }
    throw std::runtime_error("no build of " + std::string(variant));
  }

  /// Runs a program in the project's folder, and gives its output. It must succeed.
  std::string call(const strings& arguments) const {
    const program_result result = run_program({arguments, folder});
    EXPECT_TRUE(result.is_success()) << result.out << result.err;
    return result.out;
  }
  std::string listing() const { return call({"find", ".", "-printf", "%p %T@\\n"}); }

  scratch_folder scratch;
  fs::path folder;
  fs::path cache = scratch / "cache";
  fs::path out;

 private:
  int runs_ = 0;
};

}  // namespace flagrace::testing
