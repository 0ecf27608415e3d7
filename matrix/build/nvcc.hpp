#pragma once

#include "matrix/build/modules.hpp"

namespace flagrace::matrix {

struct nvcc_line {
  /// `skipped` if this toolkit cannot be used, `failed` if it rejects the flags.
  results::status outcome = results::status::ok;
  std::string reason;
  std::string log;
  /// Takes `-c SOURCE -o OBJECT` and `-MD -MF FILE` as a host compiler does. Any source is CUDA.
  strings words;
};

/// Turns a host compiler's line, the compiler first, into nvcc's. The host compiler gets its flags
/// unchanged, and nvcc gets the variant's `cuda_flags` and an architecture.
nvcc_line nvcc_line_for(const strings& host_line, const variant& which,
                        const build_context& context);

}  // namespace flagrace::matrix
