#include "kernels/model/host/network_writer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <utility>

#include "kernels/model/host/reference.hpp"
#include "support/error.hpp"

namespace flagrace::kernels::model {
namespace {

/// A sizing pass does this much folding, which is all that most models need.
constexpr double free_folded_work = 1 << 24;
/// Shapes and axes are no larger, and their values steer what follows.
constexpr double small_folded_work = 1 << 10;

/// Zeros that take no time, and no memory while they are only read.
tensor placeholder(element_type type, const dims& shape) {
  const std::size_t size = count_of(shape) * size_of(type);
  const std::shared_ptr<void> zeros(std::calloc(size + 1, 1), std::free);
  if (!zeros) throw std::bad_alloc();
  return {type, shape, {static_cast<const char*>(zeros.get()), size}, {zeros, nullptr}};
}

/// Whether that input is an index, a condition or an exponent, and so may be of another type.
bool has_own_type(const operation& made, std::size_t input) {
  if (made.combine == combiner::where) return input == 0;
  return input == 1 && (made.kind == operation_kind::gather || made.combine == combiner::power ||
                        made.combine == combiner::whole_power);
}

}  // namespace

dims broadcast(dims left, dims right) {
  const std::string stated = describe(left) + " and " + describe(right);
  const std::size_t rank = std::max(left.size(), right.size());
  left.insert(left.begin(), rank - left.size(), 1);
  right.insert(right.begin(), rank - right.size(), 1);
  for (std::size_t axis = 0; axis < rank; ++axis) {
    if (left[axis] == 1) left[axis] = right[axis];
    if (right[axis] != 1 && right[axis] != left[axis]) {
      throw input_error(fmt::format("the shapes {} do not broadcast", stated));
    }
  }
  return left;
}

dims axes_between(std::size_t first, std::size_t last) {
  dims axes(last - first);
  std::iota(axes.begin(), axes.end(), first);
  return axes;
}

void network_writer::set_origin(std::string name, std::string op_type) {
  name_ = std::move(name);
  op_type_ = std::move(op_type);
}

bool network_writer::spend(double work) {
  if ((budget_.work += work) > fold_budget::most_work) {
    throw input_error(
        "the model's constant part is too large to fold: the limit is 2^29 elements and operations",
        "export it with constant folding");
  }
  const bool is_skipped =
      budget_.is_sizing && budget_.work > free_folded_work && work > small_folded_work;
  budget_.has_skipped = budget_.has_skipped || is_skipped;
  return !is_skipped;
}

value_id network_writer::emit(operation made, const dims& shape,
                              std::optional<element_type> result) {
  const std::size_t count = count_of(shape);
  const value first = value_of(made.inputs.at(has_own_type(made, 0) ? 1 : 0));
  const element_type made_type = result.value_or(first.type);
  const bool may_read_nothing =
      made.kind == operation_kind::concat || made.kind == operation_kind::select;
  bool is_constant = true;
  for (std::size_t i = 0; i < made.inputs.size(); ++i) {
    const value& each = value_of(made.inputs[i]);
    is_constant = is_constant && each.is_constant;
    if (each.type != first.type && !has_own_type(made, i)) {
      throw input_error(fmt::format("it mixes {} and {}", name_of(first.type), name_of(each.type)));
    }
    if (count > 0 && count_of(each.shape) == 0 && !may_read_nothing) {
      throw input_error(fmt::format("its input of shape {} is empty", describe(each.shape)));
    }
  }
  if (made.kind == operation_kind::reshape && is_constant && first.known &&
      made_type == first.type) {
    return constant({first.type, shape, first.known->bytes, first.known->owner});
  }
  const bool needs_floats =
      made.kind == operation_kind::product || made.kind == operation_kind::conv;
  for (const element_type each : {first.type, made_type}) {
    if (is_constant || each == element_type::float32) continue;
    if (needs_floats || each == element_type::float64 || size_of(each) == 0) {
      throw input_error(fmt::format("it works on {}, not float32", name_of(each)),
                        "export it in float32");
    }
  }
  made.name = name_;
  made.op_type = op_type_;
  made.output = net_.values.size();
  net_.values.push_back({made_type, shape});
  if (!is_constant) {
    net_.operations.push_back(std::move(made));
    return net_.operations.back().output;
  }
  const bool is_folded = spend(static_cast<double>(count) + flop_of(made, net_));
  return constant(is_folded ? fold(made, net_) : placeholder(made_type, shape));
}

value_id network_writer::constant(tensor values) {
  net_.values.push_back({values.type, values.shape, values, true});
  return net_.values.size() - 1;
}

value_id network_writer::constant(element_type type, const dims& shape,
                                  const std::vector<double>& values) {
  return constant(tensor::of_reals(type, shape, values));
}

value_id network_writer::number(double value, value_id like) {
  return constant(type(like), {}, {value});
}

value_id network_writer::counting(element_type type, const dims& shape, double first, double step) {
  if (!spend(static_cast<double>(count_of(shape)))) return constant(placeholder(type, shape));
  std::vector<double> values(count_of(shape));
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = first + step * static_cast<double>(i);
  return constant(type, shape, values);
}

value_id network_writer::apply(activation function, value_id x,
                               std::optional<element_type> result) {
  operation made{operation_kind::unary, {x}};
  made.function = function;
  return emit(made, shape(x), result);
}

value_id network_writer::combine(combiner how, const std::vector<value_id>& inputs,
                                 std::optional<element_type> result) {
  operation made{operation_kind::combination, inputs};
  made.combine = how;
  dims out;
  for (const value_id id : inputs) out = broadcast(out, shape(id));
  return emit(made, out, result);
}

value_id network_writer::reduce(combiner how, value_id x, dims axes, bool averages) {
  std::ranges::sort(axes);
  dims out = shape(x);
  for (const std::size_t axis : axes) out[axis] = 1;
  if (out == shape(x)) return x;
  operation made{operation_kind::reduce, {x}};
  made.combine = how;
  made.axes = std::move(axes);
  made.averages = averages;
  return emit(made, out);
}

value_id network_writer::reshape(value_id source, const dims& shape) {
  if (count_of(shape) != count_of(net_.shape(source))) {
    throw input_error(fmt::format("the shape {} cannot be made {}", describe(net_.shape(source)),
                                  describe(shape)));
  }
  return shape == net_.shape(source) ? source : emit({operation_kind::reshape, {source}}, shape);
}

value_id network_writer::transpose(value_id source, const dims& axes) {
  if (std::ranges::is_sorted(axes)) return source;
  operation made{operation_kind::transpose, {source}};
  made.axes = axes;
  dims out;
  for (const std::size_t axis : axes) out.push_back(net_.shape(source)[axis]);
  return emit(made, out);
}

value_id network_writer::move_axis(value_id source, std::size_t from, std::size_t to) {
  dims axes = axes_between(0, shape(source).size());
  std::erase(axes, from);
  axes.insert(axes.begin() + static_cast<std::ptrdiff_t>(to), from);
  return transpose(source, axes);
}

value_id network_writer::expand(value_id source, const dims& shape) {
  if (broadcast(net_.shape(source), shape) != shape) {
    throw input_error(fmt::format("the shape {} does not broadcast to {}",
                                  describe(net_.shape(source)), describe(shape)));
  }
  if (count_of(shape) == count_of(net_.shape(source))) return reshape(source, shape);
  return emit({operation_kind::expand, {source}}, shape);
}

value_id network_writer::concat(const std::vector<value_id>& parts, std::size_t axis) {
  const dims first = shape(parts[0]);
  dims out = first;
  out[axis] = 0;
  for (const value_id part : parts) {
    const dims each = shape(part);
    dims expected = first;
    if (each.size() == first.size()) expected[axis] = each[axis];
    if (each != expected) {
      throw input_error(fmt::format("the shapes {} and {} cannot be joined along axis {}",
                                    describe(first), describe(each), axis));
    }
    out[axis] += each[axis];
  }
  if (parts.size() == 1) return parts[0];
  operation made{operation_kind::concat, parts};
  made.axes = {axis};
  return emit(made, out);
}

value_id network_writer::select(value_id source, std::size_t axis, index_list indices, float fill) {
  dims out = shape(source);
  out[axis] = indices.size();
  operation made{operation_kind::select, {source}};
  made.axes = {axis};
  made.indices = std::move(indices);
  made.alpha = fill;
  return emit(std::move(made), out);
}

value_id network_writer::slice(value_id source, std::size_t axis, std::size_t first,
                               std::size_t count) {
  if (count == shape(source)[axis]) return source;
  index_list indices(count);
  std::iota(indices.begin(), indices.end(), static_cast<std::int32_t>(first));
  return select(source, axis, std::move(indices));
}

value_id network_writer::gather(value_id source, std::size_t axis, value_id indices,
                                std::size_t terms) {
  dims out = shape(source);
  if (!is_integer(type(indices))) {
    throw input_error(fmt::format("its indices are {}", name_of(type(indices))));
  }
  if (out[axis] > max_integer) {
    throw input_error(
        fmt::format("it looks among {} positions, and the limit is {}", out[axis], max_integer));
  }
  out[axis] = count_of(shape(indices)) / terms;
  operation made{operation_kind::gather, {source, indices}};
  made.axes = {axis};
  made.terms = terms;
  return emit(made, out);
}

}  // namespace flagrace::kernels::model
