#pragma once

// Compaction that keeps order, with lengths that only the device knows. A kernel marks its
// survivors with one bit each, a scan counts the marks, and the next kernel looks up the k-th.
// Nothing depends on the order in which threads run, so results are the same bytes every time.

#include "kernels/cuda/buffer.cuh"

namespace flagrace::particle::gpu {

using cuda::warp_threads;
using cuda::whole_warp;
using count_type = unsigned long long;

/// How many things an earlier kernel found, and how many the buffers for them can hold.
struct bounded_count {
  count_type* needed;
  count_type capacity;

  /// None if they do not fit: the host then sees `needed`, grows the buffers and starts again.
  __device__ count_type value() const { return *needed <= capacity ? *needed : 0; }
};

/// The last position in a rising array whose value is at most `limit`, as the first one's is.
__device__ inline count_type last_at_most(const count_type* values, count_type size,
                                          count_type limit) {
  count_type low = 0;
  while (size > 1) {
    const count_type half = size / 2;
    if (values[low + half] <= limit) low += half;
    size -= half;
  }
  return low;
}

__device__ inline unsigned count_bits(unsigned word) { return static_cast<unsigned>(__popc(word)); }
__device__ inline unsigned bits_below(unsigned word, unsigned position) {
  return count_bits(word & ((1U << position) - 1));
}

/// A bit for each of `length` things. As the input of a scan, it is the marks in each word.
struct marks {
  bounded_count length;
  unsigned* words;
  /// The marks before each word, and then their total.
  count_type* starts;

  __device__ count_type size() const { return cuda::divide_up(length.value(), warp_threads); }
  __device__ count_type operator()(count_type word) const { return count_bits(words[word]); }

  /// Marks each thing for which `test(index)` holds. The whole grid must call it.
  template <class Test>
  __device__ void mark_if(Test test) const {
    const count_type count = length.value();
    const count_type end = cuda::round_up(count, warp_threads);
    for (count_type i = cuda::grid_thread(); i < end; i += cuda::grid_threads()) {
      const unsigned votes = __ballot_sync(whole_warp, i < count && test(i));
      if (cuda::warp_lane() == 0) words[i / warp_threads] = votes;
    }
  }

  __device__ bool has(count_type i) const {
    return (words[i / warp_threads] >> i % warp_threads & 1) != 0;
  }

  /// The marks before `i`, which may be the length.
  __device__ count_type before(count_type i) const {
    const auto bit = static_cast<unsigned>(i % warp_threads);
    return starts[i / warp_threads] + (bit == 0 ? 0 : bits_below(words[i / warp_threads], bit));
  }

  /// Where the mark is that has `rank` marks before it.
  __device__ count_type find(count_type rank) const {
    const count_type word = last_at_most(starts, size(), rank);
    unsigned bits = words[word];
    for (count_type passed = starts[word]; passed < rank; ++passed) bits &= bits - 1;
    return word * warp_threads + count_bits(~bits & (bits - 1));
  }
};

inline constexpr unsigned scan_threads = 256;

struct block_sums {
  count_type before;
  count_type total;
};

/// Of one value from each thread of the block.
__device__ inline block_sums sum_over_block(count_type value) {
  constexpr unsigned warps = scan_threads / warp_threads;
  __shared__ count_type of_warp[warps];
  count_type running = value;
  for (unsigned step = 1; step < warp_threads; step *= 2) {
    const count_type lower = __shfl_up_sync(whole_warp, running, step);
    if (cuda::warp_lane() >= step) running += lower;
  }
  const unsigned warp = threadIdx.x / warp_threads;
  if (cuda::warp_lane() == warp_threads - 1) of_warp[warp] = running;
  __syncthreads();
  block_sums sums = {running - value, 0};
  for (unsigned other = 0; other < warps; ++other) {
    if (other < warp) sums.before += of_warp[other];
    sums.total += of_warp[other];
  }
  __syncthreads();
  return sums;
}

/// The part of `size` counts that this block scans.
struct chunk {
  count_type first;
  count_type end;

  __device__ explicit chunk(count_type size) {
    const count_type each = cuda::round_up(cuda::divide_up(size, gridDim.x), scan_threads);
    first = cuda::lesser(blockIdx.x * each, size);
    end = cuda::lesser(first + each, size);
  }
};

template <class Counts>
__global__ void sum_chunks(Counts counts, count_type* chunk_sums) {
  const chunk ours(counts.size());
  count_type sum = 0;
  for (count_type i = ours.first + threadIdx.x; i < ours.end; i += scan_threads) sum += counts(i);
  sum = sum_over_block(sum).total;
  if (threadIdx.x == 0) chunk_sums[blockIdx.x] = sum;
}

template <class Counts>
__global__ void scan_chunks(Counts counts, const count_type* chunk_sums, count_type* starts,
                            count_type* total) {
  const chunk ours(counts.size());
  count_type earlier = 0;
  for (unsigned i = threadIdx.x; i < blockIdx.x; i += scan_threads) earlier += chunk_sums[i];
  if (blockIdx.x > 0) earlier = sum_over_block(earlier).total;
  for (count_type first = ours.first; first < ours.end; first += scan_threads) {
    const count_type i = first + threadIdx.x;
    const block_sums sums = sum_over_block(i < ours.end ? counts(i) : 0);
    if (i < ours.end) starts[i] = earlier + sums.before;
    earlier += sums.total;
  }
  if (blockIdx.x == gridDim.x - 1 && threadIdx.x == 0) *total = starts[ours.end] = earlier;
}

class scanner {
 public:
  explicit scanner(cuda::device& gpu) : gpu_(gpu), chunk_sums_(gpu, 4 * gpu.multiprocessors()) {}

  /// starts[i] becomes the sum of `counts` before i, for i up to and including `counts.size()`,
  /// which is at most `most`. The last of them goes to `total` too.
  template <class Counts>
  void scan(const Counts& counts, count_type most, count_type* starts, count_type* total) {
    const auto blocks = static_cast<unsigned>(
        cuda::lesser(gpu_.shape_for(most, scan_threads).blocks, 4 * gpu_.multiprocessors()));
    if (blocks > 1) {
      gpu_.launch({blocks, scan_threads}, sum_chunks<Counts>, counts, chunk_sums_.data());
    }
    gpu_.launch({blocks, scan_threads}, scan_chunks<Counts>, counts, chunk_sums_.data(), starts,
                total);
  }

  void count(const marks& marked, count_type* total) {
    scan(marked, cuda::divide_up(marked.length.capacity, warp_threads), marked.starts, total);
  }

 private:
  cuda::device& gpu_;
  cuda::device_buffer<count_type> chunk_sums_;
};

/// The memory behind `marks`.
class mark_buffer {
 public:
  explicit mark_buffer(cuda::device& gpu) : words_(gpu), starts_(gpu) {}

  void reserve(count_type length) {
    words_.reserve(cuda::divide_up(length, warp_threads));
    starts_.reserve(cuda::divide_up(length, warp_threads) + 1);
  }
  marks over(bounded_count length) const { return {length, words_.data(), starts_.data()}; }

 private:
  cuda::device_buffer<unsigned> words_;
  cuda::device_buffer<count_type> starts_;
};

}  // namespace flagrace::particle::gpu
