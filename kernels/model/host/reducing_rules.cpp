// The operators that work across an axis: reductions, global pools, softmax and the normalisations
// that take their statistics from the data.

#include <algorithm>

#include "kernels/model/host/node_context.hpp"
#include "support/error.hpp"

namespace flagrace::kernels::model {
namespace {

/// Makes a reduction over `axes`, which stay as extents of 1.
using reduction = value_id (*)(node_context&, value_id x, const dims& axes);

template <combiner How, bool Averages = false>
value_id plainly(node_context& node, value_id x, const dims& axes) {
  return node.reduce(How, x, axes, Averages);
}

constexpr reduction sum_over = plainly<combiner::add>;
constexpr reduction mean_over = plainly<combiner::add, true>;
constexpr reduction max_over = plainly<combiner::maximum>;

template <activation::kind Function, reduction Reduce>
value_id followed_by(node_context& node, value_id x, const dims& axes) {
  return node.apply({Function}, Reduce(node, x, axes));
}

value_id sum_of_sizes(node_context& node, value_id x, const dims& axes) {
  return sum_over(node, node.apply({activation::kind::absolute}, x), axes);
}

value_id sum_of_squares(node_context& node, value_id x, const dims& axes) {
  return sum_over(node, node.combine(combiner::multiply, {x, x}), axes);
}

/// For an `x` whose largest is 0, so that nothing overflows.
value_id log_of_shifted_powers(node_context& node, value_id x, const dims& axes) {
  return followed_by<activation::kind::log, sum_over>(node, node.apply({activation::kind::exp}, x),
                                                      axes);
}

value_id log_sum_exp(node_context& node, value_id x, const dims& axes) {
  const value_id most = max_over(node, x, axes);
  const value_id shifted = node.combine(combiner::subtract, {x, most});
  return node.combine(combiner::add, {log_of_shifted_powers(node, shifted, axes), most});
}

template <reduction Reduce, int AxesAreAnInputSince = 18>
value_id reduce_operator(node_context& node) {
  const dims in = node.shape(node.input(0));
  dims axes = axes_of(node.moved_list("axes", 1, AxesAreAnInputSince), in.size());
  if (axes.empty() && node.integer("noop_with_empty_axes", 0) == 0)
    axes = axes_between(0, in.size());
  value_id result = Reduce(node, node.input(0), axes);
  if (is_integer(node.type(result))) result = node.apply({activation::kind::truncate}, result);
  if (node.integer("keepdims", 1) != 0) return result;
  dims without;
  for (std::size_t axis = 0; axis < in.size(); ++axis) {
    if (std::ranges::count(axes, axis) == 0) without.push_back(in[axis]);
  }
  return node.reshape(result, without);
}

template <reduction Reduce>
value_id global_pool(node_context& node) {
  return Reduce(node, node.input(0), axes_between(2, shape_with_channels(node).size()));
}

dims softmax_axes(const node_context& node) {
  const std::size_t rank = node.shape(node.input(0)).size();
  // Before opset 13, all the axes from `axis` on count as one.
  const bool is_one_axis = node.opset() >= 13;
  const std::size_t axis = axis_of(node.integer("axis", is_one_axis || rank == 1 ? -1 : 1), rank);
  return axes_between(axis, is_one_axis ? axis + 1 : rank);
}

value_id softmax(node_context& node) {
  operation made{operation_kind::softmax, {node.input(0)}};
  made.axes = softmax_axes(node);
  return node.emit(made, node.shape(node.input(0)));
}

value_id log_softmax(node_context& node) {
  const dims axes = softmax_axes(node);
  const value_id shifted =
      node.combine(combiner::subtract, {node.input(0), max_over(node, node.input(0), axes)});
  return node.combine(combiner::subtract, {shifted, log_of_shifted_powers(node, shifted, axes)});
}

/// The first input with a mean of 0 and a variance of 1, times `scale`, plus any `shift`. The mean
/// and the inverse of the deviation are the node's further outputs.
value_id standardised(node_context& node, const dims& axes, value_id scale, value_id shift) {
  const value_id mean = mean_over(node, node.input(0), axes);
  const value_id centred = node.combine(combiner::subtract, {node.input(0), mean});
  const value_id variance =
      mean_over(node, node.combine(combiner::multiply, {centred, centred}), axes);
  const value_id padded =
      node.combine(combiner::add, {variance, node.number(node.real("epsilon", 1e-5F), variance)});
  const value_id inverse =
      node.apply({activation::kind::reciprocal}, node.apply({activation::kind::sqrt}, padded));
  node.add_output(mean);
  node.add_output(inverse);
  const value_id standard = node.combine(combiner::multiply, {centred, inverse});
  return shift == node_context::absent
             ? node.combine(combiner::multiply, {standard, scale})
             : node.combine(combiner::multiply_add, {standard, scale, shift});
}

value_id layer_norm(node_context& node) {
  const std::size_t rank = node.shape(node.input(0)).size();
  return standardised(node, axes_between(axis_of(node.integer("axis", -1), rank), rank),
                      node.input(1), node.has_input(2) ? node.input(2) : node_context::absent);
}

value_id instance_norm(node_context& node) {
  const dims in = shape_with_channels(node);
  dims by_channel(in.size() - 1, 1);
  by_channel[0] = in[1];
  return standardised(node, axes_between(2, in.size()), node.reshape(node.input(1), by_channel),
                      node.reshape(node.input(2), by_channel));
}

}  // namespace

std::span<const operator_rule> reducing_rules() {
  static constexpr operator_rule rules[] = {
      {"GlobalAveragePool", global_pool<mean_over>},
      {"GlobalMaxPool", global_pool<max_over>},
      {"InstanceNormalization", instance_norm},
      {"LayerNormalization", layer_norm},
      {"LogSoftmax", log_softmax},
      {"ReduceL1", reduce_operator<sum_of_sizes>},
      {"ReduceL2", reduce_operator<followed_by<activation::kind::sqrt, sum_of_squares>>},
      {"ReduceLogSum", reduce_operator<followed_by<activation::kind::log, sum_over>>},
      {"ReduceLogSumExp", reduce_operator<log_sum_exp>},
      {"ReduceMax", reduce_operator<max_over>},
      {"ReduceMean", reduce_operator<mean_over>},
      {"ReduceMin", reduce_operator<plainly<combiner::minimum>>},
      {"ReduceProd", reduce_operator<plainly<combiner::multiply>>},
      {"ReduceSum", reduce_operator<sum_over, 13>},
      {"ReduceSumSquare", reduce_operator<sum_of_squares>},
      {"Softmax", softmax},
  };
  return rules;
}

}  // namespace flagrace::kernels::model
