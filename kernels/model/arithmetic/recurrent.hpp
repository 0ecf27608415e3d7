#pragma once

// The recurrence of an RNN, GRU or LSTM. A step is one product with the state, or two for a GRU
// that resets first, and then a few passes over its gates, which never leave the L1 cache.

#include <algorithm>
#include <optional>

#include "kernels/model/arithmetic/products.hpp"

namespace flagrace::kernels::model {

class recurrent_task : public task {
 public:
  [[gnu::cold]] recurrent_task(const step& each, const tensor_memory& memory)
      : terms_(each.recurrent),
        size_(terms_.size),
        padded_(round_up(size_, width)),
        gates_(memory.in(each, 0)),
        peepholes_(memory.in(each, 1) + terms_.gates() * size_ * (size_ + 1)),
        first_state_(memory.in(each, 2)),
        out_(memory.out(each)),
        // A row holds each gate, and then a copy of the state.
        pitch_((terms_.gates() + 2) * padded_),
        rows_(terms_.batch * pitch_),
        row_offsets_(evenly_spaced(terms_.batch, pitch_)),
        depth_offsets_(evenly_spaced(size_, 1)),
        early_(packed(memory.in(each, 1), 0, resets_first() ? 2 : terms_.gates())) {
    if (resets_first()) late_.emplace(packed(memory.in(each, 1), 2, 1));
  }

  void run(float* scratch) override {
    const std::size_t state = terms_.state();
    for_each_row([&](float* row, std::size_t number) {
      for (std::size_t half = 0; half * size_ < state; ++half) {
        std::copy_n(first_state_ + number * state + half * size_, size_,
                    state_in(row) + half * padded_);
      }
    });
    for (std::size_t i = 0; i < terms_.steps; ++i) {
      const std::size_t first = (terms_.is_reversed ? terms_.steps - 1 - i : i) * terms_.batch;
      // Only a GRU that resets afterwards has a bias left in its product.
      if (i == 0 && terms_.starts_at_zero && terms_.cell != recurrence::kind::gru_reset_after) {
        for_each_row([&](float* row, std::size_t) { std::fill(row, state_in(row), 0.0F); });
      } else {
        early_.multiply(state_in(rows_.data()), row_offsets_, 0, depth_offsets_, rows_.data(),
                        pitch_, scratch);
      }
      advance(gates_ + first * terms_.gates() * size_, scratch);
      for_each_row([&](float* row, std::size_t number) {
        const float* from = state_in(row);
        combine_rows<combiner::copy, 0>({state / size_,
                                         size_,
                                         {{from, padded_, 1}},
                                         out_ + (first + number) * state,
                                         size_,
                                         1});
      });
    }
  }
  std::size_t scratch_floats() const override { return packed_matrix::scratch_floats; }

 private:
  bool resets_first() const { return terms_.cell == recurrence::kind::gru; }
  float* state_in(float* row) const { return row + terms_.gates() * padded_; }

  /// The weights of some gates, each filled up with zeros to whole vectors.
  [[gnu::cold]] packed_matrix packed(const float* weights, std::size_t first_gate,
                                     std::size_t gates) const {
    const float_buffer spread(gates * padded_ * (size_ + 1));
    float* bias = spread.data() + gates * padded_ * size_;
    for (std::size_t gate = 0; gate < gates; ++gate) {
      const std::size_t row = (first_gate + gate) * size_;
      std::copy_n(weights + row * size_, size_ * size_, spread.data() + gate * padded_ * size_);
      std::copy_n(weights + terms_.gates() * size_ * size_ + row, size_, bias + gate * padded_);
    }
    packed_matrix matrix(terms_.batch, size_, gates * padded_, {});
    matrix.pack(spread.data(), depth_offsets_, size_, bias);
    return matrix;
  }

  template <class Visit>
  FLAGRACE_INLINE void for_each_row(Visit visit) const {
    for (std::size_t number = 0; number < terms_.batch; ++number)
      visit(rows_.data() + number * pitch_, number);
  }

  /// to = formula(from...), a vector at a time. The lanes that fill a gate up hold other gates'
  /// numbers, and reach nothing else.
  template <class Formula, class... From>
  FLAGRACE_INLINE void set(float* to, Formula formula, From... from) const {
    const std::size_t end = padded_;
    for (std::size_t i = 0; i < end; i += width)
      lanes::store(to + i, formula(lanes::load(from + i)...));
  }

  /// From the state's share of the gates to the next state. `inputs` has the inputs' share.
  void advance(const float* inputs, float* scratch) const {
    const auto sum = [](floats a, floats b) { return a + b; };
    const auto product = [](floats a, floats b) { return a * b; };
    const auto product_plus = [](floats a, floats b, floats c) { return lanes::fma(a, b, c); };
    const std::size_t n = padded_;
    const auto input_of = [&](std::size_t number, std::size_t gate) {
      return inputs + (number * terms_.gates() + gate) * size_;
    };
    for_each_row([&](float* row, std::size_t number) {
      const std::size_t early = terms_.gates() == 3 ? 2 : terms_.gates();
      for (std::size_t gate = 0; gate < early; ++gate)
        set(row + gate * n, sum, row + gate * n, input_of(number, gate));
      float* state = state_in(row);
      if (terms_.cell == recurrence::kind::plain) return activate(terms_.candidate, row, state, n);
      if (terms_.cell != recurrence::kind::lstm) {
        activate(terms_.gate, row, row, 2 * n);
        if (resets_first()) set(row + n, product, row + n, state);
        return;
      }
      float* cell = state + n;
      float* output = row + n;
      if (terms_.has_peepholes) {
        for (const std::size_t gate : {0U, 2U}) {
          set(row + gate * n, product_plus, peepholes_ + gate * size_, cell, row + gate * n);
          activate(terms_.gate, row + gate * n, row + gate * n, n);
        }
      } else {
        activate(terms_.gate, row, row, 3 * n);
      }
      activate(terms_.candidate, row + 3 * n, row + 3 * n, n);
      set(
          cell, [](auto... x) { return next_cell(x...); }, cell, row, row + 2 * n, row + 3 * n);
      if (terms_.has_peepholes) {
        set(output, product_plus, peepholes_ + size_, cell, output);
        activate(terms_.gate, output, output, n);
      }
      activate(terms_.output, cell, state, n);
      set(state, product, state, output);
    });
    if (terms_.gates() != 3) return;

    if (late_)
      late_->multiply(rows_.data() + n, row_offsets_, 0, depth_offsets_, rows_.data() + 2 * n,
                      pitch_, scratch);
    for_each_row([&](float* row, std::size_t number) {
      float* candidate = row + 2 * n;
      if (late_) {
        set(candidate, sum, candidate, input_of(number, 2));
      } else {
        set(candidate, product_plus, candidate, row + n, input_of(number, 2));
      }
      activate(terms_.candidate, candidate, candidate, n);
      set(
          state_in(row), [](auto... x) { return next_state(x...); }, state_in(row), row, candidate);
    });
  }

  recurrence terms_;
  std::size_t size_;
  std::size_t padded_;
  const float* gates_;
  const float* peepholes_;
  const float* first_state_;
  float* out_;
  std::size_t pitch_;
  float_buffer rows_;
  offset_table row_offsets_;
  offset_table depth_offsets_;
  packed_matrix early_;
  std::optional<packed_matrix> late_;
};

}  // namespace flagrace::kernels::model
