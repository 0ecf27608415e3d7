// What operators mean in each opset, where ONNX's conformance cases are silent.

#include <cmath>

#include "tests/kernels/model/small_models.hpp"

namespace flagrace::kernels::model::testing {
namespace {

TEST(opsets, softmax_covers_all_later_axes_before_13_and_one_axis_from_then_on) {
  const values zeros(4, 0);
  expect_output(one_node("Softmax", {{1, 2, 2}}, {{"axis", whole(1)}}, 11), {zeros}, {1, 2, 2},
                values(4, 0.25F));
  expect_output(one_node("Softmax", {{1, 2, 2}}, {{"axis", whole(1)}}, 13), {zeros}, {1, 2, 2},
                values(4, 0.5F));
}

TEST(opsets, old_attributes_mean_what_the_inputs_that_replaced_them_do) {
  const values x = {1, 2, 3, 4, 5, 6};
  expect_output(one_node("Clip", {{6}}, {{"min", 2.0F}, {"max", 4.0F}}, 6), {x}, {6},
                {2, 2, 3, 4, 4, 4});
  expect_output(one_node("Add", {{2, 3}, {2}}, {{"broadcast", whole(1)}, {"axis", whole(0)}}, 6),
                {x, {10, 20}}, {2, 3}, {11, 12, 13, 24, 25, 26});
  expect_output(
      one_node("Slice", {{2, 3}},
               {{"starts", integers{1}}, {"ends", integers{9}}, {"axes", integers{1}}}, 9),
      {x}, {2, 2}, {2, 3, 5, 6});
  expect_output(one_node("Pad", {{6}}, {{"pads", integers{1, -2}}, {"value", 9.0F}}, 10), {x}, {5},
                {9, 1, 2, 3, 4});
  expect_output(one_node("Unsqueeze", {{6}}, {{"axes", integers{0, -1}}}, 11), {x}, {1, 6, 1}, x);
}

TEST(opsets, recent_forms_of_reduce_mean_pad_and_pooling_are_read) {
  const values x = {1, 2, 3, 4, 5, 6};
  graph_builder model(1, 21);
  const std::string input = model.input({2, 3});
  expect_output(model.finish({model.add("ReduceMean", {input, integer_list(model, {-1})},
                                        {{"keepdims", whole(0)}})}),
                {x}, {2}, {2, 5});
  expect_output(
      model.finish({model.add("ReduceMean", {input}, {{"noop_with_empty_axes", whole(1)}})}), {x},
      {2, 3}, x);
  expect_output(model.finish({model.add(
                    "Pad", {input, integer_list(model, {1, 0}), "", integer_list(model, {1})},
                    {{"mode", "wrap"}})}),
                {x}, {2, 4}, {3, 1, 2, 3, 6, 4, 5, 6});
  // Rounding up gives a last window that is half empty, but none that starts past the input.
  const graph_builder::attributes rounded = {{"kernel_shape", integers{2}},
                                             {"strides", integers{2}},
                                             {"ceil_mode", whole(1)},
                                             {"count_include_pad", whole(1)}};
  expect_output(one_node("AveragePool", {{1, 1, 3}}, rounded, 19), {{1, 2, 4}}, {1, 1, 2},
                {1.5F, 4});
  expect_output(
      one_node("MaxPool", {{1, 1, 2}},
               {{"kernel_shape", integers{1}}, {"strides", integers{2}}, {"ceil_mode", whole(1)}},
               22),
      {{1, 2}}, {1, 1, 1}, {1});
}

TEST(opsets, matmul_takes_vectors_on_either_side) {
  expect_output(one_node("MatMul", {{2}, {2, 3}}), {{1, 2}, {1, 2, 3, 4, 5, 6}}, {3}, {9, 12, 15});
  expect_output(one_node("MatMul", {{3, 2}, {2}}), {{1, 2, 3, 4, 5, 6}, {1, 2}}, {3}, {5, 11, 17});
}

TEST(opsets, batch_normalisation_takes_a_vector) {
  graph_builder model(1);
  const auto one = [&](float x) { return model.uniform({1}, x, x); };
  const std::string y =
      model.add("BatchNormalization", {model.input({2}), one(3), one(1), one(2), one(4)},
                {{"epsilon", 0.0F}});
  expect_output(model.finish({y}), {{4, 0}}, {2}, {4, -2});
}

TEST(opsets, gelu_is_exact_unless_it_asks_for_tanh) {
  expect_output(one_node("Gelu", {{2}}, {}, 20), {{-2, -3}}, {2}, {-0.04550026F, -0.00404969F});
  expect_output(one_node("Gelu", {{2}}, {{"approximate", "tanh"}}, 20), {{-2, -3}}, {2},
                {-0.04540231F, -0.00363739F});
}

TEST(opsets, powers_and_remainders_are_exact) {
  graph_builder model(1);
  const auto as_integer = [&] { return model.add("Cast", {model.input({6})}, {{"to", whole(7)}}); };
  const strings inputs = {as_integer(), as_integer()};
  expect_output(model.finish({model.add("Pow", inputs)}),
                {{5, -3, 0, -1, 2, 1}, {10, 15, 0, 101, -1, -7}}, {6},
                {9765625, -14348907, 1, -1, 0, 1});
  expect_output(one_node("Mod", {{3}, {3}}, {{"fmod", whole(1)}}), {{1, 1e8, -7}, {0.1F, 3, 4}},
                {3}, {0.09999999F, 1, -3});
}

TEST(opsets, resize_aligns_the_corners_when_the_scaled_length_is_a_fraction) {
  graph_builder model(1);
  const std::string y =
      model.add("Resize", {model.input({3}), "", model.uniform({1}, 1.8F, 1.8F)},
                {{"mode", "linear"}, {"coordinate_transformation_mode", "align_corners"}});
  expect_output(model.finish({y}), {{0, 2, 4}}, {5}, {0, 1, 2, 3, 4});
}

TEST(opsets, an_if_on_a_shape_takes_its_branch) {
  const auto branch = [](const std::string& op_type, const std::string& outer) {
    return std::make_shared<const graph>(
        graph{.outputs = {{"y"}}, .nodes = {{op_type, {outer}, {"y"}}}});
  };
  for (const int size : {2, 3}) {
    graph_builder model(1);
    const std::string x = model.add("Abs", {model.input({2})});
    const std::string test =
        model.add("Equal", {model.add("Size", {model.input({2})}), integer_list(model, {size})});
    const std::string y = model.add(
        "If", {test}, {{"then_branch", branch("Sqrt", x)}, {"else_branch", branch("Neg", x)}});
    expect_output(model.finish({y}), {{-4, 9}, {0, 0}}, {2},
                  size == 2 ? values{2, 3} : values{-4, -9});
  }
}

}  // namespace
}  // namespace flagrace::kernels::model::testing
