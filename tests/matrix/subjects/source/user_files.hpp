#pragma once

#include "tests/harness/harness.hpp"

namespace flagrace::testing {

/// A user's folder of files, and runs of flagrace in it.
class user_files {
 public:
  /// Tests that give the same files get the same folder, and so share their modules in the cache.
  /// Its path holds a space, both quotes and a `$`.
  explicit user_files(std::initializer_list<std::pair<std::string, std::string>> files);

  const fs::path& folder() const { return folder_; }

  outcome call(const strings& arguments) const { return run_flagrace(arguments, folder_); }
  /// `flagrace run` with the least budget. What it printed is kept in `last`.
  results::summary race(strings arguments);
  /// `flagrace run` is expected to refuse its input. Returns what it said.
  std::string refusal_of(strings arguments);

  outcome last;
  /// The folder of the last `race`.
  fs::path run_folder;

 private:
  void run(strings arguments);

  fs::path folder_;
  scratch_folder runs_;
  int count_ = 0;
};

/// The build record of a variant in a run folder.
results::build_record build_of(const fs::path& run_folder, std::string_view variant);

}  // namespace flagrace::testing
