#pragma once

#include "matrix/subjects/common/subject.hpp"

namespace flagrace::matrix {

/// Races an executable target of a CMake project.
std::unique_ptr<subject> make_cmake_subject(const build_context& context);

}  // namespace flagrace::matrix
