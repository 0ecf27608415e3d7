#pragma once

// The benchmark libraries whose programs are raced benchmark by benchmark. A new one is a file
// here, a declaration below and a line in harnesses.cpp.

#include "matrix/subjects/common/raced_program.hpp"

namespace flagrace::matrix {

struct harness {
  /// As the key `harness` spells it.
  std::string name;
  /// A program or library that holds any of these bytes uses it.
  strings marks;
  /// `call` is the program with the user's arguments, and a limit on the time to list.
  std::unique_ptr<raced_program> (*open)(program call);
  /// Whether a program in which it finds no benchmark is worth racing as a whole.
  bool may_have_no_benchmarks = false;
  /// Adds what `[source]` files need to build with it, if they include it and lack that.
  void (*complete)(const source_table& table, module_recipe& recipe) = nullptr;
};

/// In the order in which they are looked for.
const std::vector<harness>& harnesses();

/// The first that any of these linked files uses, or null.
const harness* harness_in(const std::vector<fs::path>& binaries);

harness catch2_harness();
harness nanobench_harness();

}  // namespace flagrace::matrix
