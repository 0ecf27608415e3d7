#include "tests/kernels/model/random_graphs.hpp"

#include <algorithm>
#include <numeric>

#include "kernels/model/host/graph_builder.hpp"

namespace flagrace::kernels::model::testing {
namespace {

std::int64_t whole(std::size_t number) { return static_cast<std::int64_t>(number); }

/// Grows a graph at one end, and follows the shape there.
class grower {
 public:
  explicit grower(std::uint64_t seed) : random_(seed), model_(seed) {}

  graph images() {
    shape_ = {between(1, 3), channels()};
    const std::size_t rank = between(1, 3);
    for (std::size_t d = 0; d < rank; ++d)
      shape_.push_back(between(1, rank == 1 ? 120 : rank == 2 ? 13 : 5));
    return grow({&grower::conv, &grower::conv, &grower::conv, &grower::pool, &grower::branches,
                 &grower::batch_norm, &grower::lrn, &grower::arithmetic, &grower::activation,
                 &grower::softmax, &grower::mean, &grower::transpose, &grower::slice, &grower::pad,
                 &grower::reshape, &grower::dense, &grower::matmul});
  }

  graph rows() {
    shape_ = {one_of<std::size_t>({1, 2, 5, 7, 16, 31, 48, 97, 192, 211}), channels()};
    return grow({&grower::dense, &grower::dense, &grower::dense, &grower::dense,
                 &grower::activation, &grower::activation, &grower::arithmetic, &grower::batch_norm,
                 &grower::softmax, &grower::slice, &grower::matmul});
  }

 private:
  using layer = void (grower::*)();

  graph grow(const std::vector<layer>& layers) {
    end_ = model_.input(shape_);
    strings outputs;
    for (std::size_t left = between(1, 6); left > 0 && count_of(shape_) < 20000; --left) {
      (this->*one_of(layers))();
      if (left > 1 && between(0, 9) == 0 && !contains(outputs, end_)) outputs.push_back(end_);
    }
    outputs.push_back(model_.add("Identity", {end_}));
    return model_.finish(outputs);
  }

  std::size_t between(std::size_t least, std::size_t most) {
    return least + random_() % (most - least + 1);
  }
  template <class T>
  T one_of(const std::vector<T>& choices) {
    return choices[between(0, choices.size() - 1)];
  }
  std::size_t channels() { return one_of<std::size_t>({1, 2, 3, 5, 8, 13, 16, 20, 35, 67}); }
  std::size_t any_axis() { return between(0, shape_.size() - 1); }

  graph_builder::attributes window(dims& taps, bool is_pool) {
    const std::size_t rank = shape_.size() - 2;
    integers strides;
    integers dilations;
    integers pads(2 * rank);
    for (std::size_t d = 0; d < rank; ++d) {
      std::size_t& extent = shape_[2 + d];
      const std::size_t dilation = extent > 4 ? between(1, 2) : 1;
      const std::size_t stride = between(1, 2);
      taps.push_back(between(1, std::min<std::size_t>(extent, 3)));
      const std::size_t before = between(0, is_pool ? taps[d] - 1 : 2);
      const std::size_t after = between(0, is_pool ? taps[d] - 1 : 2);
      extent = (extent + before + after - (taps[d] - 1) * dilation - 1) / stride + 1;
      strides.push_back(whole(stride));
      dilations.push_back(whole(dilation));
      pads[d] = whole(before);
      pads[rank + d] = whole(after);
    }
    return {{"kernel_shape", integers(taps.begin(), taps.end())},
            {"strides", strides},
            {"dilations", dilations},
            {"pads", pads}};
  }

  void conv() {
    std::size_t groups = one_of<std::size_t>({1, 1, 2, 5, shape_[1], shape_[1]});
    if (shape_[1] % groups != 0) groups = 1;
    const std::size_t filters = groups == 1 ? channels() : groups * one_of<std::size_t>({1, 1, 3});
    dims weights;
    graph_builder::attributes settings = window(weights, false);
    weights.insert(weights.begin(), {filters, shape_[1] / groups});
    settings["group"] = whole(groups);
    strings inputs = {end_, model_.weights(weights)};
    if (between(0, 1) == 0) inputs.push_back(model_.uniform({filters}));
    end_ = model_.add("Conv", inputs, settings);
    shape_[1] = filters;
    if (between(0, 1) == 0) activation();
  }

  void pool() {
    dims taps;
    graph_builder::attributes settings = window(taps, true);
    const bool is_max = between(0, 1) == 0;
    if (!is_max) settings["count_include_pad"] = whole(between(0, 1));
    end_ = model_.add(is_max ? "MaxPool" : "AveragePool", {end_}, settings);
  }

  /// Two convolutions of the same input, added to each other or joined with it.
  void branches() {
    const bool joins = between(0, 2) > 0;
    const std::size_t filters = channels();
    strings parts;
    for (const std::size_t taps : dims{1, 3}) {
      dims weights(shape_.size(), taps);
      weights[0] = filters;
      weights[1] = shape_[1];
      parts.push_back(model_.add("Relu", {model_.add("Conv", {end_, model_.weights(weights)},
                                                     {{"auto_pad", "SAME_UPPER"}})}));
    }
    if (joins) parts.insert(parts.begin() + whole(between(0, 2)), end_);
    end_ = joins ? model_.add("Concat", parts, {{"axis", whole(1)}}) : model_.add("Add", parts);
    shape_[1] = joins ? shape_[1] + 2 * filters : filters;
  }

