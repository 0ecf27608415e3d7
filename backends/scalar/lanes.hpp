#pragma once

// One lane. With FLAGRACE_WIDE, `floats` and `doubles` hold a long double, and are rounded only
// when they are stored: that build gives a kernel's higher-precision result.

#include "../common/one_lane.hpp"

namespace flagrace::lanes::backend {

#ifdef FLAGRACE_WIDE
template <class T>
struct operations
    : detail::one_lane_operations<T, std::conditional_t<std::is_integral_v<T>, T, long double>> {};
#else
template <class T>
struct operations : detail::one_lane_operations<T> {};
#endif

}  // namespace flagrace::lanes::backend
