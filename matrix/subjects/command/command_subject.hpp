#pragma once

#include "matrix/subjects/common/subject.hpp"

namespace flagrace::matrix {

/// Races shell lines, for which another line builds.
std::unique_ptr<subject> make_command_subject(const build_context& context);

}  // namespace flagrace::matrix
