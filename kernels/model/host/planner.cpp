#include "kernels/model/host/planner.hpp"

#include <algorithm>
#include <bit>
#include <map>

#include "kernels/model/host/fusion.hpp"
#include "kernels/model/host/rewriting.hpp"
#include "kernels/model/host/step_writer.hpp"

namespace flagrace::kernels::model {
namespace {

std::vector<float> narrowed(const std::vector<double>& values) {
  std::vector<float> result(values.size());
  std::transform(values.begin(), values.end(), result.begin(),
                 [](double x) { return static_cast<float>(x); });
  return result;
}

class planner {
 public:
  explicit planner(const network& net) : net_(net), fuser_(net) {}

  blob<plan> run() {
    for (const operation& each : net_.operations) {
      if (fuser_.is_taken(each) || count_of(net_.shape(each.output)) == 0) continue;
      draft_.set_cause(each.name);
      lower(each);
    }
    const view nothing{in_weights, 0, {0}};
    std::vector<view> outputs;
    draft_.set_cause("output");
    for (const value_id id : net_.outputs) {
      if (count_of(net_.shape(id)) == 0) {
        outputs.push_back(nothing);
      } else {
        const view source = view_of(id);
        outputs.push_back(source.buffer == in_weights ? draft_.copied(source, layout::dense)
                                                      : draft_.arranged(source, layout::dense));
      }
    }
    std::vector<view> inputs;
    for (const value_id id : net_.inputs) {
      inputs.push_back(views_.contains(id) && views_[id].buffer != in_weights ? views_[id]
                                                                              : nothing);
    }
    return draft_.finish(inputs, outputs);
  }

 private:
  void lower(const operation& each) {
    switch (each.kind) {
      case operation_kind::combination:
      case operation_kind::unary:
      case operation_kind::batch_norm:
        return elementwise(each);
      case operation_kind::product:
        return is_dense(each) ? dense(each) : matmul(each);
      case operation_kind::conv:
        return conv(each);
      case operation_kind::max_pool:
      case operation_kind::average_pool:
        return pool(each);
      case operation_kind::lrn:
        return lrn(each);
      case operation_kind::softmax:
        views_[each.output] = draft_.along(new_step(step_kind::softmax), view_of(each.inputs[0]),
                                           each.axes, net_.shape(each.output), label_of(each));
        return;
      case operation_kind::reduce:
        return reduce(each);
      case operation_kind::concat:
        return concat(each);
      case operation_kind::reshape:
        return reshape(each);
      case operation_kind::transpose:
        views_[each.output] = transposed(view_of(each.inputs[0]), each.axes);
        return;
      case operation_kind::select:
        return select(each);
      case operation_kind::expand:
        views_[each.output] = broadcast_to(view_of(each.inputs[0]), net_.shape(each.output));
        return;
      case operation_kind::gather:
        return gather(each);
      case operation_kind::top_k:
        return top_k(each);
      case operation_kind::recurrent:
        return recurrent(each);
    }
  }

  bool is_dense(const operation& each) const {
    return each.kind == operation_kind::product && net_.values[each.inputs[1]].is_constant &&
           net_.shape(each.inputs[1]).size() == 2;
  }

  label label_of(const operation& each) const {
    return {each.name, each.op_type, flop_of(each, net_)};
  }

  /// Graph inputs and constants get their memory when a step first reads them.
  view view_of(value_id id) {
    if (const auto found = views_.find(id); found != views_.end()) return found->second;
    const value& source = net_.values[id];
    const bool is_float = source.type == element_type::float32;
    if (!source.is_constant || !source.known) {
      return views_[id] = draft_.allocate(source.shape, layout::dense);
    }
    return views_[id] = is_float
                            ? draft_.add_weights(source.shape, source.known->floats())
                            : draft_.add_weights(source.shape, narrowed(source.known->reals()));
  }

  void elementwise(const operation& each) {
    const dims& shape = net_.shape(each.output);
    std::vector<view> inputs = {view_of(each.inputs[0])};
    if (each.kind == operation_kind::unary) {
      views_[each.output] =
          draft_.mapped(combiner::copy, inputs, shape, each.function, label_of(each));
      return;
    }
    combiner how = each.combine;
    if (each.kind == operation_kind::batch_norm) {
      const affine terms = affine_of(each, net_);
      inputs.push_back(draft_.add_weights(net_.shape(each.inputs[1]), narrowed(terms.scale)));
      inputs.push_back(draft_.add_weights(net_.shape(each.inputs[1]), narrowed(terms.shift)));
      how = combiner::multiply_add;
    } else {
      while (inputs.size() < each.inputs.size())
        inputs.push_back(view_of(each.inputs[inputs.size()]));
      const bool commutes = how == combiner::add || how == combiner::multiply;
      if (commutes && inputs[0].buffer == in_weights) std::swap(inputs[0], inputs[1]);
    }
    const fused_tail tail = fuser_.take_tail(each);
    views_[tail.output] = draft_.mapped(how, inputs, shape, tail.then, tail.about);
  }

