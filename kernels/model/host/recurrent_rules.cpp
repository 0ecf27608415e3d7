// RNN, GRU and LSTM. What the inputs add to the gates is one product over all the steps, so that
// only the state's own share is left to the recurrence.

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "kernels/model/host/node_context.hpp"
#include "support/error.hpp"

namespace flagrace::kernels::model {
namespace {

using cell_kind = recurrence::kind;

/// The functions of all directions, one after another.
std::vector<activation> activations_of(const node_context& node, const strings& usual,
                                       std::size_t directions) {
  strings names = node.texts("activations");
  while (!node.has("activations") && names.size() < directions * usual.size()) {
    names.insert(names.end(), usual.begin(), usual.end());
  }
  if (names.size() < directions * usual.size()) throw input_error("it names too few activations");
  // Each list is used up by the functions that have such a parameter.
  std::vector<float> lists[] = {node.reals("activation_alpha"), node.reals("activation_beta")};
  const auto next = [&](std::size_t which, std::string_view, float otherwise) {
    if (lists[which].empty()) return otherwise;
    const float first = lists[which].front();
    lists[which].erase(lists[which].begin());
    return first;
  };
  std::vector<activation> all;
  for (const std::string& name : names) {
    const std::optional<activation> found = activation_named(name, next);
    if (!found)
      throw input_error(fmt::format("its activation {} is not supported", printable(name)));
    all.push_back(*found);
  }
  return all;
}

class recurrent_node {
 public:
  recurrent_node(node_context& node, cell_kind cell)
      : node_(node), is_batch_first_(node.integer("layout", 0) != 0) {
    const std::string direction = node.text("direction", "forward");
    directions_ = direction == "bidirectional" ? 2 : 1;
    const dims weights = node.parameter(2).shape;
    if (node.shape(node.input(0)).size() != 3 || weights.size() != 3) {
      throw input_error("its input and its weights need three dimensions");
    }
    x_ = with_batch_second(node.input(0));
    terms_ = {.cell = cell,
              .is_reversed = direction == "reverse",
              .has_peepholes = cell == cell_kind::lstm && node.has_input(7),
              .steps = node.shape(x_)[0],
              .batch = node.shape(x_)[1],
              .size = weights[2]};
    refuse_what_is_not_supported();
  }

  value_id apply() {
    const strings usual = terms_.cell == cell_kind::plain  ? strings{"Tanh"}
                          : terms_.cell == cell_kind::lstm ? strings{"Sigmoid", "Tanh", "Tanh"}
                                                           : strings{"Sigmoid", "Tanh"};
    const std::vector<activation> functions = activations_of(node_, usual, directions_);
    std::vector<value_id> outputs[3];
    for (std::size_t d = 0; d < directions_; ++d) {
      recurrence terms = terms_;
      terms.is_reversed = terms.is_reversed || d == 1;
      const activation* own = &functions[d * usual.size()];
      terms.gate = own[0];
      terms.candidate = own[usual.size() > 1 ? 1 : 0];
      terms.output = own[usual.size() - 1];
      const value_id states = states_of(terms, d);
      const value_id last = node_.slice(states, 0, terms.is_reversed ? 0 : terms.steps - 1, 1);
      outputs[0].push_back(node_.reshape(node_.slice(states, 2, 0, terms.size),
                                         {terms.steps, 1, terms.batch, terms.size}));
      outputs[1].push_back(node_.slice(last, 2, 0, terms.size));
      outputs[2].push_back(node_.slice(last, 2, terms.state() - terms.size, terms.size));
    }
    node_.add_output(with_batch_second(node_.concat(outputs[1], 0)));
    if (terms_.cell == cell_kind::lstm)
      node_.add_output(with_batch_second(node_.concat(outputs[2], 0)));
    const value_id all = node_.concat(outputs[0], 1);
    return is_batch_first_ ? node_.move_axis(all, 2, 0) : all;
  }

 private:
  void refuse_what_is_not_supported() const {
    node_.refuse_if(node_.has("clip"), "clip");
    node_.refuse_if(node_.integer("input_forget", 0) != 0, "input_forget");
    if (terms_.steps == 0 || terms_.size == 0 || terms_.size > max_recurrent_size) {
      throw input_error(fmt::format("it has {} steps of size {}, and needs a size from 1 to {}",
                                    terms_.steps, terms_.size, max_recurrent_size));
    }
    if (!node_.has_input(4)) return;
    for (const std::int64_t length : node_.parameter(4).integers()) {
      if (length == static_cast<std::int64_t>(terms_.steps)) continue;
      throw input_error("sequences that are shorter than its input are not supported",
                        "export it with padded sequences");
    }
  }

