#pragma once

// From a place in a binary to source functions and instructions.

#include <map>
#include <tuple>
#include <vector>

#include "tools/profile/debug_info.hpp"
#include "tools/profile/disassembly.hpp"
#include "tools/profile/perf.hpp"

namespace flagrace::tools {

struct code_site {
  /// The functions that were inlined here, innermost first, and last the one that holds them.
  /// Their names lack parameters and template arguments.
  /// Intrinsics, the standard library and the lane interface count as the code that uses them.
  std::vector<source_frame> frames;
  /// `arithmetic_bits` of the instruction before this one, which is usually the one that the sample
  /// waited for, or failing that of this one.
  int bits = 0;
  /// The innermost loop around it, if any, and the `frames` of the jump that closes that.
  std::span<const instruction> loop;
  std::vector<source_frame> loop_frames;
};

/// `ns::f` for `void ns::f<int>(float) const [clone .isra.0]`.
std::string short_function_name(std::string_view demangled);

/// The same for a symbol as a binary spells it.
std::string name_of_symbol(const std::string& symbol);

/// Whether a source file is the system's, a SIMD library's or of the lane interface.
bool is_library_file(const std::string& file);

class symbolizer {
 public:
  /// Looks up every frame of the recording.
  explicit symbolizer(const recorded_stacks& recorded);

  const code_site& site(const stack_frame& frame, bool is_innermost) const;

 private:
  using place = std::pair<std::string, std::uint64_t>;
  using binary_sites = std::map<place, code_site>;

  static place place_of(const stack_frame& frame, bool is_innermost);
  void resolve(const std::string& binary, binary_sites& sites,
               const std::map<std::string, int>& samples_by_symbol);

  std::map<std::string, binary_sites> binaries_;
  /// By binary and symbol.
  std::map<std::pair<std::string, std::string>, std::vector<instruction>> code_;
};

}  // namespace flagrace::tools
