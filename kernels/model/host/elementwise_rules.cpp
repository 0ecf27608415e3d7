// The operators that treat each element alone: those of kernels/model/elementwise.hpp, and the few
// whose attributes or types need more than an entry there.

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "kernels/model/host/node_context.hpp"
#include "support/error.hpp"

namespace flagrace::kernels::model {
namespace {

using function_kind = activation::kind;

struct attribute_defaults {
  constexpr explicit attribute_defaults(std::string_view a_name = "", float a = 0,
                                        std::string_view b_name = "", float b = 0)
      : name{a_name, b_name}, value{a, b} {}
  std::string_view name[2];
  float value[2];
};

struct function_entry {
  std::string_view op_type;
  function_kind kind;
  attribute_defaults attributes;
};

#define FLAGRACE_ENTRY(name, op_type, attributes, ...) \
  {op_type, function_kind::name, attribute_defaults attributes},
constexpr function_entry function_entries[] = {
    {"Selu", function_kind::elu, attribute_defaults("alpha", 1.67326319F, "gamma", 1.05070102F)},
    FLAGRACE_FUNCTIONS(FLAGRACE_ENTRY)};
#undef FLAGRACE_ENTRY

value_id listed_function(node_context& node) {
  const auto attribute = [&](std::size_t, std::string_view name, float otherwise) {
    return node.real(name, otherwise);
  };
  return node.apply(activation_named(node.source().op_type, attribute).value(), node.input(0));
}

value_id clip(node_context& node) {
  constexpr float most = std::numeric_limits<float>::max();
  const bool has_inputs = node.opset() >= 11;
  const auto is_computed = [&](std::size_t index) {
    return has_inputs && node.has_input(index) && !node.value_of(node.input(index)).known;
  };
  if (is_computed(1) || is_computed(2)) {
    value_id x = node.input(0);
    if (node.has_input(1)) x = node.combine(combiner::maximum, {x, node.input(1)});
    return node.has_input(2) ? node.combine(combiner::minimum, {x, node.input(2)}) : x;
  }
  const float low = has_inputs ? node.scalar_parameter(1, -most) : node.real("min", -most);
  const float high = has_inputs ? node.scalar_parameter(2, most) : node.real("max", most);
  return node.apply(
      {function_kind::clip, std::clamp(low, -most, most), std::clamp(high, -most, most)},
      node.input(0));
}

value_id gelu(node_context& node) {
  const bool is_exact = node.text("approximate", "none") == "none";
  return node.apply({is_exact ? function_kind::gelu : function_kind::tanh_gelu}, node.input(0));
}

value_id cast_to(node_context& node, element_type type) {
  const value_id x = node.input(0);
  if (type == node.type(x)) return x;
  if (type == element_type::boolean) {
    return node.apply({function_kind::logical_not},
                      node.apply({function_kind::logical_not}, x, type));
  }
  if (is_integer(type) && !is_integer(node.type(x)))
    return node.apply({function_kind::truncate}, x, type);
  return node.emit({operation_kind::reshape, {x}}, node.shape(x), type);
}

value_id cast(node_context& node) {
  return cast_to(node, static_cast<element_type>(node.integer("to")));
}
value_id cast_like(node_context& node) { return cast_to(node, node.type(node.input(1))); }

template <combiner How, bool GivesTruth = false>
value_id combination(node_context& node) {
  value_id result = node.input(0);
  const bool takes_any_number =
      contains(strings{"Max", "Min", "Sum", "Mean"}, node.source().op_type);
  for (std::size_t index = 1; index < (takes_any_number ? node.input_count() : 2); ++index) {
    value_id other = node.input(index);
    // Opset 6 lines the second input up with `axis` of the first.
    if (node.opset() < 7 && node.has("axis")) {
      const std::size_t rank = node.shape(result).size();
      dims shape = node.shape(other);
      shape.resize(std::max(shape.size(), rank - axis_of(node.integer("axis"), rank)), 1);
      other = node.reshape(other, shape);
    }
    result =
        node.combine(How, {result, other}, GivesTruth ? element_type::boolean : node.type(result));
  }
  return result;
}

/// Integers keep no fraction.
value_id whole_if_integer(node_context& node, value_id x) {
  return is_integer(node.type(x)) ? node.apply({function_kind::truncate}, x) : x;
}

value_id divide(node_context& node) {
  return whole_if_integer(node, combination<combiner::divide>(node));
}

value_id power(node_context& node) {
  const value_id x = node.input(0);
  const value exponent = node.value_of(node.input(1));
  if (exponent.is_constant && exponent.known && count_of(exponent.shape) == 1 &&
      exponent.shape.size() <= node.shape(x).size()) {
    const double times = exponent.known->reals()[0];
    if (times == 2) return node.combine(combiner::multiply, {x, x});
    if (times == 3)
      return node.combine(combiner::multiply, {node.combine(combiner::multiply, {x, x}), x});
  }
  return is_integer(node.type(x)) ? combination<combiner::whole_power>(node)
                                  : combination<combiner::power>(node);
}

value_id modulo(node_context& node) {
  return node.integer("fmod", 0) != 0 ? combination<combiner::remainder>(node)
                                      : combination<combiner::modulo>(node);
}

value_id mean_of_inputs(node_context& node) {
  const value_id sum = combination<combiner::add>(node);
  return node.combine(combiner::divide,
                      {sum, node.number(static_cast<double>(node.input_count()), sum)});
}

value_id parametric_relu(node_context& node) {
  const std::size_t rank = node.shape(node.input(0)).size();
  dims shape = node.shape(node.input(1));
  // Opset 6 has a slope for each channel.
  if (node.opset() < 7 && shape.size() == 1 && rank > 2) shape.resize(rank - 1, 1);
  return node.combine(combiner::parametric_relu,
                      {node.input(0), node.reshape(node.input(1), shape)});
}

value_id where(node_context& node) {
  return node.combine(combiner::where, {node.input(0), node.input(1), node.input(2)});
}

}  // namespace

std::optional<activation> activation_named(
    std::string_view op_type,
    const std::function<float(std::size_t, std::string_view, float)>& parameter) {
  for (const function_entry& entry : function_entries) {
    if (op_type.empty() || entry.op_type != op_type) continue;
    const auto value_of = [&](std::size_t i) {
      const attribute_defaults& known = entry.attributes;
      return known.name[i].empty() ? known.value[i] : parameter(i, known.name[i], known.value[i]);
    };
    return activation{entry.kind, value_of(0), value_of(1)};
  }
  return std::nullopt;
}

std::span<const operator_rule> elementwise_rules() {
#define FLAGRACE_FUNCTION_RULE(name, op_type, ...) {op_type, listed_function},
#define FLAGRACE_COMBINER_RULE(name, op_type, gives_truth, ...) \
  {op_type, combination<combiner::name, gives_truth>},
  static constexpr operator_rule rules[] = {{"Cast", cast},
                                            {"CastLike", cast_like},
                                            {"Clip", clip},
                                            {"Div", divide},
                                            {"Gelu", gelu},
                                            {"Mean", mean_of_inputs},
                                            {"Mod", modulo},
                                            {"PRelu", parametric_relu},
                                            {"Pow", power},
                                            {"Selu", listed_function},
                                            {"Sum", combination<combiner::add>},
                                            {"Where", where},
                                            FLAGRACE_FUNCTIONS(FLAGRACE_FUNCTION_RULE)
                                                FLAGRACE_COMBINERS(FLAGRACE_COMBINER_RULE)};
#undef FLAGRACE_FUNCTION_RULE
#undef FLAGRACE_COMBINER_RULE
  return rules;
}

}  // namespace flagrace::kernels::model
