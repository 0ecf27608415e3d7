// A user's table kernels over each lane type, for a card to show what it makes of them.

#include <flagrace/kernel.hpp>

using namespace flagrace::lanes;

template <class Real>
FLAGRACE_INLINE void apply_maths(const Real* in, Real* out) {
  const Real x = in[0], y = in[1];
  const auto turned = sincos(x);
  out[0] = fma(turned.sin, turned.cos, y);
  out[1] = exp(x) + log(y);
  out[2] = pow(y, x) * rsqrt(y);
  out[3] = atan2(x, y) + tanh(x);
  out[4] = select(x < y, hypot(x, y), sqrt(y) + copysign(y, x) * 3);
}

struct maths_input {
  static constexpr int inputs = 2, outputs = 5;

  static void input(flagrace::input_rows& rows) {
    // Not a whole number of blocks.
    for (int i = 0; i < 1001; ++i) rows.add({rows.uniform(-3, 3), rows.uniform(0.5, 4)});
  }
};

struct in_floats : maths_input {
  static FLAGRACE_INLINE void compute(const floats* in, floats* out) { apply_maths(in, out); }
};
FLAGRACE_KERNEL(in_floats);

struct in_doubles : maths_input {
  static FLAGRACE_INLINE void compute(const doubles* in, doubles* out) { apply_maths(in, out); }
};
FLAGRACE_KERNEL(in_doubles);

struct in_ints {
  static constexpr int inputs = 2, outputs = 4;

  static void input(flagrace::input_rows& rows) {
    for (int i = 0; i < 1001; ++i) rows.add({7919.0 * i - 4e6, i % 13 + 1.0});
  }

  static FLAGRACE_INLINE void compute(const ints* in, ints* out) {
    out[0] = in[0] * 65599 + in[1];
    out[1] = in[0] / in[1];
    out[2] = (in[0] ^ (in[0] >> 3)) & 0xFFFF;
    out[3] = select(in[0] < 0, abs(in[0]), ints(doubles(in[0]) * 0.25));
  }
};
FLAGRACE_KERNEL(in_ints);
