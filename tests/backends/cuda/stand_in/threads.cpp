// Runs a grid in the most awkward order that CUDA allows. Each thread goes on alone as far as its
// next barrier, each warp likewise, and the order of threads, warps and blocks keeps reversing, so
// that a missing barrier gives a wrong answer.

#include <ucontext.h>

#include <algorithm>
#include <csetjmp>
#include <cstdio>
#include <cstdlib>
#include <deque>

#include "cuda_runtime.h"

dim3 threadIdx;
dim3 blockIdx;
dim3 blockDim;
dim3 gridDim;

namespace flagrace::cuda {
thread_local float4 dynamic_shared[stand_in::most_shared_bytes / sizeof(float4) + 256];
}

namespace stand_in {
namespace {

constexpr unsigned warp_threads = 32;

enum class state { ready, at_warp_barrier, at_block_barrier, done };

/// Started by a context, but switched by long jumps, which need no system call.
struct fiber {
  // Not `= default`, which would have the deque fill every stack with zeros.
  fiber() {}

  state now = state::done;
  bool is_started = false;
  std::uint64_t given = 0;
  std::jmp_buf place;
  alignas(16) char stack[1 << 16];
};

std::deque<fiber> fibers;
fiber* running = nullptr;
std::jmp_buf scheduler;
const std::function<void()>* body = nullptr;
std::uint64_t met[warp_threads];
bool is_reversed = false;

[[noreturn]] void stop(const char* reason) {
  std::fprintf(stderr, "block %u of %u: %s\n", blockIdx.x, gridDim.x, reason);
  std::abort();
}

void pause_at(state where) {
  running->now = where;
  if (_setjmp(running->place) == 0) _longjmp(scheduler, 1);
}

void run_bodies() {
  while (true) {
    (*body)();
    pause_at(state::done);
  }
}

[[noreturn]] void start(fiber& thread) {
  thread.is_started = true;
  ucontext_t context;
  getcontext(&context);
  context.uc_stack = {.ss_sp = thread.stack, .ss_flags = 0, .ss_size = sizeof thread.stack};
  context.uc_link = nullptr;
  makecontext(&context, run_bodies, 0);
  setcontext(&context);
  stop("a fiber does not start");
}

void resume(unsigned thread) {
  threadIdx.x = thread;
  running = &fibers[thread];
  if (_setjmp(scheduler) != 0) return;
  if (!running->is_started) start(*running);
  _longjmp(running->place, 1);
}

unsigned nth(unsigned index, unsigned count) { return is_reversed ? count - 1 - index : index; }

/// Runs a warp to the block's next barrier or to its end, and says which.
state run_warp(unsigned first, unsigned count) {
  while (true) {
    for (unsigned i = 0; i < count; ++i) resume(first + nth(i, count));
    const state reached = fibers[first].now;
    for (unsigned lane = 0; lane < count; ++lane) {
      if (fibers[first + lane].now != reached) stop("a barrier that only part of a warp reaches");
      met[lane] = fibers[first + lane].given;
    }
    if (reached != state::at_warp_barrier) return reached;
    if (count != warp_threads) stop("a barrier for a whole warp, in part of one");
  }
}

void run_block() {
  const unsigned warps = (blockDim.x + warp_threads - 1) / warp_threads;
  for (unsigned ended = 0; ended < warps;) {
    for (unsigned i = 0; i < warps; ++i) {
      const unsigned first = nth(i, warps) * warp_threads;
      if (run_warp(first, std::min(warp_threads, blockDim.x - first)) == state::done) ++ended;
    }
    if (ended > 0 && ended < warps) stop("a barrier that only part of a block reaches");
  }
}

}  // namespace

void run_grid(const cudaLaunchConfig_t& config, const std::function<void()>& thread_body) {
  gridDim = config.gridDim;
  blockDim = config.blockDim;
  body = &thread_body;
  while (fibers.size() < blockDim.x) fibers.emplace_back();
  auto* shared = reinterpret_cast<unsigned char*>(flagrace::cuda::dynamic_shared);
  unsigned char* past = shared + config.dynamicSmemBytes;
  constexpr std::size_t fence_bytes = 4096;
  const bool takes_last_first = is_reversed;
  for (unsigned i = 0; i < gridDim.x; ++i) {
    blockIdx.x = takes_last_first ? gridDim.x - 1 - i : i;
    is_reversed = !is_reversed;
    // As floats, these are NaN.
    if (past != shared) std::fill(shared, past + fence_bytes, 0xFF);
    run_block();
    if (past != shared && std::count(past, past + fence_bytes, 0xFF) != fence_bytes) {
      stop("a write past the end of shared memory");
    }
  }
  is_reversed = !takes_last_first;
}

const std::uint64_t* meet_warp(unsigned mask, std::uint64_t given) {
  if (mask != ~0U) stop("the stand-in knows only barriers for a whole warp");
  running->given = given;
  pause_at(state::at_warp_barrier);
  return met;
}

}  // namespace stand_in

void __syncthreads() { stand_in::pause_at(stand_in::state::at_block_barrier); }

long long clock64() {
  static long long cycles = 0;
  return cycles += 1'000'000;
}
