#include "kernels/model/host/kernel.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "kernels/model/host/built_in.hpp"
#include "kernels/model/host/in_context.hpp"
#include "kernels/model/host/input_shapes.hpp"
#include "kernels/model/host/judge.hpp"
#include "kernels/model/host/onnx_file.hpp"
#include "kernels/model/host/planner.hpp"
#include "kernels/model/host/seeding.hpp"
#include "kernels/model/input.hpp"

namespace flagrace::kernels::model {
namespace {

std::vector<dims> shapes_of(const feeds& inputs) {
  std::vector<dims> shapes;
  for (const tensor& each : inputs) shapes.push_back(each.shape);
  return shapes;
}

fs::path model_file(const fs::path& input) {
  if (!fs::is_directory(input)) return input;
  const std::vector<fs::path> found = models_in(input);
  if (found.size() != 1) {
    throw input_error(
        fmt::format("{}: the folder holds {} .onnx files", input.string(), found.size()),
        "name the file itself, or call it model.onnx");
  }
  return found[0];
}

/// Puts the set to be timed first: one that has the shapes asked for, or else a seeded one.
void choose_timed_set(std::vector<data_set>& sets, const graph& model, const settings& values) {
  std::optional<std::size_t> batch;
  if (values.is_set("batch")) batch = static_cast<std::size_t>(values.integer("batch"));
  const data_set* example = sets.empty() ? nullptr : sets.data();
  const std::vector<dims> shapes =
      input_shapes(model, batch, values.text("shape"),
                   example != nullptr ? shapes_of(example->inputs) : std::vector<dims>());
  const auto match = std::find_if(sets.begin(), sets.end(), [&](const data_set& each) {
    return shapes_of(each.inputs) == shapes;
  });
  if (match != sets.end()) {
    std::rotate(sets.begin(), match, match + 1);
  } else {
    sets.insert(sets.begin(), seeded_set(model, shapes, example,
                                         static_cast<std::uint64_t>(values.integer("seed"))));
  }
}

class model_problem : public problem {
 public:
  model_problem(const fs::path& input, const settings& values)
      : tolerance_(values.real("tolerance")) {
    const fs::path file = input.empty() ? input : model_file(input);
    const std::string place =
        file.empty() ? "the built-in model " + values.text("model") : file.string();
    if (!file.empty() && values.is_set("model")) {
      throw input_error(place + ": the key model names a built-in model, and there is an input too",
                        "leave one of them out");
    }
    for (const key& each : built_in_keys()) {
      if (file.empty() || !values.is_set(each.name)) continue;
      throw input_error(
          fmt::format("{}: the key {} applies to built-in models only", place, each.name),
          "size a model's inputs with the keys batch and shape");
    }
    model_ =
        file.empty() ? in_context(place, [&] { return built_in_model(values); }) : read_model(file);
    in_context(place, [&] { check_supported(model_); });
    std::vector<data_set> sets;
    if (file != input) sets = read_data_sets(input, model_);
    in_context(place, [&] {
      choose_timed_set(sets, model_, values);
      for (const data_set& each : sets) trials_.push_back({each, analyse(model_, each.inputs)});
    });
    for (const trial& each : trials_) check_expected_shapes(each);
    in_context(place, [&] { lay_out(file, values.flag("layers")); });
    summarise(file);
    place_ = place;
  }

  const problem_info& info() const override { return info_; }
  std::string_view input() const override { return input_.bytes(); }
  judgement judge(std::string_view output) override {
    return in_context(place_, [&] { return judge_trials(trials_, model_, output, tolerance_); });
  }

  /// The timed evaluation's outputs go into `folder`, and the others' into folders within it.
  void dump(std::string_view output, const fs::path& folder) const override {
    for (const trial& each : trials_) {
      if (output.size() < output_bytes(each)) return;
      const fs::path home = &each == trials_.data() ? folder : folder / each.data.folder.filename();
      for (std::size_t k = 0; k < each.net.outputs.size(); ++k) {
        const value& declared = each.net.values[each.net.outputs[k]];
        tensor values{element_type::float32, declared.shape,
                      output.substr(0, count_of(declared.shape) * sizeof(float))};
        output.remove_prefix(values.bytes.size());
        if (declared.type != values.type)
          values = tensor::of_reals(declared.type, values.shape, values.reals());
        write_file(home / fmt::format("output_{}.pb", k),
                   serialise(named_tensor{model_.outputs[k].name, values}));
      }
    }
  }

