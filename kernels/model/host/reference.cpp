#include "kernels/model/host/reference.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <stdexcept>

#include "support/error.hpp"

namespace flagrace::kernels::model {
namespace {

using reals = std::vector<double>;

/// Calls `visit(i, offset)` for each position i of `shape`, with its offset under `strides`.
template <class Visit>
void walk(const dims& shape, const dims& strides, Visit visit) {
  dims at(shape.size());
  const std::size_t count = count_of(shape);
  for (std::size_t i = 0, offset = 0; i < count; ++i) {
    visit(i, offset);
    for (std::size_t axis = shape.size(); axis-- > 0;) {
      offset += strides[axis];
      if (++at[axis] < shape[axis]) break;
      offset -= strides[axis] * shape[axis];
      at[axis] = 0;
    }
  }
}

/// A share of the largest candidate: some hundred roundings of a float.
constexpr double near_tie = 5e-5;

double combined(combiner how, double x, double y) {
#define FLAGRACE_CASE(name, op_type, gives_truth, definition, ...) \
  case combiner::name:                                             \
    return (definition);
  switch (how) {
    FLAGRACE_COMBINERS(FLAGRACE_CASE)
    default:
      return x;
  }
#undef FLAGRACE_CASE
}

double activated(const activation& applied, double x) {
  const double a = applied.a;
  const double b = applied.b;
#define FLAGRACE_CASE(name, op_type, attributes, definition, ...) \
  case activation::kind::name:                                    \
    return (definition);
  switch (applied.function) {
    FLAGRACE_FUNCTIONS(FLAGRACE_CASE)
    case activation::kind::none:
      break;
  }
#undef FLAGRACE_CASE
  return x;
}

/// Takes `state` through one step. `gates` holds the inputs' share of each.
void advance(const recurrence& terms, const reals& weights, const double* gates, reals& state) {
  const std::size_t size = terms.size;
  const double* bias = &weights[terms.gates() * size * size];
  const double* peephole = bias + terms.gates() * size;
  const auto share_of = [&](const reals& from, std::size_t gate, std::size_t i) {
    const std::size_t row = gate * size + i;
    return std::inner_product(from.data(), from.data() + size, &weights[row * size], bias[row]);
  };
  const reals before = state;
  const auto sum = [&](std::size_t gate, std::size_t i) {
    return gates[gate * size + i] + share_of(before, gate, i);
  };
  reals reset(size);
  for (std::size_t i = 0; terms.cell == recurrence::kind::gru && i < size; ++i) {
    reset[i] = activated(terms.gate, sum(1, i)) * before[i];
  }
  for (std::size_t i = 0; i < size; ++i) {
    if (terms.cell == recurrence::kind::plain) {
      state[i] = activated(terms.candidate, sum(0, i));
    } else if (terms.cell == recurrence::kind::lstm) {
      double& cell = state[size + i];
      const double input = activated(terms.gate, sum(0, i) + peephole[i] * cell);
      const double forget = activated(terms.gate, sum(2, i) + peephole[2 * size + i] * cell);
      cell = forget * cell + input * activated(terms.candidate, sum(3, i));
      state[i] = activated(terms.gate, sum(1, i) + peephole[size + i] * cell) *
                 activated(terms.output, cell);
    } else {
      const double kept = terms.cell == recurrence::kind::gru
                              ? share_of(reset, 2, i)
                              : activated(terms.gate, sum(1, i)) * share_of(before, 2, i);
      const double update = activated(terms.gate, sum(0, i));
      state[i] = (1 - update) * activated(terms.candidate, gates[2 * size + i] + kept) +
                 update * before[i];
    }
  }
}

/// One operation and the values of its inputs.
class evaluator {
 public:
  evaluator(const operation& each, const network& net, std::vector<const reals*> inputs,
            near_ties& ties)
      : op_(each),
        ties_(ties),
        net_(net),
        inputs_(std::move(inputs)),
        x_(*inputs_[0]),
        in_(net.shape(each.inputs[0])),
        out_(net.shape(each.output)),
        y_(count_of(out_)) {}

  reals result() && {
    if (!y_.empty()) compute();
    return std::move(y_);
  }

