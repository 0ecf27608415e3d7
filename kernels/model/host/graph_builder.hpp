#pragma once

#include <cstdint>
#include <random>
#include <string>

#include "kernels/model/host/graph.hpp"

namespace flagrace::kernels::model {

/// Values spread evenly from `low` to `high`, the same on every machine.
tensor uniform_tensor(std::mt19937_64& random, const dims& shape, float low = -1, float high = 1);

/// Writes a model node by node. Each function returns the name of what it adds.
class graph_builder {
 public:
  using attributes = decltype(node::attributes);

  explicit graph_builder(std::uint64_t seed, std::int64_t opset = 13);

  /// An input with a dynamic batch dimension before the shape of one `row`.
  std::string batched_input(const dims& row);
  std::string input(const dims& shape);
  std::string constant(const tensor& values);
  std::string uniform(const dims& shape, float low = -1, float high = 1);
  /// Weights whose first axis is the output channel, scaled to keep a signal's size through a Relu.
  std::string weights(const dims& shape);
  std::string add(const std::string& op_type, const strings& inputs,
                  const attributes& settings = {});

  /// The model, with these outputs.
  graph finish(const strings& outputs);

 private:
  graph model_;
  std::mt19937_64 random_;
  std::map<std::string, int> counts_;
};

}  // namespace flagrace::kernels::model
