// Linked into the program that is made of a user's Google Benchmark sources. It stands in for
// RunSpecifiedBenchmarks, and narrows one such call to the benchmark that is raced, through Google
// Benchmark's public interface. The environment says what to do:
//
//   FLAGRACE_TASK      `list`, `run` or `slices`. Without it, the program is as if built by hand.
//   FLAGRACE_REPORT    the file for the names or the results
//   FLAGRACE_CALL      which call holds the benchmark, from 0
//   FLAGRACE_FILTER    selects it there
//   FLAGRACE_MIN_TIME  how long a call lasts, if not as long as the program says
//
// It is compiled with the user's flags, so it keeps to C++11, without exceptions or RTTI.

#undef RunSpecifiedBenchmarks
#undef MaybeReenterWithoutASLR

#include <benchmark/benchmark.h>
#include <sys/socket.h>

#include <cstdint>
#include <ostream>

#include "perf_gate.hpp"

namespace {

using benchmark::BenchmarkReporter;

bool is_task(const char* name) {
  const char* task = std::getenv("FLAGRACE_TASK");
  return task != nullptr && std::strcmp(task, name) == 0;
}

/// Overrides a flag that the user's `main` may have set.
void set_flag(const char* name, const char* value) {
  // Google Benchmark keeps a pointer to the first word.
  static char program[] = "benchmark";
  char flag[256];
  std::snprintf(flag, sizeof flag, "--benchmark_%s=%s", name, value);
  char* words[] = {program, flag, nullptr};
  int count = 2;
  benchmark::Initialize(&count, words);
}

/// Takes a listing, and writes `CALL NAME` and a zero for each benchmark: a name may hold a line
/// end.
class name_writer : public std::streambuf {
 public:
  name_writer(int file, int call) : file_(file), call_(call) {}

 private:
  std::streamsize xsputn(const char* text, std::streamsize size) override {
    const bool is_line_end = size == 1 && *text == '\n';
    if (file_ >= 0 && !is_line_end)
      ::dprintf(file_, "%d %.*s%c", call_, static_cast<int>(size), text, 0);
    return size;
  }
  int_type overflow(int_type letter) override { return letter; }

  int file_;
  int call_;
};

/// Returns what a call that ran them would: how many there are.
std::size_t list(int file, int call, const std::string& filter) {
  name_writer writer(file, call);
  std::ostream names(&writer);
  benchmark::ConsoleReporter reporter;
  reporter.SetOutputStream(&names);
  set_flag("out", "");
  set_flag("list_tests", "true");
  return benchmark::RunSpecifiedBenchmarks(&reporter, filter);
}

// The harness's end of matrix/worker/protocol.hpp. Every request asks for one slice.
constexpr int channel = 3;

bool await_request() {
  std::uint64_t size = 0;
  char body[256];
  return ::recv(channel, &size, sizeof size, MSG_WAITALL) == sizeof size && size <= sizeof body &&
         ::recv(channel, body, size, MSG_WAITALL) > 0;
}

void reply_done() {
  const struct {
    std::uint64_t message_size, field_size;
    char field[5];
  } done = {12, 4, "done"};
  ::send(channel, &done, sizeof done.message_size + done.message_size, MSG_NOSIGNAL);
}

std::size_t run(BenchmarkReporter* display) {
  // Version 1.7 frees its default reporter after one call, and uses it again in the next.
  benchmark::ConsoleReporter console;
  if (display == nullptr) display = &console;
  set_flag("list_tests", "false");
  set_flag("repetitions", "1");
  set_flag("out", std::getenv("FLAGRACE_REPORT"));
  set_flag("out_format", "json");
  if (const char* seconds = std::getenv("FLAGRACE_MIN_TIME")) {
    set_flag("min_time", seconds);
    set_flag("min_warmup_time", "0");
  }
  // A benchmark that prints is not to be timed on how fast flagrace reads.
  std::fflush(stdout);
  ::dup2(::open("/dev/null", O_WRONLY | O_CLOEXEC), STDOUT_FILENO);
  const char* filter = std::getenv("FLAGRACE_FILTER");
  if (is_task("run")) return benchmark::RunSpecifiedBenchmarks(display, filter);

  std::size_t count = 0;
  const pid_t self = ::getpid();
  while (await_request()) {
    count = benchmark::RunSpecifiedBenchmarks(display, filter);
    // A child that the benchmark forked, and that returned.
    if (::getpid() != self) break;
    reply_done();
  }
  return count;
}

}  // namespace

namespace benchmark {

void flagrace_stay(int /*argc*/, char** /*argv*/) {}

// NOLINTBEGIN(performance-unnecessary-value-param): the signatures are Google Benchmark's.
std::size_t flagrace_run(BenchmarkReporter* display, BenchmarkReporter* file, std::string filter) {
  if (std::getenv("FLAGRACE_TASK") == nullptr) return RunSpecifiedBenchmarks(display, file, filter);
  static int calls = 0;
  const int call = calls++;
  if (is_task("list")) {
    static const int report = ::open(std::getenv("FLAGRACE_REPORT"), O_WRONLY | O_CLOEXEC);
    // A call with no benchmarks is still one that was made.
    ::dprintf(report, "%c", 0);
    return list(report, call, filter);
  }
  return call == std::atoi(std::getenv("FLAGRACE_CALL")) ? run(display) : list(-1, call, filter);
}
std::size_t flagrace_run(BenchmarkReporter* display, BenchmarkReporter* file) {
  return flagrace_run(display, file, GetBenchmarkFilter());
}
std::size_t flagrace_run(BenchmarkReporter* display, std::string filter) {
  return flagrace_run(display, nullptr, filter);
}
std::size_t flagrace_run(BenchmarkReporter* display) { return flagrace_run(display, nullptr); }
std::size_t flagrace_run(std::string filter) { return flagrace_run(nullptr, nullptr, filter); }
std::size_t flagrace_run() { return flagrace_run(nullptr, nullptr); }
// NOLINTEND(performance-unnecessary-value-param)

}  // namespace benchmark

// The linker's --wrap sends the two ends of every benchmark's loop here.
extern "C" {
void __real__ZN9benchmark5State16StartKeepRunningEv(benchmark::State* state);
void __real__ZN9benchmark5State17FinishKeepRunningEv(benchmark::State* state);

void __wrap__ZN9benchmark5State16StartKeepRunningEv(benchmark::State* state) {
  if (state->thread_index() == 0) flagrace::tell_perf("enable\n");
  __real__ZN9benchmark5State16StartKeepRunningEv(state);
}

void __wrap__ZN9benchmark5State17FinishKeepRunningEv(benchmark::State* state) {
  __real__ZN9benchmark5State17FinishKeepRunningEv(state);
  if (state->thread_index() == 0) flagrace::tell_perf("disable\n");
}

// And the usual calls of a `main` that lies in a library, which benchmark_hooks.hpp did not reach.
std::size_t __wrap__ZN9benchmark22RunSpecifiedBenchmarksEv() { return benchmark::flagrace_run(); }
std::size_t __wrap__ZN9benchmark22RunSpecifiedBenchmarksEPNS_17BenchmarkReporterE(
    BenchmarkReporter* display) {
  return benchmark::flagrace_run(display);
}
void __wrap__ZN9benchmark23MaybeReenterWithoutASLREiPPc(int /*argc*/, char** /*argv*/) {}
}

/// For sources that have none.
__attribute__((weak)) int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  benchmark::flagrace_run();
  benchmark::Shutdown();
  return 0;
}
