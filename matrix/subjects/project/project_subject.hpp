#pragma once

// What [cmake] and [command] share: each variant is built by the project's own build system, in a
// folder of its own in the cache, and audited for the flags that it really got.

#include <map>
#include <set>

#include "matrix/subjects/common/shell_line.hpp"
#include "matrix/subjects/common/toolchain.hpp"
#include "matrix/subjects/programs/program_subject.hpp"
#include "matrix/subjects/project/build_slot.hpp"
#include "support/system/process.hpp"

namespace flagrace::matrix {

/// One variant's build.
struct project_build {
  variant which;
  toolchain tools;
  /// The folder to build from: the user's, a revision's export, or a copy of either.
  fs::path source;
  /// For our own files.
  fs::path slot;

  fs::path build_folder() const { return slot / "build"; }
};

/// What a finished build consists of.
struct build_facts {
  /// The compiler's command lines, link lines among them.
  std::vector<strings> commands;
  std::vector<fs::path> binaries;
};

/// Thrown by a build that must not share its source folder with the other variants' builds.
struct needs_own_copy {
  std::string reason;
};

/// Thrown once the way to build has changed, so that all variants are built the new way.
struct build_again {};

class project_subject : public program_subject {
 public:
  std::vector<built_module> build(const std::vector<variant>& variants) override;
  strings notes() const override;
  std::string input_hash() const override;

 protected:
  /// `keys` are those of the table beyond the ones that both kinds have. Throws input_error.
  project_subject(const build_context& context, strings keys);

  /// Builds a variant, with `profile_flags` after its own. Throws variant_fault or needs_own_copy.
  virtual void compile(const project_build& build, const strings& profile_flags) = 0;
  /// How the matrix runs a finished build, and the names of those launches.
  virtual variant_launches launches_of(const project_build& build) = 0;
  virtual strings launch_names() const = 0;
  /// Called when a file did not get the variant's flags. Returns what to try, or throws
  /// build_again.
  virtual std::string remedy_for_lost_flags() { return {}; }
  virtual build_facts inspect(const project_build& build) = 0;
  /// The folder in which the build calls the compiler, or one above that.
  virtual fs::path working_folder(const project_build& build) const = 0;
  /// Adds what is particular to this kind of project.
  virtual void hand_over(const project_build& build, const build_facts& facts,
                         results::handover& to) const = 0;
  /// Files that a finished build has read, beyond the sources in the project's folder.
  virtual strings other_inputs(const project_build& build) = 0;
  /// The settings whose change must rebuild.
  virtual strings build_settings() const = 0;
  /// Whether the build system can be trusted to bring an old build up to date.
  virtual bool is_incremental() const = 0;
  /// Whether to build in copies from the start, where `in_source` does not say.
  virtual bool seems_to_build_in_source() const = 0;

  bool builds_in_copies() const { return is_copied_; }

  /// A shell line, to be run in `folder` with the variables that describe the build.
  program shell_line(const project_build& build, const std::string& line, const fs::path& folder,
                     pipe_faults rule) const;
  /// The same for a line that checks, which may be empty.
  std::optional<program> check_line(const project_build& build, const std::string& line,
                                    const fs::path& folder) const;
  /// Runs one step of a build. Throws a variant_fault with its first error.
  program_result run_build_step(program step) const;
  /// Throws a variant_fault that names the first file that did not get the variant's flags.
  void audit(const project_build& build, const std::vector<strings>& commands);

  /// The project's folder in the working tree.
  fs::path source_;

 private:
  std::vector<built_module> build_all(const std::vector<variant>& variants);
  void build_one(const variant& which, built_module& module);
  void rebuild(const project_build& build, const fs::path& original, build_slot& slot);
  void train(const project_build& build);
  strings sources_of(const variant& which, const fs::path& folder) const;
  std::string cache_key(const project_build& build) const;

  bool is_copied_ = false;
  content_hasher hasher_;
  std::vector<build_slot> slots_;
  /// Those that succeeded, the baseline first.
  std::vector<project_build> builds_;
  std::set<std::string> unasked_flags_;
  /// The files that some variant's build compiles.
  std::set<std::string> compiled_;
};

}  // namespace flagrace::matrix