 private:
  void compute() {
    switch (op_.kind) {
      case operation_kind::combination:
        return combination();
      case operation_kind::expand:
        return spread(0, [](double& y, double x) { y = x; });
      case operation_kind::unary:
        return spread(0, [&](double& y, double x) { y = activated(op_.function, x); });
      case operation_kind::reshape:
        y_ = x_;
        return;
      case operation_kind::product:
        return product();
      case operation_kind::conv:
        return conv();
      case operation_kind::max_pool:
      case operation_kind::average_pool:
        return pool();
      case operation_kind::batch_norm:
        return batch_norm();
      case operation_kind::lrn:
        return lrn();
      case operation_kind::softmax:
        return softmax();
      case operation_kind::reduce:
        return reduce();
      case operation_kind::concat:
        return concat();
      case operation_kind::transpose:
        return transpose();
      case operation_kind::select:
        return select();
      case operation_kind::gather:
        return gather();
      case operation_kind::top_k:
        return top_k();
      case operation_kind::recurrent:
        return recurrent();
    }
  }

  /// Updates each output element with the matching one of an input, which is broadcast.
  template <class Update>
  void spread(std::size_t input, Update update) {
    const reals& x = *inputs_[input];
    walk(out_, broadcast_strides(net_.shape(op_.inputs[input]), out_),
         [&](std::size_t i, std::size_t offset) { update(y_[i], x[offset]); });
  }

  void combination() {
    spread(0, [](double& y, double x) { y = x; });
    if (op_.combine == combiner::where) {
      const reals is_set = y_;
      for (const std::size_t side : {1U, 2U}) {
        spread(side, [&](double& y, double x) {
          if ((is_set[static_cast<std::size_t>(&y - y_.data())] != 0) == (side == 1)) y = x;
        });
      }
    } else if (op_.combine == combiner::multiply_add) {
      spread(1, [](double& y, double x) { y *= x; });
      spread(2, [](double& y, double x) { y += x; });
    } else {
      spread(1, [&](double& y, double x) { y = combined(op_.combine, y, x); });
    }
  }

  /// Where each matrix of the result finds its factor in a stack of them.
  dims matrix_starts(const dims& shape) const {
    const dims stack(out_.begin(), out_.end() - 2);
    dims starts;
    walk(stack, broadcast_strides({shape.begin(), shape.end() - 2}, stack),
         [&](std::size_t, std::size_t matrix) {
           starts.push_back(matrix * shape[shape.size() - 2] * shape.back());
         });
    return starts;
  }

  void product() {
    const std::size_t rows = out_[out_.size() - 2];
    const std::size_t columns = out_.back();
    const std::size_t depth = op_.transposes_a ? in_[0] : in_.back();
    const dims left_starts = matrix_starts(in_);
    const dims right_starts = matrix_starts(net_.shape(op_.inputs[1]));
    for (std::size_t row = 0; row < left_starts.size() * rows; ++row) {
      const double* a = &x_[left_starts[row / rows]];
      const double* b = &(*inputs_[1])[right_starts[row / rows]];
      const std::size_t i = row % rows;
      for (std::size_t k = 0; k < depth; ++k) {
        const double factor = op_.alpha * (op_.transposes_a ? a[k * rows + i] : a[i * depth + k]);
        for (std::size_t j = 0; j < columns; ++j) {
          y_[row * columns + j] +=
              factor * (op_.transposes_b ? b[j * depth + k] : b[k * columns + j]);
        }
      }
    }
    if (inputs_.size() > 2) spread(2, [&](double& y, double c) { y += op_.beta * c; });
  }

  /// A tap of the window that falls on the input: its number, and the input pixel.
  struct tap_hit {
    std::size_t tap;
    std::size_t pixel;
  };

  /// Lists the taps of an output pixel that fall on the input, and counts those that fall on the
  /// input or its padding.
  std::size_t find_taps(std::size_t pixel, std::vector<tap_hit>& hits) const {
    const window_axis* axis = op_.window;
    const std::size_t at[3] = {pixel / axis[2].out / axis[1].out, pixel / axis[2].out % axis[1].out,
                               pixel % axis[2].out};
    hits.clear();
    std::size_t on_padded = 0;
    for (std::size_t tap = 0; tap < axis[0].taps * axis[1].taps * axis[2].taps; ++tap) {
      const std::size_t part[3] = {tap / axis[2].taps / axis[1].taps,
                                   tap / axis[2].taps % axis[1].taps, tap % axis[2].taps};
      bool is_on_input = true;
      bool is_on_padded = true;
      std::size_t source = 0;
      for (std::size_t d = 0; d < 3; ++d) {
        const std::size_t position = at[d] * axis[d].stride + part[d] * axis[d].dilation;
        const std::size_t end = axis[d].pad_before + axis[d].in;
        is_on_input = is_on_input && position >= axis[d].pad_before && position < end;
        is_on_padded = is_on_padded && position < end + axis[d].pad_after;
        source = source * axis[d].in + position - axis[d].pad_before;
      }
      if (is_on_input) hits.push_back({tap, source});
      on_padded += is_on_padded ? 1 : 0;
    }
    return on_padded;
  }

