// Products, windows and normalisations: their attributes, by opset, and the shapes of their
// results.

#include <fmt/core.h>

#include <algorithm>

#include "kernels/model/host/node_context.hpp"
#include "support/error.hpp"

namespace flagrace::kernels::model {
namespace {

/// The shape of a product of matrices, or of stacks of them.
dims product_dims(const operation& made, dims left, dims right) {
  const std::string stated = describe(left) + " and " + describe(right);
  if (made.transposes_a) std::swap(left[0], left[1]);
  if (made.transposes_b) std::swap(right[0], right[1]);
  if (left.back() != right[right.size() - 2]) {
    throw input_error(fmt::format("the shapes {} cannot be multiplied", stated));
  }
  dims shape = broadcast({left.begin(), left.end() - 2}, {right.begin(), right.end() - 2});
  shape.insert(shape.end(), {left[left.size() - 2], right.back()});
  return shape;
}

value_id gemm(node_context& node) {
  operation made{operation_kind::product, {node.input(0), node.input(1)}};
  made.alpha = node.real("alpha", 1);
  made.beta = node.real("beta", 1);
  made.transposes_a = node.integer("transA", 0) != 0;
  made.transposes_b = node.integer("transB", 0) != 0;
  const dims left = node.shape(node.input(0));
  const dims right = node.shape(node.input(1));
  if (left.size() != 2 || right.size() != 2) {
    throw input_error(
        fmt::format("it needs two matrices, and has {} and {}", describe(left), describe(right)));
  }
  const dims shape = product_dims(made, left, right);
  if (node.has_input(2) && made.beta != 0) {
    made.inputs.push_back(node.input(2));
    if (broadcast(shape, node.shape(node.input(2))) != shape) {
      throw input_error(fmt::format("its bias {} is larger than its result {}",
                                    describe(node.shape(node.input(2))), describe(shape)));
    }
  }
  return node.emit(made, shape);
}

value_id matmul(node_context& node) {
  operation made{operation_kind::product, {node.input(0), node.input(1)}};
  const dims left = node.shape(node.input(0));
  const dims right = node.shape(node.input(1));
  if (left.empty() || right.empty()) throw input_error("it cannot multiply scalars");
  if (left.size() == 1) made.inputs[0] = node.reshape(made.inputs[0], {1, left[0]});
  if (right.size() == 1) made.inputs[1] = node.reshape(made.inputs[1], {right[0], 1});
  dims shape = product_dims(made, node.shape(made.inputs[0]), node.shape(made.inputs[1]));
  const value_id result = node.emit(made, shape);
  if (left.size() == 1) shape.erase(shape.end() - 2);
  if (right.size() == 1) shape.pop_back();
  return node.reshape(result, shape);
}

/// A list of `size` extents of at least `least`, all of which are `least` if it is left out.
dims extents(const node_context& node, std::string_view name, std::size_t size, std::size_t least) {
  const integers stated = node.list(name);
  if (!stated.empty() && stated.size() != size) {
    throw input_error(fmt::format("its {} has {} entries, not {}", name, stated.size(), size));
  }
  dims result(size, least);
  for (std::size_t i = 0; i < stated.size(); ++i) {
    result[i] = static_cast<std::size_t>(stated[i]);
    if (result[i] < least || result[i] > max_elements) {
      throw input_error(fmt::format("its {} holds {}, which is out of range", name, stated[i]));
    }
  }
  return result;
}

dims image_shape(const node_context& node) {
  dims shape = node.shape(node.input(0));
  if (shape.size() < 3 || shape.size() > 5) {
    throw input_error(
        fmt::format("its input {} is not a batch of 1-D to 3-D images", describe(shape)));
  }
  return shape;
}

/// Works out the padding and the output's extent along one axis.
void fit(window_axis& axis, const std::string& auto_pad, bool rounds_up) {
  const std::size_t reach = (axis.taps - 1) * axis.dilation + 1;
  if (auto_pad == "SAME_UPPER" || auto_pad == "SAME_LOWER") {
    axis.out = (axis.in + axis.stride - 1) / axis.stride;
    const std::size_t total = std::max((axis.out - 1) * axis.stride + reach, axis.in) - axis.in;
    axis.pad_before = auto_pad == "SAME_UPPER" ? total / 2 : total - total / 2;
    axis.pad_after = total - axis.pad_before;
    return;
  }
  if (auto_pad == "VALID") {
    axis.pad_before = axis.pad_after = 0;
  } else if (auto_pad != "NOTSET") {
    throw input_error(fmt::format("its auto_pad \"{}\" is unknown", printable(auto_pad)));
  }
  const std::size_t room =
      axis.in + axis.pad_before + axis.pad_after + (rounds_up ? axis.stride - 1 : 0);
  if (room < reach) {
    throw input_error(
        fmt::format("its window of {} is larger than its input of {}", reach, axis.in));
  }
  axis.out = (room - reach) / axis.stride + 1;
  // Rounding up adds no window that would start in the padding.
  if (rounds_up && axis.out > 1 && (axis.out - 1) * axis.stride >= axis.in + axis.pad_before)
    --axis.out;
}

value_id emit_window(node_context& node, operation made, const dims& taps, std::size_t channels) {
  const dims in = image_shape(node);
  const std::size_t rank = in.size() - 2;
  const dims strides = extents(node, "strides", rank, 1);
  const dims dilations = extents(node, "dilations", rank, 1);
  const dims pads = extents(node, "pads", 2 * rank, 0);
  if (count_of(taps) == 0 || product_of(in, 1, in.size()) == 0) {
    throw input_error(
        fmt::format("its window {} or input {} is empty", describe(taps), describe(in)));
  }
  dims shape = {in[0], channels};
  dims padded = {in[1]};
  for (std::size_t i = 0; i < rank; ++i) {
    window_axis& axis = made.window[3 - rank + i];
    axis = {in[2 + i], 0, taps[i], strides[i], dilations[i], pads[i], pads[rank + i]};
    fit(axis, node.text("auto_pad", "NOTSET"), node.integer("ceil_mode", 0) != 0);
    shape.push_back(axis.out);
    padded.push_back(axis.in + axis.pad_before + axis.pad_after);
  }
  count_of(padded);
  return node.emit(made, shape);
}

value_id conv(node_context& node) {
  const dims in = image_shape(node);
  const dims weights = node.parameter(1).shape;
  operation made{operation_kind::conv, {node.input(0), node.input(1)}};
  made.groups = static_cast<std::size_t>(node.integer("group", 1));
  if (weights.size() != in.size() || made.groups == 0 || made.groups > in[1] ||
      weights[1] * made.groups != in[1] || weights[0] % made.groups != 0) {
    throw input_error(fmt::format("its weights {} with group {} do not fit its input {}",
                                  describe(weights), node.integer("group", 1), describe(in)));
  }
  const dims taps(weights.begin() + 2, weights.end());
  if (node.has("kernel_shape") && extents(node, "kernel_shape", taps.size(), 1) != taps) {
    throw input_error(
        fmt::format("its kernel_shape is not that of its weights {}", describe(weights)));
  }
  if (node.has_input(2)) {
    made.inputs.push_back(node.input(2));
    if (node.parameter(2).shape != dims{weights[0]}) {
      throw input_error(fmt::format("its bias {} does not fit its weights {}",
                                    describe(node.parameter(2).shape), describe(weights)));
    }
  }
  return emit_window(node, made, taps, weights[0]);
}

template <operation_kind Kind>
value_id pool(node_context& node) {
  const dims in = image_shape(node);
  if (!node.has("kernel_shape")) throw input_error("its attribute kernel_shape is missing");
  operation made{Kind, {node.input(0)}};
  made.counts_padding = node.integer("count_include_pad", 0) != 0;
  return emit_window(node, made, extents(node, "kernel_shape", in.size() - 2, 1), in[1]);
}

value_id batch_norm(node_context& node) {
  if (node.integer("training_mode", 0) != 0) {
    throw input_error("it is in training mode", "export the model for inference");
  }
  const dims stated = node.shape(node.input(0));
  if (stated.empty()) throw input_error("its input is a scalar");
  // A vector is a batch with one channel.
  const dims in = stated.size() == 1 ? dims{stated[0], 1} : stated;
  dims each(in.begin() + 1, in.end());
  if (node.integer("spatial", 1) != 0) std::fill(each.begin() + 1, each.end(), 1);
  operation made{operation_kind::batch_norm, {node.reshape(node.input(0), in)}};
  made.alpha = node.real("epsilon", 1e-5F);
  for (std::size_t index = 1; index <= 4; ++index) {
    made.inputs.push_back(node.reshape(node.constant(node.parameter(index)), each));
  }
  return node.reshape(node.emit(made, in), stated);
}

value_id lrn(node_context& node) {
  const dims in = shape_with_channels(node);
  if (node.integer("size") < 1) throw input_error("its size is less than 1");
  const auto size = static_cast<std::size_t>(node.integer("size"));
  operation made{operation_kind::lrn, {node.input(0)}};
  const auto reach = [&](std::size_t channels) {
    return static_cast<std::uint32_t>(std::min(channels, in[1]));
  };
  made.lrn = {reach((size - 1) / 2), reach(size / 2), node.real("bias", 1),
              node.real("alpha", 1e-4F) / static_cast<float>(size), node.real("beta", 0.75F)};
  return node.emit(made, in);
}

}  // namespace

std::span<const operator_rule> computing_rules() {
  static constexpr operator_rule rules[] = {
      {"AveragePool", pool<operation_kind::average_pool>},
      {"BatchNormalization", batch_norm},
      {"Conv", conv},
      {"Gemm", gemm},
      {"LRN", lrn},
      {"MatMul", matmul},
      {"MaxPool", pool<operation_kind::max_pool>},
  };
  return rules;
}

}  // namespace flagrace::kernels::model
