#pragma once

// A model with its shapes fixed, as a list of steps over two flat arrays of floats: the weights,
// which are plain and unpacked, and the arena, which holds inputs, outputs and all between. The
// host side writes it, and every backend reads it. Offsets and strides count floats.

#include <cstddef>
#include <cstdint>

#include "kernels/model/elementwise.hpp"
#include "kernels/model/relative.hpp"

namespace flagrace::kernels::model {

inline constexpr std::size_t max_rank = 8;

/// This many floats may be read, though not used, past the end of the weights and of the arena.
inline constexpr std::size_t slack_floats = 64;

/// Where a tensor starts.
struct place {
  enum class space : std::uint64_t { arena, weights };
  space in = space::arena;
  std::size_t offset = 0;
};

/// A function of one element, applied to what a step computes before it is stored.
struct activation {
  enum class kind : std::uint32_t { none, FLAGRACE_FUNCTIONS(FLAGRACE_ENTRY_NAME) };
  kind function = kind::none;
  /// Finite. Relu has an `a` of 0.
  float a = 0;
  float b = 0;
};

/// `where` gives its second input where the first is not zero, and its third elsewhere.
enum class combiner : std::uint32_t {
  copy,
  multiply_add,
  where,
  FLAGRACE_COMBINERS(FLAGRACE_ENTRY_NAME)
};

/// How many of a step's inputs a combiner reads.
constexpr std::size_t operands_of(combiner how) {
  return how == combiner::copy ? 1 : how <= combiner::where ? 3 : 2;
}

/// Nested loops, outermost first, with at least one level. A stride of 0 broadcasts.
struct loop_nest {
  std::size_t rank = 0;
  std::size_t extent[max_rank] = {};
  std::size_t in_stride[3][max_rank] = {};
  std::size_t out_stride[max_rank] = {};
};

/// One axis of a sliding window. Tap `t` of output `o` reads o * stride + t * dilation -
/// pad_before.
struct window_axis {
  std::size_t in = 1;
  std::size_t out = 1;
  std::size_t taps = 1;
  std::size_t stride = 1;
  std::size_t dilation = 1;
  std::size_t pad_before = 0;
  std::size_t pad_after = 0;
};

/// A window that slides over images of depth, height and width; those that a model lacks are 1.
/// The output is channels-last: pixel p of image n starts at (n * pixels + p) * out_pitch.
struct window_shape {
  window_axis axis[3];
  std::size_t images = 0;
  std::size_t in_channels = 0;
  std::size_t out_channels = 0;
  std::size_t groups = 1;
  std::size_t in_image_stride = 0;
  /// 1, except that `conv` reads any layout.
  std::size_t in_channel_stride = 0;
  std::size_t in_stride[3] = {};
  /// At least `out_channels`, and more where the step writes its part of a concatenation.
  std::size_t out_pitch = 0;

  constexpr std::size_t taps() const { return axis[0].taps * axis[1].taps * axis[2].taps; }
  constexpr std::size_t pixels() const { return axis[0].out * axis[1].out * axis[2].out; }
};

/// A dense [outer][in_length][inner] input and a dense [outer][out_length][inner] output.
struct axis_shape {
  std::size_t outer = 0;
  std::size_t in_length = 0;
  std::size_t out_length = 0;
  std::size_t inner = 0;
};

/// A [rows][depth] matrix times a [depth][columns] one, both strided, into a dense result.
struct product_shape {
  std::size_t rows = 0;
  std::size_t depth = 0;
  std::size_t columns = 0;
  std::size_t left_row_stride = 0;
  std::size_t left_depth_stride = 0;
  std::size_t right_depth_stride = 0;
  std::size_t right_column_stride = 0;
};

/// x / (bias + scale * sum of squares)^beta, over the channels from c - before to c + after.
struct lrn_terms {
  std::uint32_t before = 0;
  std::uint32_t after = 0;
  float bias = 0;
  float scale = 0;
  float beta = 0;
};

/// One direction of a recurrent layer, whose inputs' share of each gate is already known.
struct recurrence {
  /// As ONNX defines them. The gates are in its order: input, output, forget and candidate for an
  /// LSTM, and update, reset and candidate for a GRU.
  enum class kind : std::uint32_t { plain, lstm, gru, gru_reset_after };
  kind cell = kind::plain;
  bool is_reversed = false;
  bool has_peepholes = false;
  /// Whether the first state is a constant zero.
  bool starts_at_zero = false;
  activation gate;
  activation candidate;
  activation output;
  std::size_t steps = 0;
  std::size_t batch = 0;
  std::size_t size = 0;

