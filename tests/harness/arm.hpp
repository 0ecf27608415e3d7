#pragma once

#include "support/instruction_sets.hpp"
#include "support/system/environment.hpp"
#include "tests/testing.hpp"

namespace flagrace::testing {

inline const std::string arm_compiler = "aarch64-linux-gnu-g++";

inline bool has_arm_tools() {
  return this_architecture == architecture::x86_64 && find_program(arm_compiler) &&
         find_program("qemu-aarch64");
}

}  // namespace flagrace::testing

#define SKIP_WITHOUT_ARM_TOOLS()           \
  if (!flagrace::testing::has_arm_tools()) \
  GTEST_SKIP() << "this needs g++-aarch64-linux-gnu and qemu-user, on x86"
