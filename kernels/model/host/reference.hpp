#pragma once

// The float64 reference: each operation by its definition, with no fusion or change of layout.

#include <functional>
#include <vector>

#include "kernels/model/host/network.hpp"

namespace flagrace::kernels::model {

struct reference_output {
  std::vector<double> values;
  /// The largest magnitude among them.
  double peak = 0;
  /// What errors are measured against: `peak`, but at least 1% of the largest term of the sums
  /// behind the values, since a sum that cancels keeps their error, and at least 1% of a sigmoid's
  /// range, since a tiny probability has no relative precision to keep. It is 1 for integers.
  double scale = 0;
};

/// Two candidates of a TopK that are so close that rounding may swap them.
struct near_ties {
  std::size_t count = 0;
  /// Asked about each in turn. Without it, none is swapped.
  std::function<bool()> swaps;
};

/// The outputs of a network, for the inputs that it was analysed with. Throws input_error if an
/// index is out of range, or an integer too large. With `rounds`, each operation's result is
/// rounded to a float, as a model that adds a mask of -1e9 expects.
std::vector<reference_output> evaluate_reference(const network& net, near_ties& ties,
                                                 bool rounds = false);

/// An index, counted from the end if negative. Throws input_error if it is outside the axis.
std::size_t position_of(double index, std::size_t extent);

/// The result of an operation whose inputs are all known.
tensor fold(const operation& each, const network& net);

/// Strides that read a dense tensor of shape `from` as one of shape `to`.
dims broadcast_strides(const dims& from, const dims& to);

}  // namespace flagrace::kernels::model
