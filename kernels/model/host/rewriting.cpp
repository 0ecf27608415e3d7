#include "kernels/model/host/rewriting.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "kernels/model/host/fusion.hpp"
#include "kernels/model/host/network_writer.hpp"

namespace flagrace::kernels::model {
namespace {

/// A value, and which of its axes holds the channels. Its other axes number its rows.
struct channelled {
  value_id id = 0;
  std::size_t axis = 0;

  bool operator==(const channelled& other) const { return id == other.id && axis == other.axis; }
};

/// What some rows of `source` add to a layer's sums.
struct contribution {
  channelled source;
  /// The values through which those rows reach the layer, from the layer back.
  std::vector<channelled> path;
  /// [output][channel].
  std::vector<double> weights;
};

class rewriter {
 public:
  explicit rewriter(const network& net)
      : old_(net), net_(net), fuser_(net), writer_(net_, budget_) {
    net_.operations.clear();
  }

  network run() && {
    for (const operation& original : old_.operations) {
      if (fuser_.is_taken(original)) continue;
      operation each = original;
      for (value_id& id : each.inputs) id = renamed(id);
      writer_.set_origin(each.name, each.op_type);
      if (!replace(each, original)) net_.operations.push_back(std::move(each));
    }
    for (value_id& id : net_.outputs) id = renamed(id);
    net_.prune();
    return std::move(net_);
  }

 private:
  /// Writes other operations for `each`, if there are better ones.
  bool replace(const operation& each, const operation& original) {
    if (count_of(net_.shape(each.output)) == 0) return false;
    if (each.kind != operation_kind::reshape)
      return gather_in_place_of(each) || apply_at_sources(each, original);
    if (writer_.type(each.inputs[0]) != writer_.type(each.output)) return false;
    new_names_[each.output] = writer_.reshape(unshaped(each.inputs[0]), writer_.shape(each.output));
    return true;
  }

  value_id renamed(value_id id) const { return new_names_.contains(id) ? new_names_.at(id) : id; }

  /// Valid until the next operation is written.
  const operation* producer_of(value_id id) {
    for (; indexed_ < net_.operations.size(); ++indexed_)
      producers_[net_.operations[indexed_].output] = indexed_;
    return producers_.contains(id) ? &net_.operations[producers_[id]] : nullptr;
  }

  /// What a value is only a reshape of.
  value_id unshaped(value_id id) {
    const operation* made = producer_of(id);
    const bool is_reshaped = made != nullptr && made->kind == operation_kind::reshape &&
                             writer_.type(made->inputs[0]) == writer_.type(id);
    return is_reshaped ? made->inputs[0] : id;
  }

  /// The weights of a dense layer or a pointwise convolution, as [output][channel].
  std::optional<std::vector<double>> weights_of(const operation& each) const {
    const auto is_pointwise = [](const window_axis& axis) {
      return axis.taps == 1 && axis.stride == 1 && axis.pad_before + axis.pad_after == 0;
    };
    const bool is_layer = each.kind == operation_kind::conv
                              ? each.groups == 1 && std::ranges::all_of(each.window, is_pointwise)
                              : each.kind == operation_kind::product && !each.transposes_a &&
                                    net_.shape(each.inputs[1]).size() == 2;
    if (!is_layer || !net_.values[each.inputs[1]].is_constant) return std::nullopt;
    const dims& shape = net_.shape(each.inputs[1]);
    const std::span<const float> stated = net_.values[each.inputs[1]].known.value().floats();
    std::vector<double> weights(stated.size());
    const bool is_by_output = each.kind == operation_kind::conv || each.transposes_b;
    for (std::size_t i = 0; i < stated.size(); ++i) {
      weights[is_by_output ? i : i % shape[1] * shape[0] + i / shape[1]] = each.alpha * stated[i];
    }
    return weights;
  }

