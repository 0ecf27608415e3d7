#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <csignal>
#include <string>

#include "kernels/custom/bound_kernel.hpp"

namespace flagrace::custom {

/// Copies of an array kernel's inputs that end where unreadable memory begins. While they exist, a
/// read past the end of one makes the variant `failed`, whether or not it would change the result.
class guarded_inputs {
 public:
  guarded_inputs(const flagrace_host& host, const kernel_data& data,
                 std::vector<detail::array_memory>& memory)
      : host_(host), memory_(memory), original_(memory) {
    const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
    for (std::size_t i = 0; i < memory.size(); ++i) {
      const array_header& array = data.arrays[i];
      if (!array.is_input()) continue;
      const std::size_t bytes = array.size * array.element_bytes();
      const std::size_t readable = (bytes + page - 1) / page * page;
      void* pages = mmap(nullptr, readable + page, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
      char* end = static_cast<char*>(pages) + readable;
      if (pages == MAP_FAILED || mprotect(end, page, PROT_NONE) != 0)
        host.fail("there is no memory for its check");
      memory[i].start = std::memcpy(end - bytes, memory[i].start, bytes);
      copies_.push_back({pages, end, end + page,
                         "it read past the end of `" + std::string(array.name) +
                             "`; load(p, n) reads only n numbers"});
    }
    current = this;
    struct sigaction action = {};
    action.sa_sigaction = on_fault;
    action.sa_flags = static_cast<int>(SA_SIGINFO | SA_RESETHAND);
    sigaction(SIGSEGV, &action, &before_);
  }
  guarded_inputs(const guarded_inputs&) = delete;
  guarded_inputs& operator=(const guarded_inputs&) = delete;

  ~guarded_inputs() {
    sigaction(SIGSEGV, &before_, nullptr);
    for (std::size_t i = 0; i < memory_.size(); ++i) memory_[i].start = original_[i].start;
    for (const copy& each : copies_)
      munmap(each.pages, static_cast<std::size_t>(each.guard_end - static_cast<char*>(each.pages)));
  }

 private:
  struct copy {
    void* pages;
    char* end;
    char* guard_end;
    std::string fault;
  };

  /// Any other fault happens again on return, and ends the process as usual.
  static void on_fault(int /*signal*/, siginfo_t* about, void* /*context*/) {
    for (const copy& each : current->copies_) {
      if (about->si_addr >= each.end && about->si_addr < each.guard_end)
        current->host_.fail(each.fault.c_str());
    }
  }

  static inline const guarded_inputs* current = nullptr;

  const flagrace_host& host_;
  std::vector<detail::array_memory>& memory_;
  std::vector<detail::array_memory> original_;
  std::vector<copy> copies_;
  struct sigaction before_ = {};
};

}  // namespace flagrace::custom