  void conv() {
    const reals& weights = *inputs_[1];
    const std::size_t in_pixels = product_of(in_, 2, in_.size());
    const std::size_t pixels = product_of(out_, 2, out_.size());
    const std::size_t channels = in_[1] / op_.groups;
    const std::size_t filters = out_[1] / op_.groups;
    const std::size_t taps = weights.size() / out_[1] / channels;
    std::vector<tap_hit> hits;
    reals patch(channels * taps);
    for (std::size_t pixel = 0; pixel < out_[0] * pixels; ++pixel) {
      find_taps(pixel % pixels, hits);
      std::fill(patch.begin(), patch.end(), 0);
      const std::size_t image = pixel / pixels;
      for (std::size_t group = 0; group < op_.groups; ++group) {
        for (std::size_t c = 0; c < channels; ++c) {
          const double* plane = &x_[(image * in_[1] + group * channels + c) * in_pixels];
          for (const tap_hit& hit : hits) patch[c * taps + hit.tap] = plane[hit.pixel];
        }
        for (std::size_t f = group * filters; f < (group + 1) * filters; ++f) {
          double sum = inputs_.size() > 2 ? (*inputs_[2])[f] : 0;
          for (std::size_t k = 0; k < patch.size(); ++k)
            sum += patch[k] * weights[f * patch.size() + k];
          y_[(image * out_[1] + f) * pixels + pixel % pixels] = sum;
        }
      }
    }
  }

  void pool() {
    const std::size_t in_pixels = product_of(in_, 2, in_.size());
    const std::size_t pixels = product_of(out_, 2, out_.size());
    std::vector<tap_hit> hits;
    for (std::size_t pixel = 0; pixel < pixels; ++pixel) {
      const std::size_t on_padded = find_taps(pixel, hits);
      const std::size_t divisor =
          std::max<std::size_t>(op_.counts_padding ? on_padded : hits.size(), 1);
      for (std::size_t plane = 0; plane < out_[0] * out_[1]; ++plane) {
        double sum = 0;
        double most = std::numeric_limits<float>::lowest();
        for (const tap_hit& hit : hits) {
          const double x = x_[plane * in_pixels + hit.pixel];
          sum += x;
          if (x > most || std::isnan(x)) most = x;
        }
        y_[plane * pixels + pixel] =
            op_.kind == operation_kind::max_pool ? most : sum / static_cast<double>(divisor);
      }
    }
  }

  void batch_norm() {
    y_ = x_;
    spread(3, [](double& y, double mean) { y -= mean; });
    spread(4, [&](double& y, double variance) { y /= std::sqrt(variance + op_.alpha); });
    spread(1, [](double& y, double scale) { y *= scale; });
    spread(2, [](double& y, double bias) { y += bias; });
  }

  void lrn() {
    const std::size_t pixels = product_of(in_, 2, in_.size());
    for (std::size_t i = 0; i < y_.size(); ++i) {
      const std::size_t c = i / pixels % in_[1];
      double sum = 0;
      for (std::size_t k = c - std::min<std::size_t>(c, op_.lrn.before);
           k <= c + op_.lrn.after && k < in_[1]; ++k) {
        const double x = x_[i - c * pixels + k * pixels];
        sum += x * x;
      }
      y_[i] = x_[i] / std::pow(op_.lrn.bias + op_.lrn.scale * sum, double{op_.lrn.beta});
    }
  }

