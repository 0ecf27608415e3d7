#pragma once

// How a CMake project is configured for a variant, and what its build folder then tells.

#include "matrix/subjects/project/project_subject.hpp"

namespace flagrace::matrix {

/// Refuses the arguments that would move the build or change its generator. Throws input_error.
void require_usable_configure_args(const strings& arguments, const std::string& place);

/// Whether a project's scripts name its source folder as a place for programs or generated files.
bool scripts_write_to_source(const fs::path& source);

/// Writes the files that the injected script reads, and gives the command that configures.
program prepare_configure(const project_build& build, const strings& user_arguments,
                          const strings& profile_flags);

/// The same, for a build that knows nothing of its variant but what an export says.
program prepare_exported_configure(const project_build& build, const fs::path& exported);

/// Older projects define a target `test` beside CMake's own. Make allows that, and Ninja does not.
void drop_second_test_target(const project_build& build);

/// The file of each executable target, by the target's name.
text_map programs_of(const project_build& build);

/// The compile and link lines of a target and of all that it needs, and the files that they link.
build_facts commands_of(const project_build& build, const std::string& target);

/// The sources, headers and libraries that the target was built from.
strings inputs_of(const project_build& build, const std::string& target);

}  // namespace flagrace::matrix
