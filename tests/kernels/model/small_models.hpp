#pragma once

// Models of a few nodes, with outputs worked out beforehand.

#include "kernels/model/host/graph_builder.hpp"
#include "kernels/model/host/onnx_file.hpp"
#include "tests/kernels/model/harness.hpp"

namespace flagrace::kernels::model::testing {

using values = std::vector<float>;

inline std::int64_t whole(int number) { return number; }

inline graph one_node(const std::string& op_type, const std::vector<dims>& inputs,
                      const graph_builder::attributes& settings = {}, int opset = 13) {
  graph_builder model(1, opset);
  strings names;
  for (const dims& shape : inputs) names.push_back(model.input(shape));
  return model.finish({model.add(op_type, names, settings)});
}

inline void write_tensor(const fs::path& file, const dims& shape, const values& numbers,
                         const std::string& name = "") {
  write_file(file, serialise(named_tensor{name, tensor::of_floats(shape, numbers)}));
}

/// Expects a model's one output to be `expected`, in the reference and on every backend.
inline void expect_output(const graph& model, const std::vector<values>& inputs, const dims& shape,
                          const values& expected) {
  const scratch_folder folder;
  write_file(folder / "model.onnx", serialise(model));
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    dims extents;
    for (const dimension& each : model.inputs[i].shape.value())
      extents.push_back(each.extent.value_or(1));
    write_tensor(folder / ("test_data_set_0/input_" + std::to_string(i) + ".pb"), extents,
                 inputs[i]);
  }
  write_tensor(folder / "test_data_set_0/output_0.pb", shape, expected);
  EXPECT_TRUE(passes_everywhere(*prepared(folder.path())));
}

}  // namespace flagrace::kernels::model::testing
