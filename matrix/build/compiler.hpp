#pragma once

#include <string>

#include "results/data/records.hpp"
#include "results/data/run_info.hpp"
#include "support/files.hpp"
#include "support/system/machine.hpp"

namespace flagrace::matrix {

/// What a compiler says about a set of flags, before anything is built with them.
struct compiler_probe {
  /// `failed` if it rejects them; `skipped` if it is missing, or they are for another processor.
  results::status outcome = results::status::ok;
  std::string reason;
  std::string log;

  std::string version;
  /// Changes when the compiler does, or what these flags mean to it.
  std::string identity;
  bool is_clang = false;
  architecture target = architecture::other;
  /// Whether only an emulator could run its code on this machine.
  bool is_foreign = false;
  bool is_fast_math = false;
  /// The building CPU's identity if the flags follow it, as `-march=native` does; otherwise empty.
  std::string native_cpu;
  /// The CPU features that the code may use, as /proc/cpuinfo spells them.
  strings needs;
  /// As in `results::variant_info`.
  strings extensions;
  /// The only width of SVE registers that the code works with; 0 for any.
  int sve_bits = 0;
  /// The objects that an executable with these flags gets to set its floating-point environment.
  /// GCC 13 stopped giving them to shared libraries.
  strings float_startup;
  /// Its C++ library, if that is newer than the one that flagrace runs with.
  fs::path newer_library;

  /// Widens what the code may do to cover another of its compile lines.
  void include(const compiler_probe& line);
  /// Fills in what a run records about a variant's flags.
  void describe(results::variant_info& variant) const;
};

/// Asks once for each compiler and set of flags. Relative paths in flags start at `directory`.
const compiler_probe& probe_compiler(const std::string& compiler, const strings& flags,
                                     const fs::path& directory);

/// `flags` as this compiler can take them. A cross compiler cannot see the CPU that it builds for,
/// and goes without `-march=native`. On Arm, Clang 14 knows that only as `-mcpu=native`.
strings with_native_resolved(const std::string& compiler, const strings& flags,
                             const fs::path& directory);

/// Those of `flags` that make a compiler build for another system, as Clang's `--target` does.
strings target_flags(const strings& flags);

/// `flags` without those that only C++ knows.
strings flags_for_c(strings flags);

/// Why a CPU with these features cannot run the code; empty if it can, or if it is for an emulator.
std::string unmet_needs(const compiler_probe& code, const strings& features = cpu_features(),
                        int sve_bits = cpu_sve_bits());

}  // namespace flagrace::matrix