 private:
  using input_blob = blob<prepared_input>;

  input_blob::handle<feed> add_feeds(const feeds& inputs) {
    const auto added = input_.add<feed>(inputs.size());
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      const auto name = input_.copy(model_.inputs[i].name);
      const auto shape = input_.copy<std::size_t>(inputs[i].shape);
      const auto bytes = input_.copy<char>(inputs[i].bytes);
      const auto float_bytes =
          inputs[i].type == element_type::float32
              ? bytes
              : input_.copy<char>(
                    tensor::of_reals(element_type::float32, inputs[i].shape, inputs[i].reals())
                        .bytes);
      feed& each = input_.at(added)[i];
      each.type = static_cast<std::int32_t>(inputs[i].type);
      input_.link(each.name, name);
      input_.link(each.shape, shape);
      input_.link(each.bytes, bytes);
      input_.link(each.float_bytes, float_bytes);
    }
    return added;
  }

  void lay_out(const fs::path& file, bool times_layers) {
    if (file.empty()) {
      const auto bytes = input_.copy<char>(serialise(model_));
      input_.link(input_.root().model_bytes, bytes);
    } else {
      const auto path = input_.copy(fs::absolute(file).string());
      input_.link(input_.root().path, path);
    }
    const auto evaluations = input_.add<evaluation>(trials_.size());
    input_blob::handle<char> plan_bytes;
    for (std::size_t i = 0; i < trials_.size(); ++i) {
      // Data sets of one shape share a plan, and with it the weights.
      const blob<plan> made = make_plan(trials_[i].net);
      if (made.bytes() != std::string_view(input_.at(plan_bytes), plan_bytes.size))
        plan_bytes = input_.copy<char>(made.bytes());
      const auto inputs = add_feeds(trials_[i].data.inputs);
      input_.link(input_.at(evaluations)[i].feeds, inputs);
      input_.link(input_.at(evaluations)[i].plan_bytes, plan_bytes);
    }
    input_.link(input_.root().evaluations, evaluations);
    input_.root().has_external_weights = !model_.external_files.empty();
    input_.root().times_layers = times_layers;
  }

  void summarise(const fs::path& file) {
    const std::size_t batch = batch_of(model_, shapes_of(trials_[0].data.inputs));
    info_.item_unit = "evaluation";
    info_.main_timer = "evaluate";
    info_.has_phases = true;
    info_.resolved["batch"] = std::to_string(batch);
    info_.work = {{"flop", 0}, {"row", static_cast<double>(batch)}};
    for (const step_label& each : input_.root().evaluations[0].plan().labels) {
      info_.work["flop"] += each.flop;
      const std::string_view timer = each.timer.data();
      if (input_.root().times_layers)
        info_.layers.push_back(
            {std::string(timer.substr(timer.find('/') + 1)), each.holds.data(), each.flop});
    }
    if (!file.empty()) info_.files = {file};
    info_.files.insert(info_.files.end(), model_.external_files.begin(),
                       model_.external_files.end());
    for (const trial& each : trials_)
      info_.files.insert(info_.files.end(), each.data.files.begin(), each.data.files.end());
  }

  double tolerance_;
  std::string place_;
  graph model_;
  /// The first is the one that is timed.
  std::vector<trial> trials_;
  input_blob input_;
  problem_info info_;
};

bool claims(const fs::path& input) { return is_onnx_file(input) || !models_in(input).empty(); }

std::unique_ptr<problem> prepare(const fs::path& input, const settings& values,
                                 const on_progress& /*report*/) {
  return std::make_unique<model_problem>(input, values);
}

}  // namespace

kernel make_kernel() {
  std::vector<key> keys = {
      {"batch",
       key_kind::integer,
       "",
       "rows in one evaluation; by default the model's own, or 1",
       1,
       max_elements,
       {},
       true},
      {"shape", key_kind::text, "", "dynamic dimensions: 1x3x224x224, or by name, as height=224"},
      {"layers", key_kind::flag, "false", "also time each layer, in a pass of its own"},
      {"seed", key_kind::integer, "1", "for the inputs, and a built-in model's weights"},
      {"tolerance", key_kind::real, "0.001",
       "the largest error, as a share of the output's largest value"},
  };
  for (key& each : built_in_keys()) keys.push_back(std::move(each));
  return {"model", keys, claims, prepare, {"model/cpu/module.cpp"}, {"model/cuda/module.cu"}};
}

}  // namespace flagrace::kernels::model