  bool gather_in_place_of(const operation& each) {
    if (each.kind != operation_kind::product || each.inputs.size() > 2) return false;
    const value& right = net_.values[each.inputs[1]];
    const auto is_fraction = [](float x) { return x != 0 && x != 1; };
    if (each.alpha != 1 || !right.is_constant ||
        std::ranges::any_of(right.known.value().floats(), is_fraction))
      return false;
    const auto weights = weights_of(each);
    if (!weights) return false;
    const dims out = net_.shape(each.output);
    const std::size_t depth = weights->size() / out.back();
    const auto terms =
        static_cast<std::size_t>(std::count(weights->data(), weights->data() + depth, 1));
    if (terms == 0 || (terms > 1 && 8 * terms > depth) || depth > max_integer) return false;
    std::vector<double> indices;
    for (std::size_t i = 0; i < weights->size(); ++i) {
      if ((*weights)[i] == 1) indices.push_back(static_cast<double>(i % depth));
      if ((i + 1) % depth == 0 && indices.size() != (i + 1) / depth * terms) return false;
    }
    // Exporters flatten a tensor for a product, which would hide its channels.
    value_id source = unshaped(each.inputs[0]);
    if (net_.shape(source).empty() || net_.shape(source).back() != depth) source = each.inputs[0];
    const value_id gathered =
        writer_.gather(source, net_.shape(source).size() - 1,
                       writer_.constant(element_type::int64, {indices.size()}, indices), terms);
    new_names_[each.output] = writer_.reshape(gathered, out);
    return true;
  }

  /// The input of an operation that only moves or repeats whole rows.
  std::optional<channelled> rows_behind(const operation& made, std::size_t axis) const {
    const dims& in = net_.shape(made.inputs[0]);
    const dims& out = net_.shape(made.output);
    if (made.kind == operation_kind::transpose) return channelled{made.inputs[0], made.axes[axis]};
    if (made.kind == operation_kind::reshape &&
        writer_.type(made.inputs[0]) == element_type::float32) {
      for (std::size_t at = 0; at < in.size(); ++at) {
        if (in[at] == out[axis] && product_of(in, 0, at) == product_of(out, 0, axis))
          return channelled{made.inputs[0], at};
      }
    }
    const bool takes_rows =
        made.kind == operation_kind::gather && made.terms == 1 && made.axes[0] != axis;
    const bool repeats_rows =
        made.kind == operation_kind::expand && in.size() == out.size() && in[axis] == out[axis];
    if (takes_rows || repeats_rows) return channelled{made.inputs[0], axis};
    return std::nullopt;
  }

  std::size_t rows_of(channelled x) const {
    return count_of(net_.shape(x.id)) / net_.shape(x.id)[x.axis];
  }

  /// Follows the rows back to where they are fewest, and takes sums and concatenations apart on the
  /// way. `budget` ends the search in a deep graph.
  void trace(contribution from, std::size_t rows, int& budget, std::vector<contribution>& found) {
    const operation* made = --budget > 0 ? producer_of(from.source.id) : nullptr;
    const std::size_t axis = from.source.axis;
    const std::size_t channels = net_.shape(from.source.id)[axis];
    const bool may_split = made != nullptr && rows_of(from.source) == rows;
    const auto behind = made != nullptr && channels > 1 ? rows_behind(*made, axis) : std::nullopt;
    if (behind && rows_of(*behind) <= rows_of(from.source)) {
      from.path.push_back(std::exchange(from.source, *behind));
      return trace(std::move(from), rows, budget, found);
    }
    const auto is_whole = [&](value_id id) { return net_.shape(id) == net_.shape(from.source.id); };
    const bool is_sum = may_split && made->kind == operation_kind::combination &&
                        (made->combine == combiner::add || made->combine == combiner::subtract) &&
                        std::ranges::all_of(made->inputs, is_whole);
    if (is_sum || (may_split && made->kind == operation_kind::concat && made->axes[0] == axis)) {
      for (std::size_t i = 0, first = 0; i < made->inputs.size(); ++i) {
        contribution part{{made->inputs[i], axis}, from.path};
        const std::size_t own = net_.shape(made->inputs[i])[axis];
        const double sign = i == 1 && made->combine == combiner::subtract ? -1 : 1;
        for (std::size_t row = first; row < from.weights.size(); row += channels) {
          for (std::size_t c = 0; c < own; ++c)
            part.weights.push_back(sign * from.weights[row + c]);
        }
        if (own > 0) trace(std::move(part), rows, budget, found);
        if (!is_sum) first += own;
      }
      return;
    }
    for (contribution& twin : found) {
      if (twin.source != from.source || twin.path != from.path) continue;
      std::ranges::transform(twin.weights, from.weights, twin.weights.begin(), std::plus());
      return;
    }
    found.push_back(std::move(from));
  }

