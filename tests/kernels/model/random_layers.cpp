#include <random>

#include "tests/kernels/model/random_graphs.hpp"

namespace flagrace::kernels::model::testing {
namespace {

std::int64_t as_signed(std::size_t count) { return static_cast<std::int64_t>(count); }

class random_layer {
 public:
  explicit random_layer(std::uint64_t seed) : seed_(seed), random_(seed), net_(seed, 14) {}

  graph make() {
    const dims points = {between(1, 3), between(2, 40), between(9, 30)};
    switch (seed_ % 7) {
      case 0:
        return neighbour_graph(seed_, points, between(1, 8), between(1, 40));
      case 1:
        return all_pairs_graph(seed_, points, between(1, 40));
      case 2:
        return recurrent();
      case 3:
        return reduction();
      case 4:
        return top_k();
      case 5:
        return separable();
      default:
        return wide_convolution();
    }
  }

 private:
  std::size_t between(std::size_t low, std::size_t high) {
    return low + random_() % (high - low + 1);
  }
  bool flip() { return random_() % 2 == 0; }
  std::string one_of(const std::string& words) {
    const strings all = split(words, " ");
    return all[random_() % all.size()];
  }

  /// The model, with the first `count` outputs of its last node.
  graph with_outputs(const std::string& first, std::size_t count) {
    graph model = net_.finish({first});
    for (std::size_t i = 1; i < count; ++i) {
      model.nodes.back().outputs.push_back(first + std::to_string(i));
      model.outputs.push_back({model.nodes.back().outputs.back()});
    }
    return model;
  }

  graph recurrent() {
    const std::string cell = one_of("RNN GRU GRU LSTM LSTM");
    const std::string direction = one_of("forward reverse bidirectional");
    const std::size_t directions = direction == "bidirectional" ? 2 : 1;
    const std::size_t size = between(1, 40);
    const std::size_t gates = size * (cell == "RNN" ? 1 : cell == "GRU" ? 3 : 4);
    const std::size_t batch = between(1, 5);
    const std::size_t features = between(1, 9);
    strings inputs = {net_.input({between(1, 6), batch, features}),
                      net_.uniform({directions, gates, features}),
                      net_.uniform({directions, gates, size}, -0.3F, 0.3F),
                      flip() ? net_.uniform({directions, 2 * gates}) : "",
                      "",
                      flip() ? net_.input({directions, batch, size}) : ""};
    graph_builder::attributes settings = {{"direction", direction},
                                          {"hidden_size", as_signed(size)}};
    if (cell == "LSTM") {
      inputs.push_back(flip() ? net_.input({directions, batch, size}) : "");
      inputs.push_back(flip() ? net_.uniform({directions, 3 * size}) : "");
    } else if (cell == "GRU") {
      settings["linear_before_reset"] = as_signed(between(0, 1));
      if (directions == 1 && flip()) settings["activations"] = strings{"HardSigmoid", "Tanh"};
    }
    return with_outputs(net_.add(cell, inputs, settings), cell == "LSTM" ? 3 : 2);
  }

  graph reduction() {
    std::string x = net_.input({between(1, 4), between(1, 40), between(1, 20)});
    if (flip()) x = net_.add("Transpose", {x}, {{"perm", integers{0, 2, 1}}});
    const std::string op_type = "Reduce" + one_of("Max Min Prod Mean L1 L2 LogSumExp SumSquare");
    if (op_type == "ReduceProd") x = net_.add("Cos", {net_.add("Tanh", {x})});
    const integers choices[] = {{0}, {1}, {2}, {0, 2}};
    return net_.finish({net_.add(op_type, {x}, {{"axes", choices[random_() % 4]}})});
  }

  graph top_k() {
    const dims shape = {between(1, 9), flip() ? between(1, 40) : between(41, 700)};
    const std::size_t axis = between(0, 1);
    // Whole numbers, so that many are equal.
    const std::string x =
        net_.add("Round", {net_.add("Mul", {net_.input(shape), net_.uniform({}, 9, 9)})});
    const std::string count =
        integer_list(net_, {as_signed(between(1, std::min<std::size_t>(shape[axis], 20)))});
    return with_outputs(
        net_.add("TopK", {x, count},
                 {{"axis", as_signed(axis)}, {"largest", as_signed(between(0, 1))}}),
        2);
  }

  /// Two depthwise convolutions, each with a pointwise one after it, over lines long enough to be
  /// shared.
  graph separable() {
    std::string x = net_.input({random_() % 4 == 0 ? 2U : 1U, 2, between(3, 24), between(3, 50)});
    std::size_t channels = 2;
    for (int layer = 0; layer < 2; ++layer) {
      const std::size_t filters = between(2, 36);
      const std::int64_t stride = as_signed(between(1, 2));
      x = net_.add("Conv", {x, net_.weights({channels, 1, 3, 3}), net_.uniform({channels})},
                   {{"group", as_signed(channels)},
                    {"pads", integers(4, 1)},
                    {"strides", integers(2, stride)}});
      x = net_.add(one_of("Relu Identity Tanh"), {x});
      if (random_() % 4 == 0) x = net_.add("Transpose", {x}, {{"perm", integers{0, 1, 3, 2}}});
      x = net_.add("Conv", {x, net_.weights({filters, channels, 1, 1}), net_.uniform({filters})});
      channels = filters;
    }
    return net_.finish({x});
  }

