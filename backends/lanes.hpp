#pragma once

// The lane interface: write a kernel once over `floats`, `doubles` and `ints`, and build it for any
// backend with -DFLAGRACE_BACKEND=scalar|sse|vc|xsimd|highway|stdsimd|cuda.
//
//   using namespace flagrace::lanes;
//   for (int i = 0; i < n; i += width) {
//     const floats x = load(in + i, n - i);
//     store(out + i, select(x > 0.0F, sqrt(x), 0.0F), n - i);
//   }
//
// No pointer needs to be aligned. Programs that mix backends or flags must keep each in its own
// shared object with hidden visibility, or the linker will merge their inline functions.

#include "interface/integers.hpp"
#include "interface/maths.hpp"
#include "interface/memory.hpp"
#include "interface/plain_numbers.hpp"
#include "interface/types.hpp"
