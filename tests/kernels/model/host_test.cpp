// Reading, planning and judging models.

#include <sys/resource.h>
#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <random>

#include "kernels/model/host/graph_builder.hpp"
#include "kernels/model/host/kernel.hpp"
#include "kernels/model/host/network.hpp"
#include "kernels/model/host/onnx_file.hpp"
#include "kernels/model/input.hpp"
#include "support/error.hpp"
#include "tests/kernels/model/harness.hpp"
#include "tests/kernels/model/random_graphs.hpp"
#include "tests/kernels/model/small_models.hpp"

namespace flagrace::kernels::model::testing {
namespace {

values floats_in(std::string_view bytes) {
  values result(bytes.size() / sizeof(float));
  std::memcpy(result.data(), bytes.data(), bytes.size());
  return result;
}

std::string bytes_of(const values& numbers) {
  return std::string(tensor::of_floats({numbers.size()}, numbers).bytes);
}

/// y = Relu(x), for rows of 2.
graph batched_relu() {
  graph_builder model(1);
  return model.finish({model.add("Relu", {model.batched_input({2})})});
}

std::string refusal_of(const graph& model, const key_values& keys = {}) {
  return refusal([&] { prepared(model, keys); });
}

const plan& plan_of(const problem& work) {
  return reinterpret_cast<const prepared_input*>(work.input().data())->evaluations[0].plan();
}

TEST(judge, forgives_what_a_model_means_float32_to_round_away) {
  graph_builder model(1);
  const std::string masked = model.add("Add", {model.input({1, 4}), model.uniform({}, -1e9, -1e9)});
  const graph whole_model = model.finish({model.add("Softmax", {masked})});
  expect_output(whole_model, {{1, 2, 3, 4}}, {1, 4}, {0.25, 0.25, 0.25, 0.25});
  EXPECT_FALSE(prepared(whole_model)->judge(bytes_of({1, 0, 0, 0})).is_right);
}

TEST(planner, applies_a_layer_over_edges_to_their_ends) {
  const auto flop_of = [](const graph& model) { return prepared(model)->info().work.at("flop"); };
  // Over the edges themselves, the layer would take 2 * 64 * 32 for each.
  EXPECT_LT(flop_of(neighbour_graph(1, {2, 32, 20}, 10, 32)), 2 * 20 * 10 * 2 * 64 * 32 / 3);
  EXPECT_LT(flop_of(all_pairs_graph(1, {2, 32, 20}, 32)), 2 * 20 * 19 * 2 * 64 * 32 / 3);
}

TEST(judge, forgives_and_counts_a_near_tie_in_top_k_but_no_other_swap) {
  const scratch_folder folder;
  write_file(folder / "model.onnx", serialise(one_node("ArgMax", {{3, 2}}, {{"axis", whole(1)}})));
  write_tensor(folder / "test_data_set_0/input_0.pb", {3, 2}, {1, 1.000001F, 1, 1.01F, 1, 1});
  const auto work = prepared(folder.path());
  const judgement swapped = work->judge(bytes_of({0, 1, 0}));
  EXPECT_TRUE(swapped.is_right);
  const std::vector<std::pair<std::string, double>> counts = {{"near_ties", 1},
                                                              {"forgiven_values", 1}};
  EXPECT_EQ(swapped.findings.at(0).figures, counts);
  EXPECT_FALSE(work->judge(bytes_of({1, 0, 0})).is_right);
  EXPECT_FALSE(work->judge(bytes_of({1, 1, 1})).is_right);
}

TEST(planner, folds_the_constant_of_shape_with_which_pytorch_completes_pads) {
  graph_builder model(1);
  const std::string x = model.input({1, 2});
  const std::string zeros = model.add("ConstantOfShape", {integer_list(model, {3})},
                                      {{"value", tensor::of_integers({1}, integers{0})}});
  const std::string pads =
      model.add("Concat", {zeros, integer_list(model, {1})}, {{"axis", whole(0)}});
  const std::string y = model.add("Pad", {x, pads});
  const std::string floats = model.add("ConstantOfShape", {model.add("Shape", {y})});
  expect_output(model.finish({model.add("Sub", {floats, y})}), {{1, 2}}, {1, 3}, {-1, -2, 0});
}

TEST(planner, folds_shape_arithmetic_for_the_batch_in_use) {
  graph_builder model(1);
  const std::string x = model.batched_input({4, 6});
  const std::string shape = model.add("Shape", {x});
  const std::string rows = model.add("Gather", {shape, integer_list(model, {0})});
  const std::string half = model.add(
      "Div", {model.add("Gather", {shape, integer_list(model, {-1})}), integer_list(model, {4})});
  const std::string target =
      model.add("Concat", {rows, half, integer_list(model, {-1})}, {{"axis", whole(0)}});
  const std::string y = model.add(
      "Mul", {model.add("Reshape", {x, target}), model.add("Cast", {rows}, {{"to", whole(1)}})});
  EXPECT_EQ(steps_of(model.finish({y}), {{"batch", "7"}}), strings{"Mul"});

  const scratch_folder folder;
  const auto work = prepared(model.finish({y}), {{"batch", "7"}});
  work->dump(output_of(module_named("scalar"), work->input()), folder.path());
  EXPECT_EQ(read_tensor(folder / "output_0.pb").values.shape, (dims{7, 1, 24}));
}

TEST(planner, fuses_bias_normalisation_and_activation_unless_something_else_reads_between) {
  graph_builder model(1);
  const std::string conv =
      model.add("Conv", {model.input({1, 3, 1, 1}), model.weights({4, 3, 1, 1})});
  const std::string biased = model.add("Add", {conv, model.uniform({4, 1, 1})});
  const std::string one = model.uniform({4}, 1, 2);
  const std::string y =
      model.add("Tanh", {model.add("BatchNormalization", {biased, one, one, one, one})});
  EXPECT_EQ(steps_of(model.finish({y})), strings{"Conv+Add+BatchNormalization+Tanh"});
  EXPECT_EQ(steps_of(model.finish({y, biased})), (strings{"Conv+Add", "BatchNormalization+Tanh"}));
}

TEST(planner, needs_no_copy_for_channels_last_images_or_to_join_convolutions) {
  graph_builder model(1);
  const std::string x =
      model.add("Transpose", {model.input({2, 5, 5, 3})}, {{"perm", integers{0, 3, 1, 2}}});
  const strings parts = {model.add("Conv", {x, model.weights({4, 3, 1, 1})}),
                         model.add("Conv", {x, model.weights({7, 3, 1, 1})})};
  const std::string y = model.add("Transpose", {model.add("Concat", parts, {{"axis", whole(1)}})},
                                  {{"perm", integers{0, 2, 3, 1}}});
  EXPECT_EQ(steps_of(model.finish({model.add("Flatten", {y})})), (strings{"Conv", "Conv"}));
}

TEST(planner, needs_no_copy_to_flatten_images_for_a_dense_layer) {
  graph_builder model(1);
  const std::string x = model.add("Conv", {model.input({2, 3, 4, 5}), model.weights({6, 3, 2, 2})});
  const std::string y = model.add("MatMul", {model.add("Flatten", {x}), model.uniform({72, 3})});
  EXPECT_EQ(steps_of(model.finish({y})), (strings{"Conv", "MatMul"}));
}

TEST(planner, reuses_memory_so_that_depth_costs_none) {
  graph_builder model(1);
  std::string x = model.input({1, 16, 8, 8});
  for (int layer = 0; layer < 20; ++layer)
    x = model.add("Conv", {x, model.weights({16, 16, 1, 1})});
  EXPECT_EQ(plan_of(*prepared(model.finish({x}))).arena_floats, 3U * 16 * 8 * 8);
}

TEST(planner, does_not_fold_a_look_up_by_a_graph_input) {
  graph_builder builder(1);
  const std::string indices = builder.input({3});
  graph model = builder.finish(
      {builder.add("Tanh", {builder.add("Gather", {builder.uniform({5, 4}), indices})})});
  model.inputs[0].type = element_type::int64;
  EXPECT_TRUE(passes_everywhere(*prepared(model)));

  const scratch_folder folder;
  write_file(folder / "model.onnx", serialise(model));
  write_file(folder / "test_data_set_0/input_0.pb",
             serialise(named_tensor{"", tensor::of_integers({3}, integers{4, 0, -2})}));
  const auto work = prepared(folder.path(), {{"layers", "true"}});
  EXPECT_EQ(work->info().layers.at(0).holds, "Gather+Tanh");
  EXPECT_TRUE(passes_everywhere(*work));
}

TEST(problem, counts_the_work_of_a_whole_batch) {
  const auto work = prepared(
      "",
      {{"model", "fully_connected"}, {"in_channels", "5"}, {"out_channels", "7"}, {"batch", "10"}});
  EXPECT_EQ(work->info().work.at("flop"), 2 * 5 * 7 * 10);
  EXPECT_EQ(work->info().work.at("row"), 10);
  EXPECT_EQ(work->info().resolved.at("batch"), "10");
  EXPECT_TRUE(work->info().layers.empty());
}

TEST(problem, depends_on_the_seed_and_on_nothing_else) {
  EXPECT_TRUE(prepared("", {{"model", "cnn"}})->input() ==
              prepared("", {{"model", "cnn"}})->input());
  EXPECT_FALSE(prepared("")->input() == prepared("", {{"seed", "2"}})->input());
}

TEST(problem, claims_onnx_files_and_folders_that_hold_one) {
  const scratch_folder folder;
  EXPECT_FALSE(make_kernel().claims(folder.path()));
  write_file(folder / "Net.ONNX", serialise(batched_relu()));
  EXPECT_TRUE(make_kernel().claims(folder.path()));
  EXPECT_TRUE(make_kernel().claims(folder / "Net.ONNX"));
  EXPECT_FALSE(make_kernel().claims(folder / "events.hepmc3"));
  write_file(folder / "other.onnx", "");
  EXPECT_TRUE(has(refusal([&] { prepared(folder.path()); }), "holds 2 .onnx files"));
}

TEST(shapes, a_fixed_batch_refuses_another) {
  const graph model = one_node("Relu", {{4, 3}});
  EXPECT_EQ(prepared(model)->info().resolved.at("batch"), "4");
  EXPECT_EQ(prepared(model, {{"batch", "4"}})->info().work.at("flop"), 12);
  EXPECT_TRUE(
      has(refusal_of(model, {{"batch", "8"}}), "batch is fixed at 4, so it cannot run batch 8"));
}

TEST(shapes, a_file_refuses_the_sizes_of_built_in_models) {
  EXPECT_TRUE(has(refusal_of(batched_relu(), {{"image_size", "224"}}),
                  "the key image_size applies to built-in models only"));
}

TEST(shapes, dynamic_dimensions_are_set_whole_or_by_name) {
  graph model = batched_relu();
  model.inputs[0].shape = {{{std::nullopt, "batch"}, {3}, {std::nullopt, "width"}}};
  const auto elements = [&](const key_values& keys) {
    return prepared(model, keys)->info().work.at("flop");
  };
  EXPECT_TRUE(has(refusal_of(model), "[batch, 3, width], which is not settled"));
  for (const char* shape :
       {"2x3x5", "[2, 3, 5]", "input1=2X3X5", "input1:2,3,5", "batch=2 width=5"}) {
    EXPECT_EQ(elements({{"shape", shape}}), 30) << shape;
  }
  EXPECT_EQ(elements({{"shape", "2x3x5"}, {"batch", "10"}}), 150);
  EXPECT_TRUE(has(refusal_of(model, {{"shape", "2x4x5"}}), "does not fit"));
  EXPECT_TRUE(has(refusal_of(model, {{"shape", "widht=5"}}), "width"));
  EXPECT_TRUE(has(refusal_of(model, {{"shape", "2x3x-5"}}), "not an extent"));
}

class data_sets : public ::testing::Test {
 protected:
  data_sets() {
    write_file(folder / "model.onnx", serialise(batched_relu()));
    write_tensor(folder / "test_data_set_0/input_0.pb", {1, 2}, {-1, 2});
    write_tensor(folder / "test_data_set_0/output_0.pb", {1, 2}, {0, 2});
    write_tensor(folder / "test_data_set_1/input_0.pb", {2, 2}, {1, 2, 3, -4});
    write_tensor(folder / "test_data_set_1/output_0.pb", {2, 2}, {1, 2, 3, 0});
  }