  /// It is its own inverse.
  value_id with_batch_second(value_id x) { return is_batch_first_ ? node_.move_axis(x, 0, 1) : x; }

  /// One direction's part of a parameter, or zeros if that is left out.
  std::vector<double> part_of(std::size_t index, std::size_t direction, dims shape) const {
    const std::size_t count = count_of(shape);
    if (!node_.has_input(index) && index > 2) return std::vector<double>(count);
    const tensor given = node_.parameter(index);
    shape.insert(shape.begin(), directions_);
    if (given.shape != shape) {
      throw input_error(
          fmt::format("its input {} is {}, not {}", index, describe(given.shape), describe(shape)));
    }
    const std::vector<double> all = given.reals();
    return {all.data() + direction * count, all.data() + (direction + 1) * count};
  }

  value_id first_state(std::size_t direction) {
    std::vector<value_id> parts;
    const dims shape = {terms_.batch, terms_.size};
    for (std::size_t index = 5; index <= (terms_.cell == cell_kind::lstm ? 6 : 5); ++index) {
      if (!node_.has_input(index)) {
        parts.push_back(node_.expand(node_.number(0, x_), shape));
        continue;
      }
      if (node_.shape(node_.input(index)).size() != 3)
        throw input_error("its first state needs three dimensions");
      const value_id all =
          node_.expand(with_batch_second(node_.input(index)), {directions_, shape[0], shape[1]});
      parts.push_back(node_.reshape(node_.slice(all, 0, direction, 1), shape));
    }
    return node_.concat(parts, 1);
  }

  value_id states_of(recurrence terms, std::size_t direction) {
    const std::size_t size = terms.size;
    const std::size_t gates = terms.gates() * size;
    const std::size_t features = node_.shape(x_)[2];
    // The state's bias joins the inputs', unless a reset gate is to multiply it.
    std::vector<double> bias = part_of(3, direction, {2 * gates});
    for (std::size_t i = 0; i < (terms.cell == cell_kind::gru_reset_after ? 2 * size : gates);
         ++i) {
      bias[i] += std::exchange(bias[gates + i], 0);
    }
    std::vector<double> weights = part_of(2, direction, {gates, size});
    weights.insert(weights.end(), bias.data() + gates, bias.data() + 2 * gates);
    bias.resize(gates);
    const std::vector<double> peepholes = part_of(7, direction, {3 * size});
    weights.insert(weights.end(), peepholes.begin(), peepholes.end());

    const element_type real = element_type::float32;
    operation product{
        operation_kind::product,
        {node_.reshape(x_, {terms.steps * terms.batch, features}),
         node_.constant(real, {gates, features}, part_of(1, direction, {gates, features})),
         node_.constant(real, {gates}, bias)}};
    product.transposes_b = true;
    const value_id start = first_state(direction);
    const std::optional<tensor> known = node_.value_of(start).known;
    terms.starts_at_zero = node_.value_of(start).is_constant && known &&
                           std::ranges::count(known->reals(), 0) == std::ssize(known->reals());
    operation made{operation_kind::recurrent,
                   {node_.emit(product, {terms.steps * terms.batch, gates}),
                    node_.constant(real, {weights.size()}, weights), start}};
    made.recurrent = terms;
    return node_.emit(made, {terms.steps, terms.batch, terms.state()});
  }

  node_context& node_;
  bool is_batch_first_;
  std::size_t directions_ = 1;
  value_id x_ = 0;
  recurrence terms_;
};

value_id rnn(node_context& node) { return recurrent_node(node, cell_kind::plain).apply(); }
value_id lstm(node_context& node) { return recurrent_node(node, cell_kind::lstm).apply(); }
value_id gru(node_context& node) {
  const bool resets_after = node.integer("linear_before_reset", 0) != 0;
  return recurrent_node(node, resets_after ? cell_kind::gru_reset_after : cell_kind::gru).apply();
}

}  // namespace

std::span<const operator_rule> recurrent_rules() {
  static constexpr operator_rule rules[] = {{"GRU", gru}, {"LSTM", lstm}, {"RNN", rnn}};
  return rules;
}

}  // namespace flagrace::kernels::model
