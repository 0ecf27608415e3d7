#include "kernels/model/host/graph_builder.hpp"

#include <cmath>
#include <cstring>
#include <utility>

namespace flagrace::kernels::model {

tensor uniform_tensor(std::mt19937_64& random, const dims& shape, float low, float high) {
  std::string bytes(count_of(shape) * sizeof(float), '\0');
  for (std::size_t at = 0; at < bytes.size(); at += sizeof(float)) {
    const float each = low + (high - low) * (static_cast<float>(random() >> 40) * 0x1p-24F);
    std::memcpy(&bytes[at], &each, sizeof each);
  }
  return tensor::of_bytes(element_type::float32, shape, std::move(bytes));
}

graph_builder::graph_builder(std::uint64_t seed, std::int64_t opset)
    : model_{opset}, random_(seed) {}

std::string graph_builder::input(const dims& shape) {
  std::vector<dimension> declared;
  for (const std::size_t extent : shape) declared.push_back({extent});
  model_.inputs.push_back(
      {"input" + std::to_string(++counts_["input"]), element_type::float32, declared});
  return model_.inputs.back().name;
}

std::string graph_builder::batched_input(const dims& row) {
  std::string name = input(row);
  std::vector<dimension>& declared = model_.inputs.back().shape.value();
  declared.insert(declared.begin(), {std::nullopt, "batch"});
  return name;
}

std::string graph_builder::constant(const tensor& values) {
  std::string name = "weights" + std::to_string(++counts_["weights"]);
  model_.initializers[name] = values;
  return name;
}

std::string graph_builder::uniform(const dims& shape, float low, float high) {
  return constant(uniform_tensor(random_, shape, low, high));
}

std::string graph_builder::weights(const dims& shape) {
  const float bound = std::sqrt(6 / static_cast<float>(product_of(shape, 1, shape.size())));
  return uniform(shape, -bound, bound);
}

std::string graph_builder::add(const std::string& op_type, const strings& inputs,
                               const attributes& settings) {
  std::string name = lower(op_type) + std::to_string(++counts_[op_type]);
  model_.nodes.push_back({op_type, inputs, {name}, settings, name});
  return name;
}

graph graph_builder::finish(const strings& outputs) {
  graph model = model_;
  for (const std::string& name : outputs) model.outputs.push_back({name});
  return model;
}

}  // namespace flagrace::kernels::model
