#pragma once

#include <sched.h>

#include <chrono>
#include <cstdint>
#include <random>
#include <thread>
#include <vector>

#include "support/system/machine.hpp"

namespace flagrace::measuring {

/// While it lives, one thread on each CPU works and rests in turn, for 5 to 300 ms at a time.
/// Half of the bursts only spin, and half sweep 64 MiB to empty the caches.
class bursty_load {
 public:
  bursty_load() {
    for (const int cpu : allowed_cpus()) threads_.emplace_back(disturb, cpu);
  }

 private:
  static void disturb(const std::stop_token& stop, int cpu) {
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    CPU_SET(static_cast<std::size_t>(cpu), &cpus);
    ::sched_setaffinity(0, sizeof cpus, &cpus);

    std::mt19937 random(static_cast<unsigned>(cpu));
    const auto a_while = [&] { return std::chrono::milliseconds(5 + random() % 296); };
    std::vector<std::uint64_t> memory(std::size_t{8} << 20);
    volatile std::uint64_t* const words = memory.data();
    for (std::size_t at = 0; !stop.stop_requested(); std::this_thread::sleep_for(a_while())) {
      const std::size_t stride = random() % 2 == 0 ? 0 : 8;
      for (const auto end = std::chrono::steady_clock::now() + a_while();
           std::chrono::steady_clock::now() < end;) {
        for (int i = 0; i < 10'000; ++i, at = (at + stride) % memory.size())
          words[at] = words[at] + 1;
      }
    }
  }

  std::vector<std::jthread> threads_;
};

}  // namespace flagrace::measuring
