// The operators that rearrange or describe tensors, and compute nothing.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "kernels/model/host/node_context.hpp"
#include "support/error.hpp"

namespace flagrace::kernels::model {
namespace {

std::int64_t signed_extent(std::size_t extent) { return static_cast<std::int64_t>(extent); }

/// A position that counts from the end if it is negative, brought within `low` and `high`.
std::int64_t clamped(std::int64_t position, std::int64_t extent, std::int64_t low,
                     std::int64_t high) {
  return std::min(std::max(position < 0 ? position + extent : position, low), high);
}

dims extents_in(const tensor& stated) {
  dims extents;
  for (const std::int64_t extent : stated.integers()) {
    if (extent < 0) throw input_error(fmt::format("it has the negative extent {}", extent));
    extents.push_back(static_cast<std::size_t>(extent));
  }
  return extents;
}

value_id identity(node_context& node) { return node.input(0); }

value_id dropout(node_context& node) {
  if (node.scalar_parameter(2, 0) != 0 && node.scalar_parameter(1, 0.5F) != 0) {
    throw input_error("it is in training mode", "export the model for inference");
  }
  return node.input(0);
}

value_id constant(node_context& node) {
  const std::optional<tensor> held = constant_of(node.source());
  if (!held) throw input_error("it holds no dense numeric tensor");
  return node.constant(*held);
}

value_id constant_of_shape(node_context& node) {
  const float zero = 0;
  const tensor fill = constant_of(node.source()).value_or(tensor::of_floats({}, {&zero, 1}));
  return node.expand(node.reshape(node.constant(fill), {}), extents_in(node.parameter(0)));
}

value_id shape(node_context& node) {
  const dims in = node.shape(node.input(0));
  const std::int64_t rank = signed_extent(in.size());
  const std::int64_t start = clamped(node.integer("start", 0), rank, 0, rank);
  const std::int64_t end = clamped(node.integer("end", rank), rank, start, rank);
  const integers extents(in.begin() + start, in.begin() + end);
  return node.constant(tensor::of_integers({extents.size()}, extents));
}

value_id reshape(node_context& node) {
  const dims in = node.shape(node.input(0));
  const integers stated = node.parameter(1).integers();
  dims out;
  std::optional<std::size_t> inferred;
  for (const std::int64_t extent : stated) {
    const bool is_copied = extent == 0 && node.integer("allowzero", 0) == 0;
    if (extent < -1 || (extent == -1 && inferred) || (is_copied && out.size() >= in.size())) {
      throw input_error(fmt::format("entry {} of its new shape cannot be {}", out.size(), extent));
    }
    if (extent == -1) inferred = out.size();
    out.push_back(is_copied ? in[out.size()] : extent == -1 ? 1 : static_cast<std::size_t>(extent));
  }
  if (inferred && count_of(out) > 0) out[*inferred] = count_of(in) / count_of(out);
  return node.reshape(node.input(0), out);
}

value_id flatten(node_context& node) {
  const dims in = node.shape(node.input(0));
  const std::int64_t stated = node.integer("axis", 1);
  const std::size_t axis =
      stated == signed_extent(in.size()) ? in.size() : axis_of(stated, in.size());
  return node.reshape(node.input(0), {product_of(in, 0, axis), product_of(in, axis, in.size())});
}

value_id squeeze(node_context& node) {
  const dims in = node.shape(node.input(0));
  const dims axes = axes_of(node.moved_list("axes", 1, 13), in.size());
  dims out;
  for (std::size_t axis = 0; axis < in.size(); ++axis) {
    const bool is_named = std::count(axes.begin(), axes.end(), axis) > 0;
    if (is_named && in[axis] != 1) {
      throw input_error(fmt::format("axis {} of its input {} is not 1", axis, describe(in)));
    }
    if (axes.empty() ? in[axis] != 1 : !is_named) out.push_back(in[axis]);
  }
  return node.reshape(node.input(0), out);
}

value_id unsqueeze(node_context& node) {
  dims out = node.shape(node.input(0));
  const integers stated = node.moved_list("axes", 1, 13);
  count_of(dims(out.size() + stated.size(), 1));
  dims axes = axes_of(stated, out.size() + stated.size());
  std::sort(axes.begin(), axes.end());
  for (const std::size_t axis : axes) out.insert(out.begin() + signed_extent(axis), 1);
  return node.reshape(node.input(0), out);
}

value_id transpose(node_context& node) {
  const dims in = node.shape(node.input(0));
  dims axes = axes_of(node.list("perm"), in.size());
  if (axes.empty()) {
    axes.resize(in.size());
    std::iota(axes.rbegin(), axes.rend(), 0);
  }
  if (axes.size() != in.size()) {
    throw input_error(fmt::format("its perm does not fit its input {}", describe(in)));
  }
  return node.transpose(node.input(0), axes);
}

value_id concat(node_context& node) {
  std::vector<value_id> parts = {node.input(0)};
  while (parts.size() < node.input_count()) parts.push_back(node.input(parts.size()));
  return node.concat(parts, axis_of(node.integer("axis"), node.shape(parts[0]).size()));
}

value_id size(node_context& node) {
  const std::int64_t count = signed_extent(count_of(node.shape(node.input(0))));
  return node.constant(tensor::of_integers({}, {&count, 1}));
}

value_id range(node_context& node) {
  const auto scalar = [&](std::size_t index) {
    const std::vector<double> values = node.parameter(index).reals();
    if (values.size() != 1) throw input_error(fmt::format("its input {} is not a scalar", index));
    return values[0];
  };
  const double count = std::max(std::ceil((scalar(1) - scalar(0)) / scalar(2)), 0.0);
  if (!(count <= max_elements)) {
    throw input_error(fmt::format("its length is past the limit of {} elements", max_elements));
  }
  return node.counting(node.type(node.input(0)), {static_cast<std::size_t>(count)}, scalar(0),
                       scalar(2));
}

value_id expand(node_context& node) {
  return node.expand(node.input(0),
                     broadcast(node.shape(node.input(0)), extents_in(node.parameter(1))));
}

value_id tile(node_context& node) {
  value_id result = node.input(0);
  const dims repeats = extents_in(node.parameter(1));
  dims out = node.shape(result);
  if (repeats.size() != out.size()) {
    throw input_error(fmt::format("its repeats do not fit its input {}", describe(out)));
  }
  for (std::size_t axis = 0; axis < out.size(); ++axis) {
    if (repeats[axis] == 1) continue;
    const std::size_t extent = out[axis];
    out[axis] = count_of({extent, repeats[axis]});
    count_of(out);
    index_list indices(out[axis]);
    for (std::size_t at = 0; at < out[axis]; ++at)
      indices[at] = static_cast<std::int32_t>(at % extent);
    result = extent == 1 ? node.expand(result, out) : node.select(result, axis, std::move(indices));
  }
  return result;
}

value_id split_up(node_context& node) {
  const dims in = node.shape(node.input(0));
  const std::size_t axis = axis_of(node.integer("axis", 0), in.size());
  const std::size_t parts = node.source().outputs.size();
  integers lengths = node.moved_list("split", 1, 13);
  // Without lengths the parts are equal, but for a shorter last one.
  const std::int64_t even = signed_extent((in[axis] + parts - 1) / parts);
  for (std::int64_t left = signed_extent(in[axis]);
       !node.has_input(1) && !node.has("split") && lengths.size() < parts; left -= lengths.back()) {
    lengths.push_back(std::min(even, left));
  }
  const auto is_out_of_range = [&](std::int64_t length) {
    return length < 0 || length > signed_extent(in[axis]);
  };
  if (lengths.size() != parts || std::ranges::any_of(lengths, is_out_of_range) ||
      std::reduce(lengths.begin(), lengths.end()) != signed_extent(in[axis])) {
    throw input_error(fmt::format("its {} outputs do not split an axis of {}", parts, in[axis]));
  }
  auto first = static_cast<std::size_t>(lengths[0]);
  for (std::size_t part = 1; part < parts; first += static_cast<std::size_t>(lengths[part++])) {
    node.add_output(
        node.slice(node.input(0), axis, first, static_cast<std::size_t>(lengths[part])));
  }
  return node.slice(node.input(0), axis, 0, static_cast<std::size_t>(lengths[0]));
}

/// The `stated` axes, or the first `count` if there are none.
dims axes_or_first(integers stated, std::size_t count, std::size_t rank) {
  if (stated.empty()) {
    stated.resize(count);
    std::iota(stated.begin(), stated.end(), 0);
  }
  return axes_of(stated, rank);
}

value_id slice(node_context& node) {
  const dims in = node.shape(node.input(0));
  const integers starts = node.moved_list("starts", 1, 10);
  const integers ends = node.moved_list("ends", 2, 10);
  const dims axes = axes_or_first(node.moved_list("axes", 3, 10), starts.size(), in.size());
  integers steps = node.moved_list("steps", 4, 10);
  if (steps.empty()) steps.assign(starts.size(), 1);
  if (ends.size() != starts.size() || axes.size() != starts.size() ||
      steps.size() != starts.size()) {
    throw input_error("its starts, ends, axes and steps differ in length");
  }
  value_id result = node.input(0);
  for (std::size_t i = 0; i < axes.size(); ++i) {
    if (steps[i] == 0) throw input_error("one of its steps is 0");
    const std::int64_t extent = signed_extent(in[axes[i]]);
    const std::int64_t step = std::clamp(steps[i], -extent - 1, extent + 1);
    const std::int64_t last = step > 0 ? extent : extent - 1;
    const std::int64_t end = clamped(ends[i], extent, step > 0 ? 0 : -1, last);
    index_list indices;
    for (std::int64_t at = clamped(starts[i], extent, 0, last); step > 0 ? at < end : at > end;
         at += step) {
      indices.push_back(static_cast<std::int32_t>(at));
    }
    result = node.select(result, axes[i], std::move(indices));
  }
  return result;
}

/// Where position `at`, which may lie outside an axis of `extent`, takes its value; -1 for the
/// fill.
std::int64_t padded_source(const std::string& mode, std::int64_t at, std::int64_t extent) {
  const auto wrapped = [at](std::int64_t period) { return (at % period + period) % period; };
  if (at >= 0 && at < extent) return at;
  if (mode == "constant") return -1;
  if (extent == 0) throw input_error("it has nothing to pad with");
  if (mode == "edge" || extent == 1) return at < 0 ? 0 : extent - 1;
  if (mode == "wrap") return wrapped(extent);
  return std::min(wrapped(2 * extent - 2), 2 * extent - 2 - wrapped(2 * extent - 2));
}

value_id pad(node_context& node) {
  dims out = node.shape(node.input(0));
  const std::string mode = node.text("mode", "constant");
  if (!contains(strings{"constant", "edge", "reflect", "wrap"}, mode)) {
    throw input_error(fmt::format("its mode \"{}\" is unknown", printable(mode)));
  }
  const integers pads = node.moved_list("pads", 1, 11);
  const dims axes = axes_or_first(node.moved_list("axes", 3, 18), out.size(), out.size());
  const float fill = node.opset() < 11 ? node.real("value", 0) : node.scalar_parameter(2, 0);
  if (pads.size() != 2 * axes.size()) {
    throw input_error(fmt::format("it has {} pads for {} axes", pads.size(), axes.size()));
  }
  value_id result = node.input(0);
  for (std::size_t i = 0; i < axes.size(); ++i) {
    // Anything further out is refused for its size, and must not overflow before that.
    constexpr std::int64_t far = 2 * max_elements;
    const std::int64_t before = std::clamp(pads[i], -far, far);
    const std::int64_t after = std::clamp(pads[axes.size() + i], -far, far);
    if (before == 0 && after == 0) continue;
    // Negative pads crop, and the other side then mirrors or repeats what is left.
    const std::int64_t cut = std::max<std::int64_t>(-before, 0);
    const std::int64_t kept = signed_extent(out[axes[i]]) - cut + std::min<std::int64_t>(after, 0);
    if (kept < 0) throw input_error("its negative pads remove more than there is");
    out[axes[i]] = static_cast<std::size_t>(signed_extent(out[axes[i]]) + before + after);
    count_of(out);
    index_list indices;
    for (std::int64_t at = 0; at < signed_extent(out[axes[i]]); ++at) {
      const std::int64_t source = padded_source(mode, at - before - cut, kept);
      indices.push_back(static_cast<std::int32_t>(source < 0 ? source : source + cut));
    }
    result = node.select(result, axes[i], std::move(indices), fill);
  }
  return result;
}

}  // namespace

std::optional<tensor> constant_of(const node& source) {
  if (source.attributes.size() != 1) return std::nullopt;
  const attribute& held = source.attributes.begin()->second;
  if (const auto* values = std::get_if<tensor>(&held)) return *values;
  if (const auto* real = std::get_if<float>(&held)) return tensor::of_floats({}, {real, 1});
  if (const auto* whole = std::get_if<std::int64_t>(&held))
    return tensor::of_integers({}, {whole, 1});
  if (const auto* reals = std::get_if<std::vector<float>>(&held)) {
    return tensor::of_floats({reals->size()}, *reals);
  }
  if (const auto* wholes = std::get_if<integers>(&held)) {
    return tensor::of_integers({wholes->size()}, *wholes);
  }
  return std::nullopt;
}

std::span<const operator_rule> shaping_rules() {
  static constexpr operator_rule rules[] = {
      {"Concat", concat},
      {"Constant", constant},
      {"ConstantOfShape", constant_of_shape},
      {"Dropout", dropout},
      {"Expand", expand},
      {"Flatten", flatten},
      {"Identity", identity},
      {"Pad", pad},
      {"Range", range},
      {"Reshape", reshape},
      {"Shape", shape},
      {"Size", size},
      {"Slice", slice},
      {"Split", split_up},
      {"Squeeze", squeeze},
      {"Tile", tile},
      {"Transpose", transpose},
      {"Unsqueeze", unsqueeze},
  };
  return rules;
}

}  // namespace flagrace::kernels::model
