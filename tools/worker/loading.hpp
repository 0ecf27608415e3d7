#pragma once

#include <string>
#include <string_view>

#include "kernels/module.hpp"

namespace flagrace::worker {

/// The input that flagrace handed over; empty if there is none.
std::string_view map_input();

/// Loads a module, or gives up with the loader's reason.
const flagrace_module& module_at(const std::string& path);

/// Starts a session that is ready for `run` and `output`.
void* open_session(const flagrace_module& module, std::string_view input);

}  // namespace flagrace::worker