  /// Wide enough for Winograd's method, which needs its input channels-last.
  graph wide_convolution() {
    const std::size_t channels = between(16, 40);
    const dims taps = {flip() ? 3U : 1U, random_() % 4 > 0 ? 3U : 1U};
    const auto pad = [&] { return as_signed(between(0, 2)); };
    std::string x = net_.input({between(1, 2), 2, between(3, 30), between(3, 14)});
    x = net_.add("Conv", {x, net_.weights({channels, 2, 1, 1})});
    const std::size_t filters = between(24, 70);
    x = net_.add("Conv",
                 {x, net_.weights({filters, channels, taps[0], taps[1]}), net_.uniform({filters})},
                 {{"pads", integers{pad(), pad(), pad(), pad()}},
                  {"strides", integers{taps[0] == 1 ? as_signed(between(1, 2)) : 1, 1}}});
    return net_.finish({net_.add(one_of("Relu Identity Tanh"), {x})});
  }

  std::uint64_t seed_;
  std::mt19937_64 random_;
  graph_builder net_;
};

}  // namespace

graph neighbour_graph(std::uint64_t seed, const dims& shape, std::size_t neighbours,
                      std::size_t filters) {
  graph_builder net(seed);
  const std::int64_t batch = as_signed(shape[0]);
  const std::int64_t channels = as_signed(shape[1]);
  const std::int64_t points = as_signed(shape[2]);
  const std::int64_t k = as_signed(neighbours);
  const auto reshape = [&](const std::string& x, const integers& to) {
    return net.add("Reshape", {x, integer_list(net, to)});
  };
  const auto transpose = [&](const std::string& x, const integers& axes) {
    return net.add("Transpose", {x}, {{"perm", axes}});
  };
  const std::string x = net.input(shape);
  const std::string top =
      net.add("TopK", {net.input({shape[0], shape[2], shape[2]}), integer_list(net, {k})});
  const auto scalar = [&](std::int64_t value) {
    return net.constant(tensor::of_integers({}, {&value, 1}));
  };
  const std::string starts =
      reshape(net.add("Range", {scalar(0), scalar(batch * points), scalar(points)}), {-1, 1, 1});
  const std::string indices = reshape(net.add("Add", {"positions", starts}), {-1});
  std::string far = net.add("Gather", {reshape(transpose(x, {1, 0, 2}), {channels, -1}), indices},
                            {{"axis", as_signed(1)}});
  far = transpose(reshape(far, {channels, batch, points, k}), {1, 0, 2, 3});
  const std::string near =
      net.add("Tile", {reshape(x, {batch, channels, points, 1}), integer_list(net, {1, 1, 1, k})});
  std::string y = net.add("Concat", {near, net.add("Sub", {far, near})}, {{"axis", as_signed(1)}});
  y = net.add("Conv", {y, net.weights({filters, 2 * shape[1], 1, 1}), net.uniform({filters})});
  y = net.add("BatchNormalization", {y, net.uniform({filters}), net.uniform({filters}),
                                     net.uniform({filters}), net.uniform({filters}, 1, 2)});
  graph model =
      net.finish({net.add("ReduceMean", {net.add("LeakyRelu", {y})}, {{"axes", integers{-1}}})});
  for (node& each : model.nodes) {
    if (each.outputs[0] == top) each.outputs.emplace_back("positions");
  }
  return model;
}

graph all_pairs_graph(std::uint64_t seed, const dims& shape, std::size_t filters) {
  graph_builder net(seed);
  const std::size_t points = shape[2];
  const std::size_t pairs = points * (points - 1);
  const auto reshape = [&](const std::string& x, const integers& to) {
    return net.add("Reshape", {x, integer_list(net, to)});
  };
  const auto swap_last = [&](const std::string& x) {
    return net.add("Transpose", {x}, {{"perm", integers{0, 2, 1}}});
  };
  const auto ends = [&](bool is_sender) {
    std::vector<float> ones(points * pairs);
    for (std::size_t pair = 0; pair < pairs; ++pair) {
      const std::size_t receiver = pair / (points - 1);
      ones[(is_sender ? (receiver + 1 + pair % (points - 1)) % points : receiver) * pairs + pair] =
          1;
    }
    return net.constant(tensor::of_floats({points, pairs}, ones));
  };
  const std::string x = reshape(net.input(shape), {-1, as_signed(points)});
  const auto at = [&](bool is_sender) {
    return reshape(net.add("Gemm", {x, ends(is_sender)}),
                   {-1, as_signed(shape[1]), as_signed(pairs)});
  };
  const graph_builder::attributes transposed = {{"transB", as_signed(1)}};
  std::string y = swap_last(net.add("Concat", {at(false), at(true)}, {{"axis", as_signed(1)}}));
  y = net.add("Gemm",
              {reshape(y, {-1, as_signed(2 * shape[1])}), net.weights({filters, 2 * shape[1]}),
               net.uniform({filters})},
              transposed);
  y = swap_last(reshape(net.add("Relu", {y}), {-1, as_signed(pairs), as_signed(filters)}));
  return net.finish(
      {net.add("Gemm", {reshape(y, {-1, as_signed(pairs)}), ends(false)}, transposed)});
}

graph random_layer_graph(std::uint64_t seed) { return random_layer(seed).make(); }

}  // namespace flagrace::kernels::model::testing