  void batch_norm() {
    const dims each = {shape_[1]};
    end_ = model_.add("BatchNormalization", {end_, model_.uniform(each), model_.uniform(each),
                                             model_.uniform(each), model_.uniform(each, 0.5F, 2)});
  }

  void lrn() {
    end_ = model_.add(
        "LRN", {end_},
        {{"size", whole(between(1, 6))}, {"alpha", 0.7F}, {"beta", one_of<float>({0.75F, 0.4F})}});
  }

  void arithmetic() {
    dims other(shape_.begin() + whole(between(0, shape_.size())), shape_.end());
    for (std::size_t& extent : other) extent = between(0, 2) == 0 ? 1 : extent;
    const auto op_type = one_of<std::string>({"Add", "Sub", "Mul", "Div"});
    const bool is_input = op_type != "Div" && between(0, 3) == 0;
    strings inputs = {end_, is_input ? model_.input(other) : model_.uniform(other, 0.5F, 2)};
    if (op_type != "Div" && between(0, 2) == 0) std::swap(inputs[0], inputs[1]);
    end_ = model_.add(op_type, inputs);
  }

  void activation() {
    const auto op_type = one_of<std::string>(
        {"Relu", "Relu", "Clip", "LeakyRelu", "Elu", "Selu", "Sigmoid", "Tanh", "Erf"});
    end_ = op_type == "Clip"
               ? model_.add(op_type, {end_, model_.uniform({}, -1, 0), model_.uniform({}, 0.3F, 1)})
               : model_.add(op_type, {end_});
  }

  void softmax() {
    end_ = model_.add("Softmax", {end_}, {{"axis", whole(between(1, shape_.size() - 1))}});
  }

  void mean() {
    integers axes = {whole(any_axis())};
    if (const std::int64_t other = whole(any_axis()); other != axes[0]) axes.push_back(other);
    for (const std::int64_t axis : axes) shape_[static_cast<std::size_t>(axis)] = 1;
    end_ = model_.add("ReduceMean", {end_}, {{"axes", axes}});
  }

  void transpose() {
    integers order(shape_.size());
    std::iota(order.begin(), order.end(), 0);
    for (int swaps = 0; swaps < 2; ++swaps) {
      const std::size_t a = any_axis();
      const std::size_t b = any_axis();
      std::swap(order[a], order[b]);
      std::swap(shape_[a], shape_[b]);
    }
    end_ = model_.add("Transpose", {end_}, {{"perm", order}});
  }

  void slice() {
    const std::size_t axis = any_axis();
    const std::size_t start = between(0, shape_[axis] - 1);
    const std::size_t gap = between(1, 2);
    const std::int64_t sign = between(0, 2) == 0 ? -1 : 1;
    end_ = model_.add(
        "Slice",
        {end_, integer_list(model_, {whole(start)}), integer_list(model_, {sign * INT64_MAX}),
         integer_list(model_, {whole(axis)}), integer_list(model_, {sign * whole(gap)})});
    shape_[axis] = (sign < 0 ? start : shape_[axis] - 1 - start) / gap + 1;
  }

  void pad() {
    integers pads(2 * shape_.size());
    for (int sides = 0; sides < 2; ++sides) {
      const std::size_t axis = any_axis();
      if (shape_[axis] < 4) continue;
      ++pads[axis + between(0, 1) * shape_.size()];
      ++shape_[axis];
    }
    end_ = model_.add("Pad", {end_, integer_list(model_, pads), model_.uniform({})},
                      {{"mode", one_of<std::string>({"constant", "edge", "reflect"})}});
  }

  /// Moves a factor from one axis to another.
  void reshape() {
    const std::size_t from = any_axis();
    const std::size_t factor = shape_[from] % 2 == 0 ? 2 : shape_[from];
    shape_[from] /= factor;
    shape_[any_axis()] *= factor;
    end_ = model_.add("Reshape", {end_, integer_list(model_, {shape_.begin(), shape_.end()})});
  }

  void dense() {
    const std::size_t columns = between(0, 9) == 0 ? 270 : channels();
    if (shape_.size() == 2 && between(0, 1) == 0) {
      const dims bias = one_of<dims>({{columns}, {columns}, {}, {shape_[0], 1}});
      end_ = model_.add("Gemm", {end_, model_.weights({columns, shape_[1]}), model_.uniform(bias)},
                        {{"transB", whole(1)}, {"alpha", 0.5F}, {"beta", 2.0F}});
    } else {
      end_ = model_.add("MatMul", {end_, model_.uniform({shape_.back(), columns}, -0.4F, 0.4F)});
    }
    shape_.back() = columns;
  }

  /// By a second input, which is one matrix or a stack of them.
  void matmul() {
    dims right(shape_.begin() + whole(between(0, shape_.size() - 2)), shape_.end());
    right[right.size() - 2] = shape_.back();
    shape_.back() = right.back() = between(1, 20);
    end_ = model_.add("MatMul", {end_, model_.input(right)});
  }

  std::mt19937_64 random_;
  graph_builder model_;
  std::string end_;
  dims shape_;
};

}  // namespace

graph random_image_graph(std::uint64_t seed) { return grower(seed).images(); }

graph random_row_graph(std::uint64_t seed) { return grower(seed).rows(); }

}  // namespace flagrace::kernels::model::testing
