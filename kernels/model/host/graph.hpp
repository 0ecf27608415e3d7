#pragma once

// An ONNX model as its file states it: nothing is inferred or checked yet.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "kernels/model/host/tensor.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace flagrace::kernels::model {

using integers = std::vector<std::int64_t>;

struct graph;
using subgraph = std::shared_ptr<const graph>;

/// Empty for the kinds that no supported operator has.
using attribute = std::variant<std::monostate, std::int64_t, float, std::string, integers,
                               std::vector<float>, strings, tensor, subgraph>;

struct node {
  /// With its domain in front, unless that is ONNX's own.
  std::string op_type;
  /// An empty name leaves out an optional input or output.
  strings inputs;
  strings outputs;
  std::map<std::string, attribute, std::less<>> attributes;
  std::string name;
  /// What its subgraphs read from outside themselves.
  strings captures;
};

/// A fixed extent, or a dynamic one, which may have a name.
struct dimension {
  std::optional<std::size_t> extent;
  std::string name;
};

struct declaration {
  std::string name;
  element_type type = element_type::float32;
  /// Empty if not even the rank is stated.
  std::optional<std::vector<dimension>> shape;
};

struct graph {
  std::int64_t opset = 0;
  /// Without the initializers, which old files list here too.
  std::vector<declaration> inputs;
  std::vector<declaration> outputs;
  std::map<std::string, tensor> initializers;
  std::vector<node> nodes;
  /// The weight files that were read beside the model.
  std::vector<fs::path> external_files;
};

/// The values of a graph's inputs, in their order.
using feeds = std::vector<tensor>;

}  // namespace flagrace::kernels::model