  /// The inputs of a step with one row of `weights` to an output channel, and `after` folded in.
  std::vector<view> with_weights(const view& data, std::vector<float> weights,
                                 std::vector<double> bias, const affine& after) {
    const std::size_t depth = weights.size() / bias.size();
    for (std::size_t c = 0; c < bias.size(); ++c) {
      bias[c] = bias[c] * after.scale[c] + after.shift[c];
      if (after.scale[c] == 1) continue;
      for (std::size_t k = c * depth; k < (c + 1) * depth; ++k) {
        weights[k] = static_cast<float>(weights[k] * after.scale[c]);
      }
    }
    return {data, draft_.add_weights({weights.size()}, weights),
            draft_.add_weights({bias.size()}, narrowed(bias))};
  }

  /// Adds a Gemm's third input, scaled, as a step of its own.
  view with_addend(const operation& each, const view& product) {
    if (each.inputs.size() < 3) return product;
    return draft_.mapped(combiner::multiply_add,
                         {view_of(each.inputs[2]), draft_.scalar(each.beta), product},
                         product.shape, {}, {each.name + " (bias)", "Add"});
  }

  view factor(const operation& each, std::size_t index) {
    const view source = view_of(each.inputs[index]);
    return (index == 0 ? each.transposes_a : each.transposes_b) ? transposed(source, {1, 0})
                                                                : source;
  }

  void dense(const operation& each) {
    const view data = draft_.arranged(factor(each, 0), layout::dense);
    const dims& shape = net_.shape(each.output);
    const std::size_t depth = data.shape.back();
    const std::size_t columns = shape.back();
    const std::span<const float> stated = net_.values[each.inputs[1]].known.value().floats();
    std::vector<float> weights(stated.size());
    const auto interleaved = interleaved_channels_.find(each.inputs[0]);
    const std::size_t channels =
        interleaved == interleaved_channels_.end() ? 1 : interleaved->second;
    dims position(depth);
    for (std::size_t k = 0; k < depth; ++k)
      position[k] = k % (depth / channels) * channels + k / (depth / channels);
    for (std::size_t j = 0; j < columns; ++j) {
      for (std::size_t k = 0; k < depth; ++k) {
        weights[j * depth + position[k]] =
            each.alpha * stated[each.transposes_b ? j * depth + k : k * columns + j];
      }
    }
    const std::vector<double> zeros(columns, 0);
    const auto addend =
        each.inputs.size() < 3 ? zeros : fuser_.by_channel(each.inputs[2], shape, 1);
    std::vector<double> bias = addend.value_or(zeros);
    for (double& term : bias) term *= each.beta;
    const fused_tail tail =
        addend
            ? fuser_.take_tail(each, shape.size() - 1)
            : fused_tail{{std::vector<double>(columns, 1), zeros}, {}, each.output, label_of(each)};

    step made = new_step(step_kind::dense);
    made.then = tail.then;
    made.along = {count_of(shape) / columns, depth, columns, 1};
    const view out = draft_.allocate(shape, layout::dense);
    draft_.add_step(made, with_weights(data, std::move(weights), bias, tail.by_channel), out,
                    tail.about, true);
    views_[tail.output] = addend ? out : with_addend(each, out);
  }

  void matmul(const operation& each) {
    const view left = factor(each, 0);
    const view right = factor(each, 1);
    view out = draft_.allocate(net_.shape(each.output), layout::dense);
    const auto stack_of = [](view matrices) {
      matrices.shape.resize(matrices.shape.size() - 2);
      matrices.strides.resize(matrices.shape.size());
      return matrices;
    };
    const view stack = stack_of(out);
    step made = new_step(step_kind::matmul);
    made.loops = loops_over(stack, {broadcast_to(stack_of(left), stack.shape),
                                    broadcast_to(stack_of(right), stack.shape)});
    made.product = {left.shape.rbegin()[1],   left.shape.back(),   right.shape.back(),
                    left.strides.rbegin()[1], left.strides.back(), right.strides.rbegin()[1],
                    right.strides.back()};
    draft_.add_step(made, {left, right}, out, label_of(each));
    if (each.alpha != 1) {
      out = draft_.mapped(combiner::multiply, {out, draft_.scalar(each.alpha)}, out.shape, {},
                          {each.name + " (alpha)", "Mul"});
    }
    views_[each.output] = with_addend(each, out);
  }