  const scratch_folder folder;
};

TEST_F(data_sets, are_all_checked_and_dumped_whichever_is_timed) {
  const auto work = prepared(folder.path(), {{"batch", "2"}});
  const std::string output = output_of(module_named("scalar"), work->input());
  EXPECT_EQ(floats_in(output), (values{1, 2, 3, 0, 0, 2}));
  EXPECT_EQ(work->info().files.size(), 5U);
  work->dump(output, folder / "dump");
  EXPECT_EQ(read_tensor(folder / "dump/output_0.pb").values.shape, (dims{2, 2}));
  EXPECT_EQ(floats_in(read_tensor(folder / "dump/test_data_set_0/output_0.pb").values.bytes),
            (values{0, 2}));
  EXPECT_EQ(
      output_of(module_named("scalar"), prepared(folder.path(), {{"batch", "5"}})->input()).size(),
      16 * sizeof(float));
}

TEST_F(data_sets, an_expected_output_that_differs_makes_the_variant_wrong) {
  write_tensor(folder / "test_data_set_1/output_0.pb", {2, 2}, {1, 2, 3.5F, 0});
  EXPECT_TRUE(has(passes_everywhere(*prepared(folder.path())).message(),
                  "element 2 of \"relu1\" is 3, and test_data_set_1/output_0.pb has 3.5"));
}

TEST_F(data_sets, files_that_do_not_fit_the_model_are_named) {
  const auto message = [&] { return refusal([&] { prepared(folder.path()); }); };
  write_tensor(folder / "test_data_set_1/output_0.pb", {4}, {1, 2, 3, 0});
  EXPECT_TRUE(has(message(), "output_0.pb: its shape is [4], and the model gives [2, 2]"));
  write_tensor(folder / "test_data_set_1/input_0.pb", {1, 3}, {1, 2, 3});
  EXPECT_TRUE(has(message(), "input_0.pb: it holds float32 [1, 3]"));
  write_file(folder / "test_data_set_1/input_0.pb", "");
  EXPECT_TRUE(has(message(), "input_0.pb: this is not an ONNX tensor"));
  fs::remove(folder / "test_data_set_1/input_0.pb");
  EXPECT_TRUE(has(message(), "no file holds the input \"input1\""));
}

TEST_F(data_sets, errors_are_measured_against_the_largest_output) {
  const auto work = prepared(folder.path(), {{"tolerance", "0.1"}});
  const judgement close = work->judge(bytes_of({0.125F, 2, 1, 2, 3, 0}));
  EXPECT_TRUE(close.is_right);
  EXPECT_EQ(close.max_error, 0.0625);
  EXPECT_FALSE(work->judge(bytes_of({0.25F, 2, 1, 2, 3, 0})).is_right);
  EXPECT_FALSE(work->judge(bytes_of({0, 2, 1, std::nanf(""), 3, 0})).is_right);
  EXPECT_TRUE(has(work->judge("short").reason, "has 5 bytes, not 24"));
}

TEST(judge, a_reference_that_is_not_finite_leaves_the_variant_unchecked) {
  graph_builder model(1);
  const auto work =
      prepared(model.finish({model.add("Div", {model.input({3}), model.uniform({}, 0, 0)})}));
  const judgement verdict = work->judge(output_of(module_named("scalar"), work->input()));
  EXPECT_TRUE(verdict.is_right);
  EXPECT_FALSE(verdict.checked);
}

TEST(judge, a_saturated_sigmoid_may_be_rounded_to_zero_but_is_then_unchecked) {
  graph_builder model(1);
  const std::string logit = model.add("Sub", {model.input({2}), model.uniform({}, 40, 40)});
  const auto work = prepared(model.finish({model.add("Sigmoid", {logit})}));
  EXPECT_TRUE(passes_everywhere(*work));
  EXPECT_TRUE(work->judge(bytes_of({0, 0})).is_right);
  EXPECT_FALSE(work->judge(bytes_of({0, 0})).checked);
  EXPECT_FALSE(work->judge(bytes_of({0, 0.001F})).is_right);
}

TEST(refusals, list_every_unsupported_operator_and_type_at_once) {
  graph_builder model(1);
  const std::string x = model.input({2, 2});
  const std::string y =
      model.add("Relu", {model.add("Einsum", {model.add("Det", {model.add("Einsum", {x})})})});
  const std::string message =
      refusal_of(model.finish({y, model.add("Cast", {x}, {{"to", whole(10)}})}));
  EXPECT_TRUE(has(message, "net.onnx: "));
  EXPECT_TRUE(has(message, "the operator Det, in node \"det1\"\n"));
  EXPECT_TRUE(has(message, "the operator Einsum, in node \"einsum1\" and 1 more"));
  EXPECT_TRUE(has(message, "the type float16, in node \"cast1\""));
  EXPECT_FALSE(contains(lower(message), "relu"));
}

TEST(refusals, an_opset_before_6_is_named) {
  EXPECT_TRUE(has(refusal_of(one_node("Relu", {{2}}, {}, 5)),
                  "has opset 5, and flagrace reads those from 6 on"));
}

TEST(refusals, a_shape_is_not_made_up_and_an_integer_is_not_rounded) {
  graph model = one_node("Reshape", {{2, 3}, {2}});
  model.inputs[1].type = element_type::int64;
  EXPECT_TRUE(has(refusal_of(model), "cannot be seeded"));

  graph_builder large(1);
  const std::string x = large.add("Mul", {large.input({9}), large.uniform({}, 1e9, 1e9)});
  const auto work = prepared(large.finish({large.add("Cast", {x}, {{"to", whole(7)}})}));
  EXPECT_TRUE(
      has(refusal([&] { passes_everywhere(*work); }), "an integer past the limit of 16777216"));
}

TEST(refusals, a_broken_graph_is_named_but_an_unsorted_one_is_not_broken) {
  graph_builder builder(1);
  graph model = builder.finish({builder.add("Tanh", {builder.add("Relu", {builder.input({2})})})});
  std::swap(model.nodes[0], model.nodes[1]);
  EXPECT_TRUE(passes_everywhere(*prepared(model)));
  model.nodes[1].inputs = {"tanh1"};
  EXPECT_TRUE(has(refusal_of(model), "cycle through node \"tanh1\""));
  model.nodes[1].inputs = {"nowhere\x1b"};
  EXPECT_TRUE(has(refusal_of(model), "which nothing defines"));
  EXPECT_FALSE(contains(refusal_of(model), "\x1b"));
  model.nodes[1].outputs = {"tanh1"};
  EXPECT_TRUE(has(refusal_of(model), "\"tanh1\" is defined twice"));
}

TEST(refusals, mismatched_shapes_name_the_node_and_the_shapes) {
  EXPECT_TRUE(has(refusal_of(one_node("Add", {{2, 3}, {4}})),
                  "node \"add1\" (Add): the shapes [2, 3] and [4] do not broadcast"));
  EXPECT_TRUE(has(refusal_of(one_node("MatMul", {{2, 3}, {4, 2}})),
                  "[2, 3] and [4, 2] cannot be multiplied"));
  EXPECT_TRUE(
      has(refusal_of(one_node("Conv", {{1, 3, 5}, {2, 4, 3}})), "do not fit its input [1, 3, 5]"));
  EXPECT_TRUE(has(refusal_of(one_node("Conv", {{1, 3, 2}, {2, 3, 3}})), "window of 3 is larger"));
  EXPECT_TRUE(has(refusal_of(one_node("Concat", {{2, 3}, {3, 3}}, {{"axis", whole(1)}})),
                  "cannot be joined"));
  EXPECT_TRUE(has(refusal_of(one_node("Relu", {{2}}, {}, 0)), "names no opset"));
}

TEST(refusals, sizes_past_the_limits_are_refused_before_anything_is_allocated) {
  EXPECT_TRUE(has(refusal_of(one_node("Relu", {{1 << 20, 1 << 20}})),
                  "past the limit of 268435456 elements"));
  EXPECT_TRUE(has(refusal_of(one_node("Add", {{1 << 15, 1}, {1 << 15}})),
                  "(Add): a tensor of shape [32768, 32768]"));
  EXPECT_TRUE(has(refusal_of(one_node("Relu", {dims(9, 1)})), "9 dimensions"));
  EXPECT_TRUE(has(refusal_of(one_node("Conv", {{1, 1, 1 << 20}, {1, 1, 1 << 19}})),
                  "GFLOP, and the limit is 200"));
}

/// One length-delimited protobuf field.
std::string field(int number, const std::string& bytes) {
  std::string encoded(1, static_cast<char>(number << 3 | 2));
  std::size_t size = bytes.size();
  for (; size >= 128; size >>= 7) encoded += static_cast<char>(size | 128);
  return encoded + static_cast<char>(size) + bytes;
}

/// y = x + w, with the two floats of w in another file. A second graph field adds to the first.
std::string model_with_weights_at(const std::string& location, const std::string& offset) {
  graph_builder model(1);
  const std::string external = std::string("\x08\x02\x10\x01\x70\x01") + field(8, "w") +
                               field(13, field(1, "location") + field(2, location)) +
                               field(13, field(1, "offset") + field(2, offset));
  return serialise(model.finish({model.add("Add", {model.input({2}), "w"})})) +
         field(7, field(5, external));
}

TEST(external_weights, are_read_from_beside_the_model_and_from_nowhere_else) {
  const scratch_folder folder;
  const fs::path file = folder / "net/model.onnx";
  write_file(folder / "net/data/w.bin", bytes_of({0, 10, 20}));
  write_file(folder / "outside.bin", bytes_of({0, 10, 20}));
  fs::create_symlink(folder / "outside.bin", folder / "net/link.bin");
  write_file(file, model_with_weights_at("data/w.bin", "4"));
  EXPECT_EQ(floats_in(read_model(file).initializers.at("w").bytes), (values{10, 20}));
  EXPECT_EQ(prepared(file)->info().files, (std::vector<fs::path>{file, folder / "net/data/w.bin"}));
  EXPECT_TRUE(passes_everywhere(*prepared(file)));

  const auto message = [&](const std::string& location, const std::string& offset) {
    write_file(file, model_with_weights_at(location, offset));
    return refusal([&] { prepared(file); });
  };
  for (const std::string& location :
       strings{"../outside.bin", "data/../../outside.bin", "link.bin", folder / "outside.bin"}) {
    EXPECT_TRUE(has(message(location, "0"), "outside the model's folder"));
  }
  EXPECT_TRUE(has(message("gone.bin", "0"), "is missing"));
  EXPECT_TRUE(has(message("data/w.bin", "8"), "ends after 12 bytes"));
  EXPECT_TRUE(has(message("data/w.bin", "-1"), "not a number of bytes"));
}

TEST(damaged_files, one_that_is_cut_short_anywhere_is_refused) {
  const std::string bytes = serialise(one_node("Gemm", {{2, 3}, {3, 4}}, {{"alpha", 2.0F}}));
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_TRUE(has(refusal([&] { parse_model(bytes.substr(0, size)); }), "cut short")) << size;
  }
}

TEST(damaged_files, changed_bytes_give_a_refusal_or_a_model_that_runs) {
  const scratch_folder folder;
  std::mt19937_64 random(1);
  int refused = 0;
  int ran = 0;
  for (std::uint64_t seed = 0; refused + ran < 1500; ++seed) {
    const std::string intact = serialise(random_image_graph(seed));
    for (int round = 0; round < 30 && intact.size() < 2000; ++round) {
      std::string bytes = intact;
      char& changed = bytes[random() % bytes.size()];
      changed = static_cast<char>(round % 2 == 0 ? random() % 8 : random());
      write_file(folder / "net.onnx", bytes);
      try {
        output_of(module_named(module_names().back()), prepared(folder / "net.onnx")->input());
        ++ran;
      } catch (const input_error&) {
        ++refused;
      }
    }
  }
  EXPECT_GT(refused, 200);
  EXPECT_GT(ran, 200);
}

TEST(folding, many_large_constants_are_refused_before_any_is_made) {
  const auto sum_of = [](int constants, std::int64_t size) {
    graph_builder builder(1);
    std::string sum = builder.input({1});
    const std::string shape = builder.constant(tensor::of_integers({1}, {&size, 1}));
    const float two = 2;
    while (constants-- > 0)
      sum = builder.add("Add", {sum, builder.add("ConstantOfShape", {shape},
                                                 {{"value", tensor::of_floats({1}, {&two, 1})}})});
    const float zero = 0;
    return analyse(builder.finish({sum}), {tensor::of_floats({1}, {&zero, 1})});
  };
  EXPECT_TRUE(has(refusal([&] { sum_of(40, 1 << 28); }), "the limit is 2^29"));
  rusage usage{};
  ::getrusage(RUSAGE_SELF, &usage);
  EXPECT_LT(usage.ru_maxrss, 1 << 20);
  // Within the limit, those that were only counted at first get their values.
  const network net = sum_of(5, 1 << 22);
  EXPECT_EQ(net.values.at(net.operations.back().inputs.at(1)).known.value().floats().back(), 2);
}

}  // namespace
}  // namespace flagrace::kernels::model::testing
