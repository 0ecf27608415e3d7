#include "kernels/model/host/node_context.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "support/error.hpp"

namespace flagrace::kernels::model {

node_context::node_context(network& net, const node& source, std::string name,
                           std::vector<value_id> inputs, std::int64_t opset, fold_budget& budget)
    : network_writer(net, budget), source_(source), inputs_(std::move(inputs)), opset_(opset) {
  set_origin(std::move(name), source.op_type);
}

std::vector<value_id> node_context::outputs_by(rule what) {
  const value_id first = what(*this);
  outputs_.insert(outputs_.begin(), first);
  return outputs_;
}

bool node_context::has_input(std::size_t index) const {
  return index < inputs_.size() && inputs_[index] != absent;
}

value_id node_context::input(std::size_t index) const {
  if (!has_input(index)) throw input_error(fmt::format("its input {} is missing", index));
  return inputs_[index];
}

tensor node_context::parameter(std::size_t index) const {
  const std::optional<tensor>& known = value_of(input(index)).known;
  if (!known) {
    throw input_error(
        fmt::format("its input \"{}\" is computed from the model's inputs, but must "
                    "be known when the session is created",
                    printable(source_.inputs[index])));
  }
  if (known->is_seeded && known->type != element_type::float32) {
    throw input_error(fmt::format("its input \"{}\" is a shape or the like, which cannot be seeded",
                                  printable(source_.inputs[index])),
                      "give a folder in ONNX's test layout, with a data set of this shape");
  }
  return *known;
}

float node_context::scalar_parameter(std::size_t index, float otherwise) const {
  if (!has_input(index)) return otherwise;
  const std::vector<double> values = parameter(index).reals();
  if (values.size() != 1) throw input_error(fmt::format("its input {} is not a scalar", index));
  return static_cast<float>(values[0]);
}

template <class T>
const T* node_context::find(std::string_view name) const {
  const auto found = source_.attributes.find(name);
  if (found == source_.attributes.end()) return nullptr;
  if (const T* held = std::get_if<T>(&found->second)) return held;
  throw input_error(fmt::format("its attribute {} has the wrong type", name));
}

std::int64_t node_context::integer(std::string_view name,
                                   std::optional<std::int64_t> otherwise) const {
  if (const auto* held = find<std::int64_t>(name)) return *held;
  if (!otherwise) throw input_error(fmt::format("its attribute {} is missing", name));
  return *otherwise;
}

float node_context::real(std::string_view name, float otherwise) const {
  const auto* held = find<float>(name);
  return held != nullptr ? *held : otherwise;
}

std::string node_context::text(std::string_view name, const std::string& otherwise) const {
  const auto* held = find<std::string>(name);
  return held != nullptr && !held->empty() ? *held : otherwise;
}

integers node_context::list(std::string_view name) const {
  const auto* held = find<integers>(name);
  return held != nullptr ? *held : integers{};
}

integers node_context::moved_list(std::string_view name, std::size_t index,
                                  std::int64_t since) const {
  if (opset_ < since) return list(name);
  return has_input(index) ? parameter(index).integers() : integers{};
}

std::vector<float> node_context::reals(std::string_view name) const {
  const auto* held = find<std::vector<float>>(name);
  return held != nullptr ? *held : std::vector<float>();
}

void node_context::refuse_if(bool is_set, std::string_view attribute_name) const {
  if (!is_set) return;
  throw input_error(fmt::format("its attribute {} is not supported", attribute_name),
                    fmt::format("export the {} without it", printable(source_.op_type)));
}

strings node_context::texts(std::string_view name) const {
  const auto* held = find<strings>(name);
  return held != nullptr ? *held : strings();
}

const graph& node_context::body(std::string_view name) const {
  if (const auto* held = find<subgraph>(name)) return **held;
  throw input_error(fmt::format("its attribute {} is missing", name));
}

dims shape_with_channels(const node_context& node) {
  dims shape = node.shape(node.input(0));
  if (shape.size() < 2)
    throw input_error(fmt::format("its input {} has no channels", describe(shape)));
  return shape;
}

std::size_t axis_of(std::int64_t axis, std::size_t rank) {
  const auto limit = static_cast<std::int64_t>(rank);
  if (axis < -limit || axis >= limit) {
    throw input_error(fmt::format("there is no axis {} in {} dimensions", axis, rank));
  }
  return static_cast<std::size_t>(axis < 0 ? axis + limit : axis);
}

dims axes_of(const integers& axes, std::size_t rank) {
  dims result;
  for (const std::int64_t axis : axes) {
    if (std::count(result.begin(), result.end(), axis_of(axis, rank)) > 0) {
      throw input_error(fmt::format("it names axis {} twice", axis));
    }
    result.push_back(axis_of(axis, rank));
  }
  return result;
}

}  // namespace flagrace::kernels::model