  /// The part of a concatenation's result that its input `index` fills.
  view part_of(const operation& joined, std::size_t index, layout kind) {
    if (!views_.contains(joined.output))
      views_[joined.output] = draft_.allocate(net_.shape(joined.output), kind);
    const std::size_t axis = joined.axes[0];
    std::size_t first = 0;
    for (std::size_t i = 0; i < index; ++i) first += net_.shape(joined.inputs[i])[axis];
    return sliced(views_[joined.output], axis, first, net_.shape(joined.inputs[index])[axis]);
  }

  /// Where images go: straight into their place, if they are only to be joined by channel.
  view image_output(value_id id) {
    const operation* reader = fuser_.sole_reader(id);
    if (reader == nullptr || reader->kind != operation_kind::concat || reader->axes[0] != 1) {
      return draft_.allocate(net_.shape(id), layout::channels_last);
    }
    const auto found = std::find(reader->inputs.begin(), reader->inputs.end(), id);
    return part_of(*reader, static_cast<std::size_t>(found - reader->inputs.begin()),
                   layout::channels_last);
  }

  view with_channels_innermost(const view& source) {
    return source.strides[1] == 1 || source.shape[1] == 1
               ? source
               : draft_.copied(source, layout::channels_last);
  }

  void add_window_step(step made, const operation& each, const std::vector<view>& inputs,
                       value_id output, const label& about) {
    const view& data = inputs[0];
    const view out = image_output(output);
    window_shape& window = made.window;
    std::copy_n(each.window, 3, window.axis);
    window.images = data.shape[0];
    window.in_channels = data.shape[1];
    window.out_channels = out.shape[1];
    window.groups = each.groups;
    window.in_image_stride = data.strides[0];
    window.in_channel_stride = data.shape[1] == 1 ? 1 : data.strides[1];
    std::copy_backward(data.strides.begin() + 2, data.strides.end(), std::end(window.in_stride));
    window.out_pitch = out.strides.back();
    draft_.add_step(made, inputs, out, about);
    views_[output] = out;
  }

  void conv(const operation& each) {
    const std::size_t channels = net_.shape(each.output)[1];
    view data = view_of(each.inputs[0]);
    const bool is_depthwise =
        each.groups > 1 && each.groups == data.shape[1] && each.groups == channels;
    if (is_depthwise) data = with_channels_innermost(data);
    const std::span<const float> weights = net_.values[each.inputs[1]].known.value().floats();
    const std::vector<double> bias = each.inputs.size() > 2
                                         ? net_.values[each.inputs[2]].known.value().reals()
                                         : std::vector<double>(channels, 0);
    const fused_tail tail = fuser_.take_tail(each, 1);
    step made = new_step(is_depthwise ? step_kind::depthwise : step_kind::conv);
    made.then = tail.then;
    add_window_step(made, each,
                    with_weights(data, {weights.begin(), weights.end()}, bias, tail.by_channel),
                    tail.output, tail.about);
  }

  void pool(const operation& each) {
    step made = new_step(each.kind == operation_kind::max_pool ? step_kind::max_pool
                                                               : step_kind::average_pool);
    made.counts_padding = each.counts_padding;
    add_window_step(made, each, {with_channels_innermost(view_of(each.inputs[0]))}, each.output,
                    label_of(each));
  }

  void lrn(const operation& each) {
    const view data = draft_.arranged(view_of(each.inputs[0]), layout::channels_last);
    step made = new_step(step_kind::lrn);
    made.lrn = each.lrn;
    made.along = {count_of(data.shape) / data.shape[1], data.shape[1], data.shape[1], 1};
    views_[each.output] = draft_.allocate(data.shape, layout::channels_last);
    draft_.add_step(made, {data}, views_[each.output], label_of(each));
  }

