#pragma once

#include "matrix/subjects/common/subject.hpp"

namespace flagrace::matrix {

/// A `[source]` matrix: one of the two below, as its files decide.
std::unique_ptr<subject> make_source_subject(const build_context& context);

/// Sources that are linked into an executable, with or without benchmarks.
std::unique_ptr<subject> make_executable_subject(const build_context& context);

/// Kernels over <flagrace/kernel.hpp>. Every kernel is a workload.
std::unique_ptr<subject> make_lane_subject(const build_context& context);

/// The recipe for a variant's module: the user's files, at its revision, and then our `shim`,
/// which is a file in `kernels/custom/`, or empty.
module_recipe source_recipe(const fs::path& shim, const variant& which,
                            const build_context& context);

/// The result for a variant that is not worth building.
built_module skipped_module(const std::string& module, const variant& which, std::string reason);

/// The module of a variant, which must be among `modules`.
const built_module& module_of(const std::vector<built_module>& modules, const variant& which);

}  // namespace flagrace::matrix
