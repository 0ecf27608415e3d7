// Resize, one axis at a time: each new position is a weighted sum of one, two or four old ones.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "kernels/model/host/node_context.hpp"
#include "support/error.hpp"

namespace flagrace::kernels::model {
namespace {

struct resized_axis {
  double in = 0;
  double out = 0;
  double scale = 1;
};

/// Where a new position lies among the old ones.
double source_of(const node_context& node, const resized_axis& axis, double at) {
  const std::string mode =
      node.text("coordinate_transformation_mode", node.opset() < 11 ? "asymmetric" : "half_pixel");
  const double centred = (at + 0.5) / axis.scale - 0.5;
  const double exact_out = axis.scale * axis.in;
  if (mode == "half_pixel") return centred;
  if (mode == "pytorch_half_pixel") return axis.out > 1 ? centred : 0;
  if (mode == "half_pixel_symmetric") return centred + axis.in / 2 * (1 - axis.out / exact_out);
  if (mode == "tf_half_pixel_for_nn") return centred + 0.5;
  if (mode == "asymmetric") return at / axis.scale;
  if (mode == "align_corners") return axis.out > 1 ? at * (axis.in - 1) / (axis.out - 1) : 0;
  throw input_error(fmt::format("its coordinate mode \"{}\" is not supported", printable(mode)));
}

double nearest_to(const node_context& node, const resized_axis& axis, double source) {
  const char* before_11 = axis.scale < 1 ? "ceil" : "floor";
  const std::string mode =
      node.text("nearest_mode", node.opset() < 11 ? before_11 : "round_prefer_floor");
  if (mode == "round_prefer_floor") return std::ceil(source - 0.5);
  if (mode == "round_prefer_ceil") return std::floor(source + 0.5);
  return mode == "floor" ? std::floor(source) : std::ceil(source);
}

/// Keys' cubic convolution kernel.
double cubic_weight(double distance, double a) {
  return distance <= 1 ? ((a + 2) * distance - (a + 3)) * distance * distance + 1
                       : a * (((distance - 5) * distance + 8) * distance - 4);
}

value_id resized_along(node_context& node, value_id x, std::size_t which,
                       const resized_axis& axis) {
  const std::string mode = node.text("mode", "nearest");
  if (!contains(strings{"nearest", "linear", "cubic"}, mode)) {
    throw input_error(fmt::format("its mode \"{}\" is unknown", printable(mode)));
  }
  const std::size_t taps = mode == "nearest" ? 1 : mode == "linear" ? 2 : 4;
  const auto length = static_cast<std::size_t>(axis.out);
  std::vector<index_list> indices(taps, index_list(length));
  std::vector<std::vector<double>> weights(taps, std::vector<double>(length));
  for (std::size_t at = 0; at < length; ++at) {
    const double source = source_of(node, axis, static_cast<double>(at));
    double position =
        taps == 1 ? nearest_to(node, axis, source) : std::floor(source) - (taps == 4 ? 1 : 0);
    double total = 0;
    for (std::size_t tap = 0; tap < taps; ++tap, ++position) {
      const double inside = std::clamp(position, 0.0, axis.in - 1);
      const double distance = std::abs(position - source);
      indices[tap][at] = static_cast<std::int32_t>(inside);
      if (inside != position && node.integer("exclude_outside", 0) != 0) continue;
      total += weights[tap][at] =
          taps == 4 ? cubic_weight(distance, node.real("cubic_coeff_a", -0.75F)) : 1 - distance;
    }
    for (std::size_t tap = 0; taps > 1 && tap < taps; ++tap) weights[tap][at] /= total;
  }
  if (taps == 1) return node.select(x, which, std::move(indices[0]));

  dims along(node.shape(x).size() - which, 1);
  along[0] = length;
  value_id sum = 0;
  for (std::size_t tap = 0; tap < taps; ++tap) {
    const value_id term = node.select(x, which, std::move(indices[tap]));
    const value_id weight = node.constant(element_type::float32, along, weights[tap]);
    sum = tap == 0 ? node.combine(combiner::multiply, {term, weight})
                   : node.combine(combiner::multiply_add, {term, weight, sum});
  }
  return sum;
}

value_id resize(node_context& node) {
  node.refuse_if(node.integer("antialias", 0) != 0, "antialias");
  node.refuse_if(node.text("keep_aspect_ratio_policy", "stretch") != "stretch",
                 "keep_aspect_ratio_policy");
  value_id x = node.input(0);
  dims shape = node.shape(x);
  const dims axes =
      node.has("axes") ? axes_of(node.list("axes"), shape.size()) : axes_between(0, shape.size());
  const bool has_sizes = node.has_input(3) && count_of(node.shape(node.input(3))) > 0;
  const std::vector<float> stated = node.reals("scales");
  const std::vector<double> given = node.has("scales")
                                        ? std::vector<double>(stated.begin(), stated.end())
                                        : node.parameter(has_sizes           ? 3
                                                         : node.opset() < 11 ? 1
                                                                             : 2)
                                              .reals();
  if (given.size() != axes.size()) {
    throw input_error(fmt::format("its scales or sizes do not fit its input {}", describe(shape)));
  }
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const auto in = static_cast<double>(shape[axes[i]]);
    const resized_axis axis{in, has_sizes ? given[i] : std::floor(in * given[i]),
                            has_sizes ? given[i] / in : given[i]};
    if (axis.scale == 1) continue;
    if (!(in >= 1 && axis.out >= 1 && axis.out <= max_integer)) {
      throw input_error(fmt::format("it cannot resize an axis of {} to {}", in, axis.out));
    }
    shape[axes[i]] = static_cast<std::size_t>(axis.out);
    count_of(shape);
    x = resized_along(node, x, axes[i], axis);
  }
  return x;
}

}  // namespace

std::span<const operator_rule> resizing_rules() {
  static constexpr operator_rule rules[] = {{"Resize", resize}, {"Upsample", resize}};
  return rules;
}

}  // namespace flagrace::kernels::model
