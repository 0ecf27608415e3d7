#pragma once

// What `flagrace doctor` finds. Nothing here changes the machine or leaves a file on it.

#include <string>
#include <vector>

#include "matrix/spec/spec.hpp"
#include "support/files.hpp"

namespace flagrace::tools {

struct diagnosis {
  std::string topic;
  std::string state;
  /// How to mend it; empty if nothing is amiss.
  std::string remedy;
};

/// Compilers, Ninja, the backends' libraries, the GPU, perf and the environment.
std::vector<diagnosis> examine_tools();

/// Instruction sets, governor, turbo, SMT and load. `root` holds `proc` and `sys`.
std::vector<diagnosis> examine_machine(const fs::path& root = "/");

/// Races two identical builds of the particle kernel for a few seconds, in a scratch folder.
std::vector<diagnosis> examine_noise(double seconds, const matrix::overrides& asked);

}  // namespace flagrace::tools
