#pragma once

// A model with every shape known, its constants folded and its opset's quirks resolved, but
// nothing fused. The reference evaluates it as it stands, and the planner turns it into steps.

#include <optional>
#include <string>
#include <vector>

#include "kernels/model/host/graph.hpp"
#include "kernels/model/plan.hpp"

namespace flagrace::kernels::model {

using value_id = std::size_t;

struct value {
  element_type type = element_type::float32;
  dims shape;
  /// The values of a constant, or of a graph input. The latter serve where an operator needs
  /// parameters (a shape, axes, weights), but nothing is folded over them.
  std::optional<tensor> known;
  bool is_constant = false;
};

enum class operation_kind {
  /// `combine` of its inputs, which are broadcast.
  combination,
  /// `function` of each element.
  unary,
  /// alpha * A * B + beta * C, with A and B transposed first if so marked; C is optional. Both
  /// have at least two dimensions, and those before the last two are broadcast.
  product,
  /// Over `window`: the data, the weights and an optional bias.
  conv,
  max_pool,
  average_pool,
  /// The data, then scale, bias, mean and variance, which are broadcast; `alpha` is epsilon.
  batch_norm,
  lrn,
  /// Over the `axes`, which are adjacent.
  softmax,
  /// `combine` over the `axes`, ascending, which stay as extents of 1; a mean if `averages`.
  reduce,
  /// Along `axes[0]`.
  concat,
  /// The same elements in the same order, perhaps under another type.
  reshape,
  /// Output axis i is input axis `axes[i]`.
  transpose,
  /// Position j along `axes[0]` is the input's `indices[j]`, or `alpha` where that is negative.
  /// Slice, Pad, Tile and a Gather by constants all come down to this.
  select,
  /// The input, broadcast.
  expand,
  /// Position j along `axes[0]` is the sum of the first input at the `terms` positions that the
  /// second holds for j.
  gather,
  /// The positions of the largest along the last axis.
  top_k,
  /// As the step of that name.
  recurrent,
};

struct operation {
  operation_kind kind = operation_kind::reshape;
  std::vector<value_id> inputs;
  value_id output = 0;
  /// Of the node that it comes from.
  std::string name;
  std::string op_type;

  combiner combine = combiner::copy;
  activation function;
  window_axis window[3];
  std::size_t groups = 1;
  bool counts_padding = false;
  lrn_terms lrn;
  float alpha = 1;
  float beta = 1;
  bool transposes_a = false;
  bool transposes_b = false;
  dims axes;
  std::vector<std::int32_t> indices;
  bool averages = false;
  std::size_t terms = 1;
  recurrence recurrent;
};

struct network {
  std::vector<value> values;
  /// Each after those that it reads.
  std::vector<operation> operations;
  std::vector<value_id> inputs;
  std::vector<value_id> outputs;

  const dims& shape(value_id id) const { return values[id].shape; }
  /// Drops the operations that no output depends on.
  void prune();
};

/// The ONNX operators that have a rule, in alphabetical order.
strings supported_operators();

/// Refuses a model with a cycle or an undefined name, and lists all its unsupported nodes at once.
void check_supported(const graph& model);

/// Infers and folds `model` for the given inputs. Throws input_errors that name the node.
network analyse(const graph& model, const feeds& inputs);

/// Floating-point operations, counting a multiply-add as two, and a comparison or function as one.
double flop_of(const operation& each, const network& net);

}  // namespace flagrace::kernels::model
