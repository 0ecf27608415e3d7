#pragma once

// One lane of plain C++.

#include "../common/one_lane.hpp"

#ifdef FLAGRACE_WIDE
#include "wide.hpp"
#endif

namespace flagrace::lanes::backend {

#ifdef FLAGRACE_WIDE
template <class T>
struct operations : std::conditional_t<std::is_integral_v<T>, detail::one_lane_operations<T>,
                                       detail::wide_operations<T>> {};
#else
template <class T>
struct operations : detail::one_lane_operations<T> {};
#endif

}  // namespace flagrace::lanes::backend
