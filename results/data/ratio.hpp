#pragma once

#include <optional>

namespace flagrace::results {

/// Reference time over variant time. It has no bounds if there are too few samples.
struct ratio {
  double value = 1;
  std::optional<double> low;
  std::optional<double> high;
};

}  // namespace flagrace::results