  constexpr std::size_t gates() const {
    return cell == kind::plain ? 1 : cell == kind::lstm ? 4 : 3;
  }
  /// An LSTM's state is its output and then its cell.
  constexpr std::size_t state() const { return cell == kind::lstm ? 2 * size : size; }
};

/// So that a GPU's block can hold all the gates.
inline constexpr std::size_t max_recurrent_size = 2048;

enum class step_kind : std::uint32_t {
  /// out = `combine`(in[0], in[1], in[2]) over `loops`; also every copy and change of layout.
  map,
  /// A fully connected layer over `along`, whose `inner` is 1. The weights in[1] are
  /// [out_length][in_length], and the bias in[2] is [out_length].
  dense,
  /// The `product` of in[0] and in[1], once for each position of `loops`.
  matmul,
  /// Over `window`. The weights in[1] are [out_channels][in_channels / groups][taps], and the bias
  /// in[2] is [out_channels].
  conv,
  /// A `conv` with one input and one output channel to a group.
  depthwise,
  /// Over `window`, leaving out the padding.
  max_pool,
  /// Over `window`; the padding counts towards the divisor if `counts_padding`.
  average_pool,
  /// `lrn` along the middle axis of `along`, whose `inner` is 1.
  lrn,
  /// Along the middle axis of `along`.
  softmax,
  /// `combine` over the middle axis of `along`, whose `out_length` is 1, times `scale`.
  reduce,
  /// Along the middle axis of `along`: out[j] = in[0][index[j]], or `fill` where that is negative.
  /// in[1] holds the `out_length` indices, each the bits of an int32.
  select,
  /// Along the middle axis of `along`: out[j] is the sum of in[0][index[j][t]] over `terms` values
  /// of
  /// t. in[1] holds the indices as whole floats, which count from the end if negative.
  gather,
  /// Along the middle axis of `along`, whose `inner` is 1: the positions of the `out_length`
  /// largest,
  /// in falling order. Among equals the first comes first.
  top_k,
  /// From the gates in[0], [steps][batch][gates * size], and the first state in[2], [batch][state],
  /// to the state after each step. in[1] holds the weights, [gates * size][size], then their bias,
  /// and then the peepholes.
  recurrent,
};

/// No step is empty, and none writes where it reads.
struct step {
  step_kind kind = step_kind::map;
  /// Only `map`, `dense`, `conv`, `depthwise` and `gather` have one.
  activation then;
  combiner combine = combiner::copy;
  float fill = 0;
  float scale = 1;
  std::uint32_t terms = 1;
  bool counts_padding = false;
  /// Whether the next step alone reads this one's output, and both work row by row over `along`,
  /// with `inner` 1: `dense`, `softmax`, or a `map` whose other inputs are weights, indexed by
  /// column times their innermost stride. A backend may take a few rows through such a chain
  /// without storing what lies between. A chain's output does not overlap its input.
  bool chains = false;
  /// Whether the next step alone reads this one's output, and both have a `window` over the same
  /// images. A backend may take a few images through such steps at a time, and keep what lies
  /// between in the place of the first few. The steps' output does not overlap their input.
  bool chains_images = false;
  place in[3];
  place out;
  loop_nest loops;
  window_shape window;
  axis_shape along;
  product_shape product;
  lrn_terms lrn;
  recurrence recurrent;
};

/// What reports say about a step.
struct step_label {
  /// `layer/<name>`, with a terminating null.
  relative_span<char> timer;
  /// The operators fused into it, such as `Conv+Relu`.
  relative_span<char> holds;
  double flop = 0;
};

/// A graph input or output: dense, row-major floats in the arena. No step overwrites an input.
struct port {
  std::size_t offset = 0;
  /// 0 for an input that no step reads.
  std::size_t floats = 0;
};

struct plan {
  relative_span<step> steps;
  relative_span<step_label> labels;
  relative_span<port> inputs;
  relative_span<port> outputs;
  relative_span<float> weights;
  std::size_t arena_floats = 0;
};

}  // namespace flagrace::kernels::model
