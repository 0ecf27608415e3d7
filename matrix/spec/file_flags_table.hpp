#pragma once

#include "matrix/spec/spec.hpp"

namespace flagrace::matrix {

/// Reads the `[[file_flags]]` entries of a matrix whose code has been read. Throws input_error.
void read_file_flags(const node& entries, matrix_spec& spec);

/// Throws an input_error for an entry of the matrix that covers none of the `compiled` files.
void require_covered_files(const matrix_spec& spec, const strings& compiled);

}  // namespace flagrace::matrix
