#pragma once

// Runs the real program, as a user would.

#include <string>
#include <vector>

#include "results/summary/summary.hpp"
#include "support/system/process.hpp"
#include "tests/testing.hpp"

namespace flagrace::testing {

/// The program of this build tree, with `directory` as its current folder. All tests share one
/// build cache, so a module that several need is compiled once: prefer flags that others use, which
/// are `-O2` and `-O3 -march=native`, each with common_flags = "-DNDEBUG" as in the presets.
program flagrace_program(const strings& arguments, const fs::path& directory = {});

struct outcome {
  int status = 0;
  std::string out;
  std::string err;
};

outcome run_flagrace(const program& what);
outcome run_flagrace(const strings& arguments, const fs::path& directory = {});

/// For EXPECT_TRUE: shows what the program printed if it ended otherwise.
::testing::AssertionResult exits_with(int status, const outcome& result);

/// Whether `is_so` comes true within that time.
bool eventually(const std::function<bool()>& is_so, double seconds = 120);

/// The tables of a run folder.
results::summary tables_of(const fs::path& folder);

/// False for a block of a confirmation, and for one of a method that was given up.
inline bool enters_tables(const results::block_end_record& block, const results::ranking& where) {
  return block.method && block.method != where.method.value().replaces;
}

/// Expects the first workload to have been raced in turns. No two turns overlap, so the real times
/// of all runs fit into the time that their blocks took. The programs' own clocks would not.
void expect_turns(const results::summary& tables);

/// A variant's row under the deciding timer of a workload, by default the first. Throws if absent.
results::row row_of(const results::summary& tables, std::string_view variant,
                    std::string_view workload = {});

}  // namespace flagrace::testing
