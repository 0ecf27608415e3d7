// Every backend's module against ONNX's conformance suite, real models and the reference.

#include <algorithm>

#include "kernels/model/host/graph_builder.hpp"
#include "kernels/model/host/loader.hpp"
#include "kernels/model/host/onnx_file.hpp"
#include "support/error.hpp"
#include "tests/kernels/model/conformance.hpp"
#include "tests/kernels/model/harness.hpp"
#include "tests/kernels/model/random_graphs.hpp"

namespace flagrace::kernels::model::testing {
namespace {

/// A case whose outputs are empty has nothing to check but its shapes, which `prepare` does.
void expect_conformance(const fs::path& folder) {
  SCOPED_TRACE(folder);
  try {
    const auto work = prepared(folder);
    for (const std::string& name : module_names()) {
      const std::string output = output_of(module_named(name), work->input());
      const judgement verdict = work->judge(output);
      EXPECT_TRUE(verdict.is_right && (verdict.checked || output.empty()))
          << name << ": " << verdict.reason;
    }
  } catch (const input_error& failure) {
    ADD_FAILURE() << failure.what();
  }
}

TEST(conformance, every_node_case_of_our_operators_passes_on_every_backend) {
  SKIP_WITHOUT(suite);
  const strings names = cases_in("node");
  EXPECT_GE(names.size(), 500U);
  for (const std::string& name : names) expect_conformance(suite / "node" / name);
  RecordProperty("cases", static_cast<int>(names.size()));
}

TEST(conformance, those_cases_include_all_the_listed_ones) {
  SKIP_WITHOUT(suite);
  SKIP_WITHOUT(shared_path("models/onnx-node-cases.txt"));
  const strings names = cases_in("node");
  const strings listed = split(read_file(shared_path("models/onnx-node-cases.txt")), "\n");
  EXPECT_EQ(listed.size(), 139U);
  for (const std::string& name : listed) EXPECT_TRUE(contains(names, name)) << name;
}

TEST(conformance, layers_exported_at_opset_6_pass_on_every_backend) {
  SKIP_WITHOUT(suite);
  const strings names = cases_in("pytorch-converted");
  EXPECT_GE(names.size(), 60U);
  for (const std::string& name : names) expect_conformance(suite / "pytorch-converted" / name);
}

TEST(engine, real_models_match_the_reference_and_their_stored_outputs) {
  SKIP_WITHOUT(shared_path("models"));
  for (const std::string& name : real_models)
    EXPECT_TRUE(passes_everywhere(*prepared(shared_path("models") / name))) << name;
  EXPECT_TRUE(
      passes_everywhere(*prepared(shared_path("models/acts_seed_duplicate"), {{"batch", "1024"}})));
}

TEST(engine, built_in_models_pass_at_several_batches) {
  for (const std::string& name :
       split("dense cnn conv pool lrn activation fully_connected softmax batch_norm", " ")) {
    for (const char* batch : {"1", "3", "100"}) {
      EXPECT_TRUE(passes_everywhere(
          *prepared("", {{"model", name}, {"batch", batch}, {"image_size", "5"}})))
          << name << " at batch " << batch;
    }
  }
}

TEST(engine, random_image_networks_match_the_reference) {
  for (std::uint64_t seed = 0; seed < 400; ++seed)
    EXPECT_TRUE(passes_everywhere(*prepared(random_image_graph(seed)))) << "seed " << seed;
}

TEST(engine, random_dense_networks_match_the_reference) {
  for (std::uint64_t seed = 0; seed < 400; ++seed)
    EXPECT_TRUE(passes_everywhere(*prepared(random_row_graph(seed)))) << "seed " << seed;
}

TEST(engine, random_recurrent_graph_and_winograd_layers_match_the_reference) {
  for (std::uint64_t seed = 0; seed < 700; ++seed)
    EXPECT_TRUE(passes_everywhere(*prepared(random_layer_graph(seed)))) << "seed " << seed;
}

TEST(engine, images_that_go_through_a_stack_in_turn_do_not_overwrite_those_that_wait) {
  graph_builder model(1);
  std::string x = model.add("Tanh", {model.input({5, 4, 48, 48})});
  for (int layer = 0; layer < 4; ++layer) x = model.add("Conv", {x, model.weights({4, 4, 1, 1})});
  EXPECT_TRUE(passes_everywhere(*prepared(model.finish({x}))));
}

TEST(engine, activations_keep_their_precision_for_tiny_and_huge_inputs) {
  for (const char* op_type : {"Sigmoid", "Tanh", "Erf", "Elu", "Selu", "Softmax"}) {
    for (const float size : {1e-6F, 0.3F, 3.0F, 500.0F}) {
      graph_builder model(1);
      const std::string x = model.add("Mul", {model.input({40, 9}), model.uniform({}, size, size)});
      EXPECT_TRUE(passes_everywhere(*prepared(model.finish({model.add(op_type, {x})}),
                                              {{"tolerance", size > 100 ? "1e-4" : "2e-6"}})))
          << op_type << " at " << size;
    }
  }
}

TEST(engine, elu_of_a_masked_value_is_finite) {
  graph_builder model(1);
  const std::string zero = model.uniform({}, 0, 0);
  const std::string mask = model.add("Div", {model.uniform({}, -1, -1), zero});
  const std::string x = model.add("Add", {model.input({3, 9}), mask});
  EXPECT_TRUE(passes_everywhere(*prepared(model.finish({model.add("Elu", {x})}))));
}

TEST(engine, a_mean_of_a_million_elements_stays_accurate) {
  graph_builder model(1);
  const std::string x = model.add("Add", {model.input({1000003}), model.uniform({}, 7, 7)});
  EXPECT_TRUE(passes_everywhere(
      *prepared(model.finish({model.add("ReduceMean", {x})}), {{"tolerance", "2e-6"}})));
}

TEST(engine, each_layer_gets_one_timer_however_many_items_run) {
  for (const char* batch : {"1", "96"}) {
    const auto work = prepared("", {{"batch", batch}, {"layers", "true"}});
    strings expected;
    for (const layer_info& each : work->info().layers) expected.push_back("layer/" + each.name);
    ASSERT_EQ(expected,
              split("layer/gemm1 layer/gemm2 layer/gemm3 layer/gemm4 layer/softmax1", " "));
    for (const std::string& name : module_names()) {
      const flagrace_module& module = module_named(name);
      void* session = module.open(&recording_host(), work->input().data(), work->input().size());
      module.bind(session);
      module.run_layers(session, 0, 3);
      module.close(session);
      EXPECT_EQ(take_timers(), expected) << name;
    }
  }
}

TEST(loader, reads_the_file_again_and_plans_what_was_prepared) {
  const scratch_folder folder;
  write_file(folder / "net.onnx", serialise(random_image_graph(3)));
  for (const fs::path& input : {fs::path(), folder / "net.onnx"}) {
    const auto work = prepared(input);
    loader fresh(work->input());
    fresh.load();
    EXPECT_EQ(output_of(module_named("scalar"), fresh.plan()),
              output_of(module_named("scalar"), work->input()));
    if (input.empty()) continue;
    write_file(input, "changed");
    EXPECT_TRUE(has(refusal([&] { fresh.load(); }), "not an ONNX model"));
  }
}

void expect_agreement_with_and_without_loading(const std::string& peer) {
  EXPECT_TRUE(passes_everywhere(*prepared("", {{"model", "cnn"}, {"batch", "5"}}), {peer}));
  SKIP_WITHOUT(shared_path("models"));
  for (const std::string& name : real_models) {
    const auto work = prepared(shared_path("models") / name);
    EXPECT_TRUE(passes_everywhere(*work, {peer})) << name;
    module_named(peer).load(&recording_host(), work->input().data(), work->input().size());
    EXPECT_TRUE(passes_everywhere(*work, {peer})) << name;
  }
}

TEST(onnxruntime, agrees_with_the_reference_with_and_without_its_load_phase) {
#ifndef FLAGRACE_HAS_ONNXRUNTIME
  GTEST_SKIP() << "ONNX Runtime was not found";
#endif
  expect_agreement_with_and_without_loading("onnxruntime");
}

TEST(openvino, agrees_with_the_reference_with_and_without_its_load_phase) {
#ifndef FLAGRACE_HAS_OPENVINO
  GTEST_SKIP() << "OpenVINO was not found";
#endif
  expect_agreement_with_and_without_loading("openvino");
}

}  // namespace
}  // namespace flagrace::kernels::model::testing
