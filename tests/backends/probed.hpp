#pragma once

// The fixture of the lane tests: it runs probe.cpp, as built for the test's parameter.

#include <functional>
#include <vector>

#include "tests/backends/builds.hpp"

namespace flagrace::testing {

using numbers = std::vector<double>;

/// A build is a backend, alone or with `_v2` to `_v4` for an x86-64 level, `_neon` for AArch64
/// under qemu, or `_gpu`.
class lanes : public every_build {
 protected:
  void SetUp() override;

  /// The operation's result for each place of the operands, which are filled up with ones.
  numbers apply(const std::string& operation, numbers a, numbers b = {}, numbers c = {}) const;
  double apply_to(const std::string& operation, double a, double b = 1, double c = 1) const {
    return apply(operation, {a}, {b}, {c})[0];
  }

  /// Calls `check` with each of these as the `type`.
  void for_types(const strings& types, const std::function<void()>& check);

  const strings real_types = {"float", "double"};
  const strings all_types = {"float", "double", "int"};
  std::string type = "float";
  std::string backend;
  std::size_t width = 0;
  bool has_fma = false;

 private:
  void build_elsewhere();

  strings command_;
  scratch_folder folder_;
};

}  // namespace flagrace::testing
