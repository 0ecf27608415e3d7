#pragma once

#include "matrix/subjects/common/subject.hpp"

namespace flagrace::matrix {

/// The subject that the matrix asks for. It reads its inputs, so that a bad one is refused before
/// anything is built. Throws input_error.
std::unique_ptr<subject> make_subject(const build_context& context);

/// The built-in kernels, on the matrix's workloads.
std::unique_ptr<subject> make_kernel_subject(const build_context& context);

}  // namespace flagrace::matrix