  /// For each of the layer's rows, which row of the source it has, counted from `first`. The
  /// numbers of the rows simply go through the same operations as the rows did.
  value_id row_numbers(const contribution& each, std::size_t first) {
    const auto without_channels = [&](channelled x) {
      dims shape = net_.shape(x.id);
      shape[x.axis] = 1;
      return shape;
    };
    value_id numbers = writer_.counting(element_type::int64, without_channels(each.source),
                                        static_cast<double>(first));
    for (std::size_t i = each.path.size(); i-- > 0;) {
      operation same = *producer_of(each.path[i].id);
      same.inputs[0] = numbers;
      numbers = writer_.emit(std::move(same), without_channels(each.path[i]));
    }
    return writer_.reshape(numbers, {count_of(net_.shape(numbers)), 1});
  }

  bool apply_at_sources(const operation& each, const operation& original) {
    if (each.kind != operation_kind::conv && each.kind != operation_kind::product) return false;
    const dims out = net_.shape(each.output);
    const channelled data{each.inputs[0], each.kind == operation_kind::conv ? 1 : out.size() - 1};
    const std::size_t rows = rows_of(data);
    const std::size_t outputs = out[data.axis];
    // The first search has no weights to carry, since most layers have nothing to gain.
    std::vector<contribution> parts;
    const auto search = [&](std::vector<double> weights) {
      int budget = 64;
      parts.clear();
      trace({data, {}, std::move(weights)}, rows, budget, parts);
    };
    search({});
    // Gathering an element costs about as much as eight multiply-adds.
    std::size_t cost = 8 * rows * parts.size();
    std::size_t source_rows = 0;
    for (const contribution& part : parts) {
      cost += count_of(net_.shape(part.source.id));
      source_rows += rows_of(part.source);
    }
    if (3 * cost > 2 * count_of(net_.shape(data.id)) || source_rows > max_integer) return false;
    auto weights = weights_of(each);
    auto bias = each.inputs.size() > 2
                    ? fuser_.by_channel(original.inputs[2],
                                        each.kind == operation_kind::conv ? dims{outputs} : out,
                                        each.kind == operation_kind::conv ? 0 : data.axis)
                    : std::vector<double>(outputs);
    if (!weights || !bias) return false;

    const fused_tail tail = fuser_.take_tail(original, data.axis);
    const std::size_t channels = weights->size() / outputs;
    for (std::size_t i = 0; i < weights->size(); ++i)
      (*weights)[i] *= tail.by_channel.scale[i / channels];
    for (std::size_t c = 0; c < outputs; ++c) {
      (*bias)[c] = (*bias)[c] * each.beta * tail.by_channel.scale[c] + tail.by_channel.shift[c];
    }
    search(std::move(*weights));
    std::vector<value_id> products;
    std::vector<value_id> numbers;
    for (std::size_t first = 0; const contribution& part : parts) {
      const dims in = net_.shape(part.source.id);
      const dims matrix = {rows_of(part.source), in[part.source.axis]};
      operation product{
          operation_kind::product,
          {writer_.reshape(writer_.move_axis(part.source.id, part.source.axis, in.size() - 1),
                           matrix),
           writer_.constant(element_type::float32, {outputs, matrix[1]}, part.weights)}};
      product.transposes_b = true;
      if (first == 0)
        product.inputs.push_back(writer_.constant(element_type::float32, {outputs}, *bias));
      products.push_back(writer_.emit(product, {matrix[0], outputs}));
      numbers.push_back(row_numbers(part, first));
      first += matrix[0];
    }
    const value_id indices = writer_.concat(numbers, 1);
    const value_id table = writer_.concat(products, 0);
    writer_.set_origin(each.name, "Gather");
    value_id sums = writer_.gather(table, 0, indices, parts.size());
    writer_.set_origin(each.name, tail.about.holds.substr(tail.about.holds.rfind('+') + 1));
    if (tail.then.function != activation::kind::none) sums = writer_.apply(tail.then, sums);
    dims channels_last = out;
    std::rotate(&channels_last[data.axis], &channels_last[data.axis] + 1,
                channels_last.data() + out.size());
    new_names_[tail.output] =
        writer_.move_axis(writer_.reshape(sums, channels_last), out.size() - 1, data.axis);
    return true;
  }

  const network& old_;
  network net_;
  /// It looks ahead, and so reads the old network.
  fuser fuser_;
  fold_budget budget_;
  network_writer writer_;
  std::map<value_id, value_id> new_names_;
  std::map<value_id, std::size_t> producers_;
  std::size_t indexed_ = 0;
};

}  // namespace

network rewritten(const network& net) { return rewriter(net).run(); }

}  // namespace flagrace::kernels::model
