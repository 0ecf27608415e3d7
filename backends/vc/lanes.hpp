#pragma once

// Vc 1.4: 4 lanes with SSE and 8 with AVX or anything later. Link libVc.a. Its sincos, asin and
// atan2 come prebuilt from there, so the flags under test do not reach them.

#include <Vc/vector.h>

#include "../common/operations.hpp"

namespace flagrace::lanes::backend {

/// Vc's own vector zeroes itself when it is declared. An array of them becomes a call to memset,
/// after which the compiler keeps it in memory. So values are held as the bare register.
template <class T>
struct vector_of {
  using mask = Vc::Mask<T>;
  typename Vc::Vector<T>::VectorType raw;

  vector_of() = default;
  FLAGRACE_INLINE vector_of(Vc::Vector<T> value) : raw(value.data()) {}
  FLAGRACE_INLINE explicit vector_of(T value) : vector_of(Vc::Vector<T>(value)) {}
  FLAGRACE_INLINE Vc::Vector<T> vc() const { return raw; }

  friend FLAGRACE_INLINE vector_of operator+(vector_of a, vector_of b) { return a.vc() + b.vc(); }
  friend FLAGRACE_INLINE vector_of operator-(vector_of a, vector_of b) { return a.vc() - b.vc(); }
  friend FLAGRACE_INLINE vector_of operator*(vector_of a, vector_of b) { return a.vc() * b.vc(); }
  friend FLAGRACE_INLINE vector_of operator/(vector_of a, vector_of b) { return a.vc() / b.vc(); }
  friend FLAGRACE_INLINE vector_of operator&(vector_of a, vector_of b) { return a.vc() & b.vc(); }
  friend FLAGRACE_INLINE vector_of operator|(vector_of a, vector_of b) { return a.vc() | b.vc(); }
  friend FLAGRACE_INLINE vector_of operator^(vector_of a, vector_of b) { return a.vc() ^ b.vc(); }
  friend FLAGRACE_INLINE vector_of operator<<(vector_of a, int count) { return a.vc() << count; }
  friend FLAGRACE_INLINE vector_of operator>>(vector_of a, int count) { return a.vc() >> count; }
  /// Vc negates with a constant from libVc.a, which the compiler cannot fold into an fma.
  friend FLAGRACE_INLINE vector_of operator-(vector_of a) {
    if constexpr (std::is_integral_v<T>) {
      return -a.vc();
    } else {
      return Vc::Vector<T>(-a.raw);
    }
  }
  friend FLAGRACE_INLINE mask operator<(vector_of a, vector_of b) { return a.vc() < b.vc(); }
  friend FLAGRACE_INLINE mask operator<=(vector_of a, vector_of b) { return a.vc() <= b.vc(); }
  friend FLAGRACE_INLINE mask operator==(vector_of a, vector_of b) { return a.vc() == b.vc(); }
};

template <class T>
struct operations : detail::common_operations<T, vector_of<T>, Vc::Mask<T>, Vc::Vector<T>::Size> {
  using V = vector_of<T>;
  using M = Vc::Mask<T>;

  static FLAGRACE_INLINE V load(const T* from) { return Vc::Vector<T>(from, Vc::Unaligned); }
  static FLAGRACE_INLINE void store(T* to, V x) { x.vc().store(to, Vc::Unaligned); }
  static FLAGRACE_INLINE std::uint32_t bits(M m) { return static_cast<std::uint32_t>(m.toInt()); }
  static FLAGRACE_INLINE V select(M m, V a, V b) {
    Vc::Vector<T> result = b.vc();
    result(m) = a.vc();
    return result;
  }

  static FLAGRACE_INLINE V fma(V a, V b, V c) { return Vc::fma(a.vc(), b.vc(), c.vc()); }
  static FLAGRACE_INLINE V min(V a, V b) { return Vc::min(a.vc(), b.vc()); }
  static FLAGRACE_INLINE V max(V a, V b) { return Vc::max(a.vc(), b.vc()); }
  static FLAGRACE_INLINE V abs(V x) { return Vc::abs(x.vc()); }
  static FLAGRACE_INLINE V copysign(V x, V sign) { return Vc::copysign(x.vc(), sign.vc()); }
  static FLAGRACE_INLINE V floor(V x) {
#ifndef __SSE4_1__
    // Vc's own is off by one for some doubles above 2^52.
    if constexpr (sizeof(T) == 8) return operations::common_operations::floor(x);
#endif
    return Vc::floor(x.vc());
  }
  static FLAGRACE_INLINE V sqrt(V x) { return Vc::sqrt(x.vc()); }
  static FLAGRACE_INLINE V rsqrt(V x) {
    if constexpr (sizeof(T) == 4) return operations::refined_rsqrt(x, Vc::rsqrt(x.vc()));
    return Vc::rsqrt(x.vc());
  }

  static FLAGRACE_INLINE V exp(V x) { return Vc::exp(x.vc()); }
  static FLAGRACE_INLINE V log(V x) { return Vc::log(x.vc()); }
  static FLAGRACE_INLINE V asin(V x) { return Vc::asin(x.vc()); }
  static FLAGRACE_INLINE V atan2(V y, V x) { return Vc::atan2(y.vc(), x.vc()); }
  static FLAGRACE_INLINE void sincos(V x, V& sin, V& cos) {
    Vc::Vector<T> s;
    Vc::Vector<T> c;
    Vc::sincos(x.vc(), &s, &c);
    sin = s;
    cos = c;
  }

#pragma GCC diagnostic push
#ifndef __clang__
// GCC 12 warns about its own header.
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
  static FLAGRACE_INLINE V gather(const T* base, const std::int32_t* index) {
    return Vc::Vector<T>(base, indices(index, Vc::Unaligned));
  }
#pragma GCC diagnostic pop
  static FLAGRACE_INLINE void scatter(T* base, const std::int32_t* index, V x) {
    x.vc().scatter(base, indices(index, Vc::Unaligned));
  }
  static FLAGRACE_INLINE T reduce_sum(V x) { return x.vc().sum(); }
  static FLAGRACE_INLINE T reduce_max(V x) { return x.vc().max(); }
  static FLAGRACE_INLINE T reduce_min(V x) { return x.vc().min(); }

 private:
  using indices = typename Vc::Vector<T>::IndexType;
};

}  // namespace flagrace::lanes::backend
