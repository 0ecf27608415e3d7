#pragma once

// Code that a cross compiler built for AArch64 runs under qemu-user, to be checked and never timed.

#include "matrix/build/modules.hpp"
#include "support/system/process.hpp"

namespace flagrace::matrix {

/// Empty if it is not installed.
fs::path find_emulator();

/// Why a variant for another architecture cannot be checked here, with the remedy. Empty if it can,
/// or is for this one.
std::string obstacle_to_emulation(const variant& which, const build_context& context);

/// Completes a module that was built for another architecture. Beside its files it leaves what
/// `emulator_for` reads, and for a shared module it first builds a worker that can load it.
void prepare_emulation(const module_request& request, const build_context& context,
                       built_module& module);

/// What has to stand before a built file on its command line: the emulator for a program, and the
/// emulator and a worker for a shared module. Empty for a file that runs natively.
strings emulator_for(const fs::path& file);
/// The call of a program, under the emulator if it needs one.
program emulated(program call);

}  // namespace flagrace::matrix
