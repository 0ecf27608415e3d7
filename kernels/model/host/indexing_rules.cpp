// The operators that find positions, or read and write by them.

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "kernels/model/host/node_context.hpp"
#include "kernels/model/host/reference.hpp"
#include "support/error.hpp"

namespace flagrace::kernels::model {
namespace {

constexpr element_type index_type = element_type::int64;

/// `source` along `axis` at the `indices`, whose shape takes the place of that axis.
value_id looked_up(node_context& node, value_id source, std::size_t axis, value_id indices) {
  dims out = node.shape(source);
  const std::size_t extent = out[axis];
  const value given = node.value_of(indices);
  out.insert(out.erase(out.begin() + static_cast<std::ptrdiff_t>(axis)), given.shape.begin(),
             given.shape.end());
  count_of(out);
  if (!given.is_constant || !given.known)
    return node.reshape(node.gather(source, axis, indices), out);
  index_list positions;
  for (const double index : given.known->reals()) {
    positions.push_back(static_cast<std::int32_t>(position_of(index, extent)));
  }
  return node.reshape(node.select(source, axis, std::move(positions)), out);
}

value_id gather(node_context& node) {
  const std::size_t axis = axis_of(node.integer("axis", 0), node.shape(node.input(0)).size());
  return looked_up(node, node.input(0), axis, node.input(1));
}

/// Indices that count from the end if negative, as ones that never do.
value_id from_the_start(node_context& node, value_id indices, value_id extents) {
  return node.combine(combiner::modulo, {indices, extents});
}

/// For each element of `indices`, the element of `source` that lies there but along `axis`.
value_id elements_at(node_context& node, value_id source, std::size_t axis, value_id indices) {
  const dims in = node.shape(source);
  const dims out = node.shape(indices);
  const dims strides = dense_strides(in);
  if (out.size() != in.size()) throw input_error("its indices and its data differ in rank");
  value_id flat =
      from_the_start(node, indices, node.number(static_cast<double>(in[axis]), indices));
  flat = node.combine(combiner::multiply,
                      {flat, node.number(static_cast<double>(strides[axis]), flat)});
  value_id rest = node.number(0, flat);
  for (std::size_t other = 0; other < in.size(); ++other) {
    if (other == axis) continue;
    if (out[other] > in[other]) throw input_error("its indices are larger than its data");
    dims along(in.size(), 1);
    along[other] = out[other];
    rest = node.combine(combiner::add, {rest, node.counting(node.type(flat), along, 0,
                                                            static_cast<double>(strides[other]))});
  }
  return looked_up(node, node.reshape(source, {count_of(in)}), 0,
                   node.combine(combiner::add, {flat, rest}));
}

value_id gather_elements(node_context& node) {
  const std::size_t axis = axis_of(node.integer("axis", 0), node.shape(node.input(0)).size());
  return elements_at(node, node.input(0), axis, node.input(1));
}

/// The rows that `indices` names, with a coordinate for each of the axes after the first `batch`,
/// when those axes and the batch's are taken as one.
value_id flat_rows(node_context& node, const dims& in, value_id indices, std::size_t batch) {
  dims shape = node.shape(indices);
  if (batch >= shape.size() || batch + shape.back() > in.size() ||
      !std::equal(shape.data(), shape.data() + batch, in.data())) {
    throw input_error(
        fmt::format("its indices {} do not fit its data {}", describe(shape), describe(in)));
  }
  const std::size_t end = batch + shape.back();
  std::vector<double> extents;
  std::vector<double> strides;
  for (std::size_t axis = batch; axis < end; ++axis) {
    extents.push_back(static_cast<double>(in[axis]));
    strides.push_back(static_cast<double>(product_of(in, axis + 1, end)));
  }
  const element_type type = node.type(indices);
  value_id rows = from_the_start(node, indices, node.constant(type, {shape.back()}, extents));
  rows = node.combine(combiner::multiply, {rows, node.constant(type, {shape.back()}, strides)});
  rows = node.reduce(combiner::add, rows, {shape.size() - 1});
  shape.pop_back();
  dims batches = shape;
  std::fill(batches.data() + batch, batches.data() + batches.size(), 1);
  return node.combine(
      combiner::add,
      {node.reshape(rows, shape),
       node.counting(type, batches, 0, static_cast<double>(product_of(in, batch, end)))});
}

/// `source` with its first `axes` as one.
value_id as_rows(node_context& node, value_id source, std::size_t axes) {
  const dims in = node.shape(source);
  dims shape(in.data() + axes, in.data() + in.size());
  shape.insert(shape.begin(), product_of(in, 0, axes));
  return node.reshape(source, shape);
}

value_id gather_nd(node_context& node) {
  const auto batch = static_cast<std::size_t>(node.integer("batch_dims", 0));
  const value_id rows = flat_rows(node, node.shape(node.input(0)), node.input(1), batch);
  return looked_up(node, as_rows(node, node.input(0), batch + node.shape(node.input(1)).back()), 0,
                   rows);
}

/// With known indices, each row of the result is simply one of the data or one of the updates.
value_id scatter_nd(node_context& node) {
  node.refuse_if(node.text("reduction", "none") != "none", "reduction");
  const dims in = node.shape(node.input(0));
  const tensor indices = node.parameter(1);
  const integers rows =
      node.value_of(flat_rows(node, in, node.constant(indices), 0)).known.value().integers();
  const value_id data = as_rows(node, node.input(0), indices.shape.back());
  dims updates = node.shape(data);
  index_list sources(updates[0]);
  std::iota(sources.begin(), sources.end(), 0);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    sources[position_of(static_cast<double>(rows[i]), sources.size())] =
        static_cast<std::int32_t>(updates[0] + i);
  }
  updates[0] = rows.size();
  const value_id both = node.concat({data, node.reshape(node.input(2), updates)}, 0);
  return node.reshape(node.select(both, 0, std::move(sources)), in);
}

/// The positions of the `count` largest or smallest along an axis.
value_id extreme_positions(node_context& node, value_id x, std::size_t axis, std::size_t count,
                           bool is_largest) {
  const std::size_t last = node.shape(x).size() - 1;
  if (!is_largest) x = node.apply({activation::kind::negative}, x);
  x = node.move_axis(x, axis, last);
  dims out = node.shape(x);
  if (count > out[last] || out[last] > max_integer) {
    throw input_error(fmt::format("it cannot take {} from an axis of {}", count, out[last]));
  }
  out[last] = count;
  return node.move_axis(node.emit({operation_kind::top_k, {x}}, out, index_type), last, axis);
}

value_id top_k(node_context& node) {
  const std::size_t axis = axis_of(node.integer("axis", -1), node.shape(node.input(0)).size());
  const integers count =
      node.opset() < 10 ? integers{node.integer("k")} : node.parameter(1).integers();
  if (count.size() != 1 || count[0] < 0) throw input_error("its k is not one count");
  const value_id positions =
      extreme_positions(node, node.input(0), axis, static_cast<std::size_t>(count[0]),
                        node.integer("largest", 1) != 0);
  node.add_output(positions);
  return elements_at(node, node.input(0), axis, positions);
}

template <bool IsLargest>
value_id extreme_position(node_context& node) {
  value_id x = node.input(0);
  dims out = node.shape(x);
  const std::size_t axis = axis_of(node.integer("axis", 0), out.size());
  const bool takes_last = node.integer("select_last_index", 0) != 0;
  if (takes_last) {
    index_list backwards(out[axis]);
    std::iota(backwards.rbegin(), backwards.rend(), 0);
    x = node.select(x, axis, std::move(backwards));
  }
  x = extreme_positions(node, x, axis, 1, IsLargest);
  if (takes_last)
    x = node.combine(combiner::subtract, {node.number(static_cast<double>(out[axis] - 1), x), x});
  out.erase(out.begin() + static_cast<std::ptrdiff_t>(axis));
  return node.integer("keepdims", 1) != 0 ? x : node.reshape(x, out);
}

value_id triangle(node_context& node) {
  const dims in = node.shape(node.input(0));
  if (in.size() < 2) throw input_error("its input is no matrix");
  const value_id rows =
      node.counting(index_type, {in[in.size() - 2], 1}, node.scalar_parameter(1, 0));
  const value_id columns = node.counting(index_type, {in.back()});
  const combiner test =
      node.integer("upper", 1) != 0 ? combiner::greater_or_equal : combiner::less_or_equal;
  return node.combine(combiner::where, {node.combine(test, {columns, rows}, element_type::boolean),
                                        node.input(0), node.number(0, node.input(0))});
}

/// The size of its result depends on the values, so they must be known.
value_id non_zero(node_context& node) {
  const tensor given = node.parameter(0);
  const std::vector<double> values = given.reals();
  const dims strides = dense_strides(given.shape);
  const auto count = values.size() - static_cast<std::size_t>(std::ranges::count(values, 0));
  integers coordinates;
  coordinates.reserve(count_of({strides.size(), count}));
  for (std::size_t axis = 0; axis < strides.size(); ++axis) {
    for (std::size_t at = 0; at < values.size(); ++at) {
      if (values[at] != 0)
        coordinates.push_back(static_cast<std::int64_t>(at / strides[axis] % given.shape[axis]));
    }
  }
  return node.constant(tensor::of_integers({strides.size(), count}, coordinates));
}

}  // namespace

std::span<const operator_rule> indexing_rules() {
  static constexpr operator_rule rules[] = {
      {"ArgMax", extreme_position<true>},
      {"ArgMin", extreme_position<false>},
      {"Gather", gather},
      {"GatherElements", gather_elements},
      {"GatherND", gather_nd},
      {"NonZero", non_zero},
      {"ScatterND", scatter_nd},
      {"TopK", top_k},
      {"Trilu", triangle},
  };
  return rules;
}

}  // namespace flagrace::kernels::model
