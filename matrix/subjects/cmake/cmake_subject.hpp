#pragma once

#include "matrix/subjects/common/subject.hpp"

namespace flagrace::matrix {

/// Races the Google Benchmark target of a CMake project. Each benchmark is a workload.
std::unique_ptr<subject> make_cmake_subject(const build_context& context);

}  // namespace flagrace::matrix
