#pragma once

#include <set>
#include <vector>

#include "matrix/race/run.hpp"

namespace flagrace::tools {

/// Fills a bundle from a build. Unless `finish` has returned, nothing is left behind.
class bundle_writer {
 public:
  /// Throws input_error if the matrix cannot be bundled, or `folder` is neither missing nor empty.
  bundle_writer(const fs::path& folder, const matrix::matrix_spec& spec);
  bundle_writer(const bundle_writer&) = delete;
  bundle_writer& operator=(const bundle_writer&) = delete;
  ~bundle_writer();

  /// Makes a build with these options put every module in the bundle.
  void collect_from(matrix::build_options& options);

  /// Adds the programs, libraries and inputs of a run that has been built.
  void finish(matrix::run& built, const strings& command_line);

 private:
  std::vector<fs::path> copy_libraries(const std::vector<fs::path>& programs) const;

  fs::path folder_;
  bool was_created_ = false;
  bool is_finished_ = false;
  /// Where they were built, which is where their libraries are found from.
  std::vector<fs::path> modules_;
  std::set<std::string> compilers_;
};

}  // namespace flagrace::tools