  void softmax() {
    const std::size_t length = product_of(in_, op_.axes.front(), op_.axes.back() + 1);
    const std::size_t inner = product_of(in_, op_.axes.back() + 1, in_.size());
    for (std::size_t line = 0; line < y_.size() / length; ++line) {
      const std::size_t first = line / inner * length * inner + line % inner;
      const std::size_t end = first + length * inner;
      double most = x_[first];
      double sum = 0;
      for (std::size_t i = first; i < end; i += inner) most = std::max(most, x_[i]);
      for (std::size_t i = first; i < end; i += inner) sum += y_[i] = std::exp(x_[i] - most);
      for (std::size_t i = first; i < end; i += inner) y_[i] /= sum;
    }
  }

  void reduce() {
    std::vector<bool> has_begun(y_.size());
    walk(in_, broadcast_strides(out_, in_), [&](std::size_t i, std::size_t offset) {
      y_[offset] = has_begun[offset] ? combined(op_.combine, y_[offset], x_[i]) : x_[i];
      has_begun[offset] = true;
    });
    const std::size_t terms = op_.averages ? x_.size() / y_.size() : 1;
    for (double& y : y_) y /= static_cast<double>(terms);
  }

  void concat() {
    const std::size_t outer = product_of(out_, 0, op_.axes[0]);
    double* next = y_.data();
    for (std::size_t i = 0; i < outer; ++i) {
      for (const reals* part : inputs_) {
        const std::size_t size = part->size() / outer;
        next = std::copy_n(part->data() + i * size, size, next);
      }
    }
  }

  void transpose() {
    const dims source = dense_strides(in_);
    dims strides;
    for (const std::size_t axis : op_.axes) strides.push_back(source[axis]);
    walk(out_, strides, [&](std::size_t i, std::size_t offset) { y_[i] = x_[offset]; });
  }

  void select() {
    const std::size_t axis = op_.axes[0];
    const std::size_t inner = product_of(in_, axis + 1, in_.size());
    for (std::size_t i = 0; i < y_.size(); ++i) {
      const std::int32_t index = op_.indices[i / inner % out_[axis]];
      const std::size_t first = i / inner / out_[axis] * in_[axis] * inner + i % inner;
      y_[i] = index < 0 ? op_.alpha : x_[first + static_cast<std::size_t>(index) * inner];
    }
  }

  void gather() {
    const std::size_t axis = op_.axes[0];
    const std::size_t inner = product_of(in_, axis + 1, in_.size());
    for (std::size_t i = 0; i < y_.size(); ++i) {
      const std::size_t first = i / inner / out_[axis] * in_[axis] * inner + i % inner;
      for (std::size_t term = 0; term < op_.terms; ++term) {
        const double index = (*inputs_[1])[i / inner % out_[axis] * op_.terms + term];
        y_[i] += x_[first + position_of(index, in_[axis]) * inner];
      }
    }
  }

  void top_k() {
    const std::size_t kept = out_.back();
    dims order(in_.back());
    for (std::size_t line = 0; line < y_.size() / kept; ++line) {
      const double* x = &x_[line * order.size()];
      std::iota(order.begin(), order.end(), 0);
      std::ranges::stable_sort(order, [&](std::size_t a, std::size_t b) {
        return x[a] > x[b] || (std::isnan(x[a]) && !std::isnan(x[b]));
      });
      const std::size_t last = std::min(kept, order.size() - 1);
      const double reach = near_tie * std::max(std::abs(x[order[0]]), std::abs(x[order[last]]));
      const bool is_rounded = net_.values[op_.inputs[0]].type == element_type::float32;
      for (std::size_t rank = 0; is_rounded && std::isfinite(reach) && rank < last; ++rank) {
        const double gap = x[order[rank]] - x[order[rank + 1]];
        if (!(gap > 0 && gap <= reach)) continue;
        ++ties_.count;
        if (ties_.swaps && ties_.swaps()) std::swap(order[rank], order[rank + 1]);
      }
      std::copy_n(order.begin(), kept, &y_[line * kept]);
    }
  }

  void recurrent() {
    const recurrence& terms = op_.recurrent;
    for (std::size_t row = 0; row < terms.batch; ++row) {
      const double* first = &(*inputs_[2])[row * terms.state()];
      reals state(first, first + terms.state());
      for (std::size_t i = 0; i < terms.steps; ++i) {
        const std::size_t at = (terms.is_reversed ? terms.steps - 1 - i : i) * terms.batch + row;
        advance(terms, *inputs_[1], &x_[at * terms.gates() * terms.size], state);
        std::ranges::copy(state, &y_[at * terms.state()]);
      }
    }
  }

