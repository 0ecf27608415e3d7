#pragma once

// Modules as a bundle holds them, with all that the compiler had said about each.

#include "matrix/build/modules.hpp"

namespace flagrace::matrix {

/// Stores the outcome of a request in a bundle, even if that is a failure.
void pack_module(const fs::path& bundle, const module_request& request,
                 const build_context& context, const built_module& module);

/// Takes them from the prebuilt modules of the matrix. It starts no program.
std::vector<built_module> unpack_modules(const std::vector<module_request>& requests,
                                         const build_context& context);

}  // namespace flagrace::matrix
