#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "support/text.hpp"

namespace flagrace::matrix {

/// What building for a backend takes on this machine.
struct backend_setup {
  /// Why it cannot be built here, with the remedy; empty if it can.
  std::string missing;
  strings compile_arguments;
  strings link_arguments;
  /// The version of its library, if it has one.
  std::string version;
  /// A library that its workers must load before their own copy of it; empty if there is none.
  std::string preload;
};

struct backend {
  std::string name;
  std::string summary;
  backend_setup (*find)();
  bool needs_x86 = false;
  bool is_gpu = false;
  /// For a ready-made library that is raced against ours: the one kernel that it can run. Its
  /// module is `kernels/<kernel>/<name>/module.cpp`, and compilers and flags do not apply to it.
  std::string peer_of;
};

const std::vector<backend>& backends();
/// Null if there is none of that name.
const backend* find_backend(std::string_view name);

/// The Google Benchmark that flagrace was built with, for a user's benchmarks.
backend_setup find_google_benchmark();

/// `g++`, or `clang++` on a machine that has only that.
std::string system_compiler();

}  // namespace flagrace::matrix
