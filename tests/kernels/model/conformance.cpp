#include "tests/kernels/model/conformance.hpp"

#include <algorithm>

#include "kernels/model/host/network.hpp"
#include "kernels/model/host/onnx_file.hpp"

namespace flagrace::kernels::model::testing {
namespace {

/// Whether a case is inference with our operators alone, over the types that a step can hold.
bool is_in_scope(const fs::path& folder) {
  static const strings operators = supported_operators();
  // What the manual says is refused. The windows compute their own length from an input.
  // The last two expect corners that are not aligned, against the operator's text and ONNX Runtime.
  static const strings refused = split(
      "training _mask with_argmax crop_and_resize scatternd_add scatternd_multiply "
      "window downsample_scales_linear_align downsample_scales_cubic_align",
      " ");
  const std::string name = folder.filename();
  if (std::ranges::any_of(refused, [&](const std::string& part) { return contains(name, part); }))
    return false;
  const graph model = read_model(folder / "model.onnx");
  const auto is_held = [](const declaration& each) {
    return size_of(each.type) > 0 && each.type != element_type::float64;
  };
  return std::ranges::all_of(model.inputs, is_held) &&
         std::ranges::all_of(model.outputs, is_held) &&
         std::ranges::all_of(model.nodes,
                             [](const node& each) { return contains(operators, each.op_type); });
}

}  // namespace

strings cases_in(const std::string& group) {
  strings names;
  for (const fs::directory_entry& entry : fs::directory_iterator(suite / group)) {
    if (is_in_scope(entry.path())) names.push_back(entry.path().filename().string());
  }
  return names;
}

}  // namespace flagrace::kernels::model::testing