  const operation& op_;
  near_ties& ties_;
  const network& net_;
  std::vector<const reals*> inputs_;
  const reals& x_;
  const dims& in_;
  const dims& out_;
  reals y_;
};

/// The largest magnitude that a float can hold.
double peak_of(const reals& values) {
  double peak = 0;
  for (const double each : values) {
    if (std::abs(each) <= std::numeric_limits<float>::max()) peak = std::max(peak, std::abs(each));
  }
  return peak;
}

/// The size of the terms whose rounding errors reach the result of `each` undiminished.
double term_size(const operation& each, const std::vector<const reals*>& inputs, double inherited) {
  switch (each.kind) {
    case operation_kind::product:
    case operation_kind::conv:
      return std::abs(each.alpha) * peak_of(*inputs[0]) * peak_of(*inputs[1]);
    case operation_kind::reduce:
      return each.combine == combiner::add ? peak_of(*inputs[0]) : 0;
    case operation_kind::combination:
      return each.combine == combiner::add || each.combine == combiner::subtract ? inherited : 0;
    case operation_kind::unary:
      if (each.function.function == activation::kind::sigmoid) return 1;
      return each.function.function == activation::kind::relu ? inherited : 0;
    case operation_kind::reshape:
      return inherited;
    default:
      return 0;
  }
}

reals known_reals(const value& each) {
  if (!each.known) throw std::logic_error("a value is read before it is computed");
  return each.known->reals();
}

}  // namespace

std::vector<reference_output> evaluate_reference(const network& net, near_ties& ties, bool rounds) {
  dims readers(net.values.size());
  for (const value_id id : net.outputs) ++readers[id];
  for (const operation& each : net.operations) {
    for (const value_id id : each.inputs) ++readers[id];
  }
  std::vector<reals> values(net.values.size());
  reals terms(net.values.size());
  const auto read = [&](value_id id) -> const reals& {
    if (values[id].empty() && net.values[id].known) values[id] = known_reals(net.values[id]);
    return values[id];
  };
  for (const operation& each : net.operations) {
    std::vector<const reals*> inputs;
    for (const value_id id : each.inputs) inputs.push_back(&read(id));
    values[each.output] = evaluator(each, net, inputs, ties).result();
    for (double& x : values[each.output]) {
      if (rounds && std::abs(x) <= std::numeric_limits<float>::max()) x = static_cast<float>(x);
    }
    if (is_integer(net.values[each.output].type) && peak_of(values[each.output]) > max_integer) {
      throw input_error(
          fmt::format("node \"{}\" gives an integer past the limit of {}", each.name, max_integer));
    }
    terms[each.output] = term_size(each, inputs, terms[each.inputs[0]]);
    for (const value_id id : each.inputs) {
      if (--readers[id] == 0) values[id] = reals();
    }
  }
  std::vector<reference_output> outputs;
  for (const value_id id : net.outputs) {
    const double peak = peak_of(read(id));
    const bool is_exact = net.values[id].type != element_type::float32;
    outputs.push_back({read(id), peak, is_exact ? 1 : std::max(peak, 0.01 * terms[id])});
  }
  return outputs;
}

tensor fold(const operation& each, const network& net) {
  std::vector<reals> values;
  std::vector<const reals*> inputs;
  values.reserve(each.inputs.size());
  for (const value_id id : each.inputs)
    inputs.push_back(&values.emplace_back(known_reals(net.values[id])));
  const value& output = net.values[each.output];
  near_ties ties;
  return tensor::of_reals(output.type, output.shape, evaluator(each, net, inputs, ties).result());
}

std::size_t position_of(double index, std::size_t extent) {
  const double position = index < 0 ? index + static_cast<double>(extent) : index;
  if (position >= 0 && position < static_cast<double>(extent))
    return static_cast<std::size_t>(position);
  throw input_error(fmt::format("the index {} is outside an axis of {}", index, extent));
}

dims broadcast_strides(const dims& from, const dims& to) {
  dims strides = dense_strides(from);
  for (std::size_t axis = 0; axis < from.size(); ++axis) {
    if (from[axis] == 1) strides[axis] = 0;
  }
  strides.insert(strides.begin(), to.size() - from.size(), 0);
  return strides;
}

}  // namespace flagrace::kernels::model
