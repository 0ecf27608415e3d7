#include "kernels/model/host/fusion.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/model/host/reference.hpp"

namespace flagrace::kernels::model {

affine affine_of(const operation& batch_norm, const network& net) {
  const auto parameter = [&](std::size_t index) {
    return net.values[batch_norm.inputs[index]].known.value().reals();
  };
  affine result{parameter(1), parameter(2)};
  const std::vector<double> mean = parameter(3);
  const std::vector<double> variance = parameter(4);
  for (std::size_t i = 0; i < mean.size(); ++i) {
    result.scale[i] /= std::sqrt(variance[i] + batch_norm.alpha);
    result.shift[i] -= mean[i] * result.scale[i];
  }
  return result;
}

fuser::fuser(const network& net)
    : net_(net), readers_(net.values.size()), is_taken_(net.values.size()) {
  for (const value_id id : net.outputs) readers_[id].push_back(nullptr);
  for (const operation& each : net.operations) {
    for (const value_id id : each.inputs) readers_[id].push_back(&each);
  }
}

const operation* fuser::sole_reader(value_id id) const {
  return readers_[id].size() == 1 ? readers_[id][0] : nullptr;
}

std::optional<std::vector<double>> fuser::by_channel(value_id id, const dims& shape,
                                                     std::size_t axis) const {
  const value& source = net_.values[id];
  if (!source.is_constant || !source.known) return std::nullopt;
  const dims strides = broadcast_strides(source.shape, shape);
  for (std::size_t other = 0; other < shape.size(); ++other) {
    if (other != axis && strides[other] != 0) return std::nullopt;
  }
  std::vector<double> values = source.known->reals();
  const double first = values[0];
  values.resize(shape[axis], first);
  return values;
}

std::optional<affine> fuser::as_affine(const operation& each, value_id data,
                                       std::size_t axis) const {
  const dims& shape = net_.shape(data);
  if (net_.shape(each.output) != shape) return std::nullopt;
  if (each.kind == operation_kind::batch_norm) {
    if (axis != 1 || count_of(net_.shape(each.inputs[1])) != shape[1]) return std::nullopt;
    return affine_of(each, net_);
  }
  const bool is_arithmetic = each.combine >= combiner::add && each.combine <= combiner::divide;
  if (each.kind != operation_kind::combination || !is_arithmetic) return std::nullopt;
  const bool is_left = each.inputs[0] == data;
  const auto other = by_channel(each.inputs[is_left ? 1 : 0], shape, axis);
  if (!other || (each.combine == combiner::divide && !is_left)) return std::nullopt;
  affine result{std::vector<double>(shape[axis], 1), std::vector<double>(shape[axis], 0)};
  for (std::size_t c = 0; c < shape[axis]; ++c) {
    const double constant = (*other)[c];
    if (each.combine == combiner::multiply) result.scale[c] = constant;
    if (each.combine == combiner::divide) result.scale[c] = 1 / constant;
    if (each.combine == combiner::add) result.shift[c] = constant;
    if (each.combine == combiner::subtract) {
      result.scale[c] = is_left ? 1 : -1;
      result.shift[c] = is_left ? -constant : constant;
    }
    if (!std::isfinite(result.scale[c])) return std::nullopt;
  }
  return result;
}

fused_tail fuser::take_tail(const operation& first, std::optional<std::size_t> channel_axis) {
  fused_tail tail{{}, {}, first.output, {first.name, first.op_type, flop_of(first, net_)}};
  const auto take = [&](const operation& next) {
    is_taken_[next.output] = true;
    tail.output = next.output;
    tail.about.holds += "+" + next.op_type;
    tail.about.flop += flop_of(next, net_);
  };
  if (channel_axis) {
    const std::size_t channels = net_.shape(first.output)[*channel_axis];
    affine& total = tail.by_channel;
    total = {std::vector<double>(channels, 1), std::vector<double>(channels, 0)};
    while (const operation* next = sole_reader(tail.output)) {
      const std::optional<affine> more = as_affine(*next, tail.output, *channel_axis);
      if (!more) break;
      for (std::size_t c = 0; c < channels; ++c) {
        total.scale[c] *= more->scale[c];
        total.shift[c] = total.shift[c] * more->scale[c] + more->shift[c];
      }
      take(*next);
    }
  }
  if (const operation* next = sole_reader(tail.output);
      next != nullptr && next->kind == operation_kind::unary) {
    tail.then = next->function;
    take(*next);
  }
  return tail;
}

}  // namespace flagrace::kernels::model
