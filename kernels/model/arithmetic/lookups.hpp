#pragma once

// Steps that read by position, and the one that finds positions.

#include <algorithm>
#include <cstring>
#include <numeric>
#include <vector>

#include "kernels/model/arithmetic/reductions.hpp"

namespace flagrace::kernels::model {

class select_task : public task {
 public:
  select_task(const step& each, const tensor_memory& memory)
      : step_(each),
        in_(memory.in(each, 0)),
        indices_(memory.in(each, 1)),
        out_(memory.out(each)) {}

  void run(float* /*scratch*/) override {
    const axis_shape along = step_.along;
    float* out = out_;
    for (std::size_t outer = 0; outer < along.outer; ++outer) {
      const float* in = in_ + outer * along.in_length * along.inner;
      for (std::size_t j = 0; j < along.out_length; ++j, out += along.inner) {
        std::int32_t index = 0;
        std::memcpy(&index, indices_ + j, sizeof index);
        if (index < 0) {
          std::fill_n(out, along.inner, step_.fill);
        } else if (along.inner == 1) {
          *out = in[index];
        } else {
          std::copy_n(in + static_cast<std::size_t>(index) * along.inner, along.inner, out);
        }
      }
    }
  }

 private:
  const step& step_;
  const float* in_;
  const float* indices_;
  float* out_;
};

class gather_task : public axis_task {
 public:
  gather_task(const step& each, const tensor_memory& memory)
      : axis_task(each, memory), indices_(memory.in(each, 1)), rows_(each.terms) {}

  void run(float* /*scratch*/) override {
    const axis_shape along = along_;
    float* out = out_;
    for (std::size_t outer = 0; outer < along.outer; ++outer) {
      const float* in = in_ + outer * along.in_length * along.inner;
      const float* index = indices_;
      for (std::size_t j = 0; j < along.out_length; ++j, out += along.inner) {
        for (const float*& row : rows_) {
          row = in +
                gathered_position(*index++, static_cast<unsigned>(along.in_length)) * along.inner;
        }
        if (along.inner == 1 && rows_.size() == 1 && !is_clamp(step_.then)) {
          *out = *rows_[0];
        } else {
          sum_rows(out, along.inner);
        }
      }
    }
    activate_unless_clamp(step_.then, out_, along.outer * along.out_length, along.inner,
                          along.inner);
  }

 private:
  FLAGRACE_INLINE void sum_rows(float* out, std::size_t columns) const {
    constexpr std::size_t vectors = 4;
    static_assert(vectors * width <= slack_floats);
    const activation then = step_.then;
    const float* const* const first = rows_.data();
    const float* const* const end = first + rows_.size();
    for (std::size_t column = 0; column < columns; column += vectors * width) {
      floats sums[vectors];
      FLAGRACE_UNROLL
      for (std::size_t v = 0; v < vectors; ++v) sums[v] = lanes::load(*first + column + v * width);
      for (const float* const* row = first + 1; row != end; ++row) {
        FLAGRACE_UNROLL
        for (std::size_t v = 0; v < vectors; ++v) sums[v] += lanes::load(*row + column + v * width);
      }
      clamp_in_registers(then, sums);
      FLAGRACE_UNROLL
      for (std::size_t v = 0; v < vectors; ++v) {
        const std::size_t at = column + v * width;
        if (at < columns) lanes::store(out + at, sums[v], lanes_for(columns - at));
      }
    }
  }

  const float* indices_;
  /// Those of the output row in hand.
  std::vector<const float*> rows_;
};

class top_k_task : public axis_task {
 public:
  top_k_task(const step& each, const tensor_memory& memory)
      : axis_task(each, memory), keys_(round_up(along_.in_length, width)), order_(keys_.size()) {}

  void run(float* /*scratch*/) override {
    const std::size_t length = along_.in_length;
    const std::size_t kept = along_.out_length;
    for (std::size_t line = 0; line < along_.outer; ++line) {
      for (std::size_t i = 0; i < length; i += width) {
        lanes::store(&keys_[i], order_key(lanes::load(in_ + line * length + i)));
      }
      // Counting has no branch to mispredict, but its work grows with the square of the length.
      if (length <= 4 * width * kept && length <= 32 * width) {
        order_by_counting(length);
      } else {
        order_by_heap(length, kept);
      }
      for (std::size_t rank = 0; rank < kept; ++rank)
        out_[line * kept + rank] = static_cast<float>(order_[rank]);
    }
  }

 private:
  /// An element's rank is how many come before it.
  void order_by_counting(std::size_t length) {
    using lanes::ints;
    const std::int32_t* keys = keys_.data();
    for (std::size_t first = 0; first < length; first += width) {
      const std::size_t end = std::min(first + width, length);
      const ints own = lanes::load(keys + first);
      const ints position = lanes::lane_numbers<ints>() + first;
      // The least key is above the least integer, so this cannot wrap around.
      const ints just_below = own - 1;
      ints rank = 0;
      const auto count = [&](std::size_t other, ints bar) {
        rank -= lanes::select(bar < keys[other], -1, 0);
      };
      for (std::size_t other = 0; other < first; ++other) count(other, just_below);
      for (std::size_t other = first; other < end; ++other)
        count(other, lanes::select(position > other, just_below, own));
      for (std::size_t other = end; other < length; ++other) count(other, own);
      std::int32_t ranks[width];
      lanes::store(ranks, rank);
      for (std::size_t i = first; i < end; ++i)
        order_[static_cast<std::size_t>(ranks[i - first])] = static_cast<std::uint32_t>(i);
    }
  }

  [[gnu::noinline]] void order_by_heap(std::size_t length, std::size_t kept) {
    std::uint32_t* order = order_.data();
    std::iota(order, order + length, 0);
    std::partial_sort(order, order + kept, order + length,
                      [keys = keys_.data()](std::uint32_t a, std::uint32_t b) {
                        return keys[a] > keys[b] || (keys[a] == keys[b] && a < b);
                      });
  }

  std::vector<std::int32_t> keys_;
  std::vector<std::uint32_t> order_;
};

}  // namespace flagrace::kernels::model
