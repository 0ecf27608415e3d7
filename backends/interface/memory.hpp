#pragma once

// Part of lanes.hpp: loads, stores, and all else that moves numbers between lanes.

#include "maths.hpp"

namespace flagrace::lanes {

namespace detail {

template <class T>
concept lane_number =
    std::is_same_v<T, float> || std::is_same_v<T, double> || std::is_same_v<T, std::int32_t>;

/// A parameter whose type follows from another's, so that other things may convert to it.
template <class T>
using lanes_for = std::type_identity_t<lanes_of<T>>;

template <class T>
struct image_of {
  T lane[width];
  FLAGRACE_INLINE explicit image_of(lanes_of<T> x) { operations<T>::store(lane, x.native); }
};

/// On a GPU, other threads may add to the same place.
template <class T>
FLAGRACE_INLINE void add_to(T* place, const T* value) {
#ifdef __CUDA_ARCH__
  if (__isLocal(place) == 0) {
    // Hidden from nvcc, which would warn of a local array even in this branch.
    T* shared = place;
    asm("" : "+l"(shared));
    return void(atomicAdd(shared, *value));
  }
#endif
  if constexpr (width == 1) {
    using one = operations<T>;
    one::store(place, one::add(one::load(place), one::load(value)));
  } else {
    *place = T(wrapping<T>(*place) + wrapping<T>(*value));
  }
}

}  // namespace detail

template <detail::lane_number T>
FLAGRACE_INLINE lanes_of<T> load(const T* from) {
  return lanes_of<T>::of(detail::operations<T>::load(from));
}
template <detail::lane_number T>
FLAGRACE_INLINE void store(T* to, detail::lanes_for<T> x) {
  detail::operations<T>::store(to, x.native);
}

/// Reads only the first `count` numbers, or `width` if there are more. The other lanes are zero.
template <detail::lane_number T>
FLAGRACE_INLINE lanes_of<T> load(const T* from, int count) {
  if (count >= width) return load(from);
  return lanes_of<T>::of(detail::operations<T>::load_first(from, count));
}

/// Writes only the first `count` lanes, or all if there are fewer.
template <detail::lane_number T>
FLAGRACE_INLINE void store(T* to, detail::lanes_for<T> x, int count) {
  if (count >= width) return store(to, x);
  detail::operations<T>::store_first(to, x.native, count);
}

/// 0, 1, 2, ...
template <class Lanes = floats>
FLAGRACE_INLINE Lanes lane_numbers() {
  const typename Lanes::number numbers[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  return load(numbers);
}

/// Set in the first `count` lanes.
template <class Lanes = floats>
FLAGRACE_INLINE typename Lanes::mask first_lanes(int count) {
  return lane_numbers<Lanes>() < static_cast<typename Lanes::number>(count);
}

// By index

/// Lane i is base[index[i]].
template <detail::lane_number T>
FLAGRACE_INLINE lanes_of<T> gather(const T* base, const std::int32_t* index) {
  return lanes_of<T>::of(detail::operations<T>::gather(base, index));
}
template <detail::lane_number T, class Index>
FLAGRACE_INLINE lanes_of<T> gather(const T* base, lanes_of<Index> index) {
  return gather(base, detail::image_of<std::int32_t>(index).lane);
}
/// The lanes that `m` leaves out are zero. They read base[0], whatever their index.
template <detail::lane_number T, class Index, class M>
FLAGRACE_INLINE lanes_of<T> gather(const T* base, lanes_of<Index> index, mask_of<M> m) {
  return select<T>(m, gather(base, select<Index>(m, index, 0)), T{0});
}

/// base[index[i]] = x[i]. Where indices repeat, the last lane wins.
template <detail::lane_number T>
FLAGRACE_INLINE void scatter(T* base, detail::lanes_for<std::int32_t> index,
                             detail::lanes_for<T> x) {
  detail::operations<T>::scatter(base, detail::image_of(index).lane, x.native);
}
template <detail::lane_number T, class M>
FLAGRACE_INLINE void scatter(T* base, ints index, detail::lanes_for<T> x, mask_of<M> m) {
  const detail::image_of place(index);
  const detail::image_of value(x);
  for (int i = 0; i < width; ++i) {
    if ((bits(m) >> i & 1) != 0) base[place.lane[i]] = value.lane[i];
  }
}

/// base[index[i]] += x[i], lane after lane, so that indices may repeat.
template <detail::lane_number T>
FLAGRACE_INLINE void scatter_add(T* base, ints index, detail::lanes_for<T> x) {
  const detail::image_of place(index);
  const detail::image_of value(x);
  FLAGRACE_UNROLL
  for (int i = 0; i < width; ++i) detail::add_to(base + place.lane[i], value.lane + i);
}
template <detail::lane_number T, class M>
FLAGRACE_INLINE void scatter_add(T* base, ints index, detail::lanes_for<T> x, mask_of<M> m) {
  if (all(m)) return scatter_add(base, index, x);
  const detail::image_of place(index);
  const detail::image_of value(x);
  for (int i = 0; i < width; ++i) {
    if ((bits(m) >> i & 1) != 0) detail::add_to(base + place.lane[i], value.lane + i);
  }
}

// Records

/// Turns one record per lane into lanes of each field: lane i of columns[k] is row[i][k].
/// For floats, several times as fast as a gather per field. `Count` is a multiple of 4.
template <int Count, class T>
FLAGRACE_INLINE void load_rows(const std::type_identity_t<T>* const* row, lanes_of<T>* columns) {
  static_assert(Count % 4 == 0, "rows are moved four numbers at a time");
  FLAGRACE_UNROLL
  for (int column = 0; column < Count; column += 4) {
    T images[4][width];
    detail::moves<width, T>::load_four(images, row, column);
    FLAGRACE_UNROLL
    for (int k = 0; k < 4; ++k) columns[column + k] = load(images[k]);
  }
}

/// The reverse of `load_rows`.
template <int Count, class T>
FLAGRACE_INLINE void store_rows(std::type_identity_t<T>* const* row, const lanes_of<T>* columns) {
  static_assert(Count % 4 == 0, "rows are moved four numbers at a time");
  FLAGRACE_UNROLL
  for (int column = 0; column < Count; column += 4) {
    T images[4][width];
    FLAGRACE_UNROLL
    for (int k = 0; k < 4; ++k) store(images[k], columns[column + k]);
    detail::moves<width, T>::store_four(row, column, images);
  }
}

// Compression

/// Writes those of the `width` numbers at `from` that `m` selects, packed and in order, and returns
/// how many they are. `to` needs room for `width`: those past the count are overwritten with
/// anything. `from` may overlap `to` if it does not precede it.
template <detail::lane_number T, class M>
FLAGRACE_INLINE int compress_store(T* to, const T* from, mask_of<M> m) {
  // A mask serves as it is for any numbers of its own size.
  using same = std::conditional_t<sizeof(T) == sizeof(M) && std::is_same_v<M, float>, M, T>;
  detail::operations<same>::compress(to, from, mask_of<same>(m).native);
  return count(m);
}

/// The same for the lanes of `x`.
template <detail::lane_number T, class M>
FLAGRACE_INLINE int compress_store(T* to, detail::lanes_for<T> x, mask_of<M> m) {
  return compress_store(to, detail::image_of(x).lane, m);
}

/// The same for the integers first, first + 1, ...
FLAGRACE_INLINE int compress_indices(std::int32_t* to, std::int32_t first, mask m) {
  floats::operations::compress_indices(to, first, m.native);
  return count(m);
}

// Across lanes

template <class T>
FLAGRACE_INLINE T reduce_sum(lanes_of<T> x) {
  return detail::operations<T>::reduce_sum(x.native);
}
template <class T>
FLAGRACE_INLINE T reduce_max(lanes_of<T> x) {
  return detail::operations<T>::reduce_max(x.native);
}
template <class T>
FLAGRACE_INLINE T reduce_min(lanes_of<T> x) {
  return detail::operations<T>::reduce_min(x.native);
}

}  // namespace flagrace::lanes
