#include "kernels/model/host/seeding.hpp"

#include <algorithm>
#include <set>

#include "kernels/model/host/graph_builder.hpp"
#include "support/error.hpp"

namespace flagrace::kernels::model {
namespace {

/// The rows of the smallest table that an input looks into, if it reaches one unchanged.
std::optional<std::size_t> rows_indexed_by(const graph& model, const std::string& input) {
  static const strings keep_values =
      split("Cast Identity Reshape Flatten Squeeze Unsqueeze Transpose Slice Expand", " ");
  std::set<std::string> same = {input};
  std::optional<std::size_t> rows;
  for (const node& each : model.nodes) {
    if (each.inputs.empty() || each.outputs.empty()) continue;
    if (contains(keep_values, each.op_type) && same.contains(each.inputs[0]))
      same.insert(each.outputs[0]);
    if (each.op_type != "Gather" || !same.contains(each.inputs.back())) continue;
    const auto table = model.initializers.find(each.inputs[0]);
    const auto axis = each.attributes.find("axis");
    const auto* stated =
        axis == each.attributes.end() ? nullptr : std::get_if<std::int64_t>(&axis->second);
    if (table == model.initializers.end() || table->second.shape.empty() ||
        (stated != nullptr && *stated != 0))
      continue;
    rows = std::min(rows.value_or(max_integer), table->second.shape[0]);
  }
  return rows;
}

tensor seeded_input(const graph& model, const declaration& input, const dims& shape,
                    std::mt19937_64& random) {
  const bool is_mask = contains(lower(input.name), "mask") || input.type == element_type::boolean;
  if (!is_mask && input.type == element_type::float32) return uniform_tensor(random, shape);
  std::vector<double> values(count_of(shape), 1);
  const std::size_t range =
      std::max<std::size_t>(rows_indexed_by(model, input.name).value_or(2), 1);
  if (!is_mask)
    std::ranges::generate(values, [&] { return static_cast<double>(random() % range); });
  tensor made = tensor::of_reals(input.type, shape, values);
  made.is_seeded = true;
  return made;
}

}  // namespace

data_set seeded_set(const graph& model, const std::vector<dims>& shapes, const data_set* example,
                    std::uint64_t seed) {
  std::size_t total = 0;
  for (const dims& shape : shapes) total += count_of(shape);
  if (total > 2 * max_elements)
    throw input_error("the inputs are past the limit of 2 GiB", "use a smaller batch or shape");
  std::mt19937_64 random(seed);
  data_set set;
  for (std::size_t i = 0; i < shapes.size(); ++i) {
    const bool has_example = model.inputs[i].type != element_type::float32 && example != nullptr &&
                             example->inputs[i].shape == shapes[i];
    set.inputs.push_back(has_example ? example->inputs[i]
                                     : seeded_input(model, model.inputs[i], shapes[i], random));
  }
  return set;
}

}  // namespace flagrace::kernels::model