  void reduce(const operation& each) {
    view data = view_of(each.inputs[0]);
    for (auto first = each.axes.begin(); first != each.axes.end();) {
      auto last = first + 1;
      while (last != each.axes.end() && *last == last[-1] + 1) ++last;
      dims shape = data.shape;
      for (auto axis = first; axis != last; ++axis) shape[*axis] = 1;
      step made = new_step(step_kind::reduce);
      made.combine = each.combine;
      if (each.averages)
        made.scale = 1 / static_cast<float>(product_of(data.shape, *first, last[-1] + 1));
      data = draft_.along(made, data, {first, last}, shape,
                          {each.name, each.op_type, static_cast<double>(count_of(data.shape))});
      first = last;
    }
    views_[each.output] = data;
  }

  void concat(const operation& each) {
    for (std::size_t i = 0; i < each.inputs.size(); ++i) {
      if (count_of(net_.shape(each.inputs[i])) == 0) continue;
      const view source = view_of(each.inputs[i]);
      const view part = part_of(each, i, nearest_layout(source));
      if (source != part) draft_.map(combiner::copy, {source}, part, {}, label_of(each));
    }
  }

  void reshape(const operation& each) {
    const view source = view_of(each.inputs[0]);
    const dims& shape = net_.shape(each.output);
    const std::optional<view> same = reshaped(source, shape);
    // A dense layer takes flattened images as they lie, with its weights reordered to match.
    const operation* reader = fuser_.sole_reader(each.output);
    if (!same && reader != nullptr && is_dense(*reader) && reader->inputs[0] == each.output &&
        !reader->transposes_a && shape.back() * source.shape[0] == count_of(shape) &&
        has_layout(source, layout::channels_last)) {
      interleaved_channels_[each.output] = source.shape[1];
      views_[each.output] = {source.buffer, source.offset, shape, dense_strides(shape)};
      return;
    }
    views_[each.output] =
        same ? *same : reshaped(draft_.copied(source, layout::dense), shape).value();
  }

  void select(const operation& each) {
    const std::vector<std::int32_t>& indices = each.indices;
    const std::int32_t gap = indices.size() > 1 ? indices[1] - indices[0] : 1;
    const auto is_uneven = [gap](std::int32_t a, std::int32_t b) { return b - a != gap; };
    if (indices[0] >= 0 && gap > 0 &&
        std::adjacent_find(indices.begin(), indices.end(), is_uneven) == indices.end()) {
      views_[each.output] =
          sliced(view_of(each.inputs[0]), each.axes[0], static_cast<std::size_t>(indices[0]),
                 indices.size(), static_cast<std::size_t>(gap));
      return;
    }
    std::vector<float> bits(indices.size());
    std::transform(indices.begin(), indices.end(), bits.begin(),
                   [](std::int32_t index) { return std::bit_cast<float>(index); });
    step made = new_step(step_kind::select);
    made.fill = each.alpha;
    views_[each.output] =
        draft_.along(made, view_of(each.inputs[0]), each.axes, net_.shape(each.output),
                     label_of(each), {draft_.add_weights({bits.size()}, bits)});
  }

  void gather(const operation& each) {
    const view data = view_of(each.inputs[0]);
    const view indices = draft_.arranged(view_of(each.inputs[1]), layout::dense);
    const fused_tail tail = fuser_.take_tail(each);
    step made = new_step(step_kind::gather);
    made.terms = static_cast<std::uint32_t>(each.terms);
    made.then = tail.then;
    views_[tail.output] =
        draft_.along(made, data, each.axes, net_.shape(each.output), tail.about, {indices});
  }

  void top_k(const operation& each) {
    const view data = draft_.arranged(view_of(each.inputs[0]), layout::dense);
    views_[each.output] = draft_.along(new_step(step_kind::top_k), data, {data.shape.size() - 1},
                                       net_.shape(each.output), label_of(each));
  }

  void recurrent(const operation& each) {
    std::vector<view> inputs;
    for (const value_id id : each.inputs)
      inputs.push_back(draft_.arranged(view_of(id), layout::dense));
    step made = new_step(step_kind::recurrent);
    made.recurrent = each.recurrent;
    views_[each.output] = draft_.allocate(net_.shape(each.output), layout::dense);
    draft_.add_step(made, inputs, views_[each.output], label_of(each));
  }

  const network& net_;
  fuser fuser_;
  step_writer draft_;
  std::map<value_id, view> views_;
  /// The channels of the flattened images whose rows are still channels-last.
  std::map<value_id, std::size_t> interleaved_channels_;
};

}  // namespace

blob<plan> make_plan(const network& net) { return planner(rewritten(net)).run(); }

}  // namespace flagrace::kernels::model
