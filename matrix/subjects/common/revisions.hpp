#pragma once

// The `revisions` axis. Each revision is exported from git into the cache; the working tree, its
// index and the repository are only read.

#include "matrix/build/modules.hpp"

namespace flagrace::matrix {

/// Where a file or folder of the working tree is in the export of the variant's revision; it may
/// not exist there. The path itself if the variant has no revision, or if the path is in no
/// repository while the matrix file is, as with a system's include folder. A relative path starts
/// at the matrix's folder. Throws input_error for an unknown revision, or without a repository.
fs::path checkout_for(const variant& which, const fs::path& path_in_working_tree,
                      const build_context& context);

/// The hash that a revision of the matrix's code stands for. Empty for the working tree.
std::string commit_of(const std::string& revision, const build_context& context);

/// Throws input_error unless the path is in a repository that has all the matrix's revisions, and
/// warns if it has changes that none of them holds. Exports nothing.
void require_revisions(const fs::path& path_in_working_tree, const build_context& context);

}  // namespace flagrace::matrix
