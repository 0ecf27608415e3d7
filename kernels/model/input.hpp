#pragma once

// What a model module's `open` receives. Read it through its spans, which may lead outside the
// bytes that were handed over, and never copy it as a block.

#include <cstddef>
#include <cstdint>

#include "kernels/model/plan.hpp"

namespace flagrace::kernels::model {

/// The values of one graph input.
struct feed {
  /// With a terminating null.
  relative_span<char> name;
  /// ONNX's code for the element type.
  std::int32_t type = 0;
  relative_span<std::size_t> shape;
  relative_span<char> bytes;
  /// The same values as floats, which is what steps read.
  relative_span<char> float_bytes;
};

/// One set of inputs, in the order of the plan's `inputs`, and the plan for their shapes.
struct evaluation {
  relative_span<feed> feeds;
  relative_span<char> plan_bytes;

  const model::plan& plan() const {
    return *reinterpret_cast<const model::plan*>(plan_bytes.data());
  }
};

struct prepared_input {
  /// `bind` and `run` work on the first. `output` evaluates each in turn and writes its outputs,
  /// in the graph's order, as floats.
  relative_span<evaluation> evaluations;
  /// The model file, with a terminating null; empty for a built-in model.
  relative_span<char> path;
  /// A built-in model as an ONNX file would hold it.
  relative_span<char> model_bytes;
  bool has_external_weights = false;
  /// Whether `run_layers` will be called.
  bool times_layers = false;
};

}  // namespace flagrace::kernels::model
