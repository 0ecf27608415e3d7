#pragma once

// The build that gives a kernel's precise result: `floats` and `doubles` hold a long double.

#include "../common/one_lane.hpp"

namespace flagrace::lanes::detail {

/// A store rounds, but its other digits are kept aside for the next load from that place. So a sum
/// keeps them in a histogram's bin too, and a stencil from one pass to the next.
template <class T>
struct wide_operations : one_lane_operations<T, long double> {
  static long double load(const T* from) {
    const stored& last = kept_for(from);
    return last.place == from && static_cast<T>(last.value) == *from ? last.value : *from;
  }
  static void store(T* to, long double x) {
    *to = static_cast<T>(x);
    kept_for(to) = {to, x};
  }

  static long double gather(const T* base, const std::int32_t* index) {
    return load(base + *index);
  }
  static void scatter(T* base, const std::int32_t* index, long double x) {
    store(base + *index, x);
  }

 private:
  struct stored {
    const T* place;
    long double value;
  };

  /// Places that lie a multiple of four million numbers apart share an entry.
  static stored& kept_for(const T* place) {
    constexpr std::size_t entries = std::size_t{1} << 22;
    static stored all[entries];
    return all[reinterpret_cast<std::uintptr_t>(place) / sizeof(T) % entries];
  }
};

}  // namespace flagrace::lanes::detail
