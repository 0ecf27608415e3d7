#pragma once

#include <string>

#include "kernels/model/host/network.hpp"

namespace flagrace::kernels::model {

using index_list = std::vector<std::int32_t>;

/// The shape that both broadcast to. Throws input_error if there is none.
dims broadcast(dims left, dims right);
/// first, first + 1, ... up to `last`.
dims axes_between(std::size_t first, std::size_t last);

/// What folding has cost so far, in elements and operations, over all writers of one model.
struct fold_budget {
  /// A few seconds' worth.
  static constexpr double most_work = 1 << 29;
  /// Whether large constants are only added up, and get zeros in place of their values.
  bool is_sizing = false;
  bool has_skipped = false;
  double work = 0;
};

/// Appends operations to a network, or folds them if their inputs are all constant. Each function
/// returns the value that it makes, and throws input_error if its inputs do not fit.
class network_writer {
 public:
  network_writer(network& net, fold_budget& budget) : net_(net), budget_(budget) {}

  /// The node that the next operations come from.
  void set_origin(std::string name, std::string op_type);

  dims shape(value_id id) const { return net_.shape(id); }
  element_type type(value_id id) const { return net_.values[id].type; }
  const value& value_of(value_id id) const { return net_.values[id]; }

  /// The result has the type of the first input, unless `result` is given.
  value_id emit(operation made, const dims& shape, std::optional<element_type> result = {});

  value_id constant(tensor values);
  value_id constant(element_type type, const dims& shape, const std::vector<double>& values);
  /// A scalar of the same type as `like`.
  value_id number(double value, value_id like);
  /// first, first + step, ... in the order of the elements.
  value_id counting(element_type type, const dims& shape, double first = 0, double step = 1);

  value_id apply(activation function, value_id x, std::optional<element_type> result = {});
  value_id combine(combiner how, const std::vector<value_id>& inputs,
                   std::optional<element_type> result = {});
  /// The axes stay, as extents of 1.
  value_id reduce(combiner how, value_id x, dims axes, bool averages = false);

  value_id reshape(value_id source, const dims& shape);
  value_id transpose(value_id source, const dims& axes);
  /// A transpose that leaves the other axes in their order.
  value_id move_axis(value_id source, std::size_t from, std::size_t to);
  value_id expand(value_id source, const dims& shape);
  value_id concat(const std::vector<value_id>& parts, std::size_t axis);
  value_id select(value_id source, std::size_t axis, index_list indices, float fill = 0);
  value_id slice(value_id source, std::size_t axis, std::size_t first, std::size_t count);
  /// The indices, of any shape, count as a flat list with `terms` for each position of the result.
  value_id gather(value_id source, std::size_t axis, value_id indices, std::size_t terms = 1);

 private:
  /// Returns whether the work is to be done.
  bool spend(double work);

  network& net_;
  fold_budget& budget_;
  std::string name_;
  std::string op_type_;
};

}  // namespace flagrace::kernels::model
