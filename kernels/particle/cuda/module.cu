// The particle kernel for CUDA.

#include "kernels/cuda/stopwatch.cuh"

#include "kernels/particle/cuda/finder.cuh"

namespace flagrace::particle::gpu {
namespace {

static_assert(sizeof(aligned_candidate) == sizeof(candidate));

class session {
 public:
  session(const flagrace_host& host, const void* input)
      : input_(input), gpu_(host), batch_(gpu_, input_), finder_(gpu_, *input_.header, batch_) {}

  /// An untimed pass, so that no buffer grows within a slice.
  void size_buffers() {
    for_each_batch(0, std::uint64_t{input_.header->events} + input_.header->batch_events, [&] {
      batch_.upload();
      finder_.sort_tracks();
      while (!find_all()) finder_.sort_tracks();
    });
    // Later passes start at other events, and so make other batches.
    if (input_.header->batch_events < 2) return;
    batch_.leave_headroom();
    finder_.leave_headroom();
  }

  void run(std::uint64_t first_event, std::uint64_t events) {
    for_each_batch(first_event, events, [&] { reconstruct(); });
  }

  void write_output() {
    gpu_.describe();
    for_each_batch(0, input_.header->events, [&] {
      reconstruct();
      gpu_.host().write_output(finder_.candidates(), finder_.candidate_count() * sizeof(candidate));
    });
  }

  void time_device(std::uint64_t first_event, std::uint64_t events, bool cold_cache) {
    for_each_batch(first_event, events, [&] {
      do {
        watch_.discard();
        watch_.measure([&] { watch_.span("upload", [&] { batch_.upload(); }); });
        watch_.measure(
            [&] {
              watch_.span(cuda::main_timer, [&] {
                finder_.sort_tracks();
                watch_.span("FindParticles", [&] { finder_.find(); });
              });
              watch_.span("download", [&] { finder_.download_counts(); });
            },
            cold_cache);
      } while (finder_.grow());
      watch_.measure([&] { watch_.span("download", [&] { finder_.download_candidates(); }); });
      watch_.report();
    });
    watch_.note_throttling();
  }

 private:
  template <class Action>
  void for_each_batch(std::uint64_t first_event, std::uint64_t events, Action action) {
    for (std::uint64_t done = 0; done < events;) {
      done += batch_.take(first_event + done, events - done);
      finder_.make_room();
      action();
    }
  }

  void reconstruct() {
    batch_.upload();
    finder_.sort_tracks();
    gpu_.wait();
    timed(gpu_.host(), "FindParticles", [&] {
      while (!find_all()) finder_.sort_tracks();
      finder_.download_candidates();
      gpu_.wait();
    });
  }

  /// False if the buffers had to grow.
  bool find_all() {
    finder_.find();
    finder_.download_counts();
    gpu_.wait();
    return !finder_.grow();
  }

  input_view input_;
  cuda::device gpu_;
  cuda::stopwatch watch_{gpu_};
  batch batch_;
  finder finder_;
};

session& session_at(void* address) { return *static_cast<session*>(address); }

void* open(const flagrace_host* host, const void* input, std::size_t /*size*/) {
  return new session(*host, input);
}

void close(void* address) { delete &session_at(address); }

void bind(void* address) { session_at(address).size_buffers(); }

void run(void* address, std::uint64_t first_item, std::uint64_t items) {
  session_at(address).run(first_item, items);
}

void output(void* address) { session_at(address).write_output(); }

void time_device(void* address, std::uint64_t first_item, std::uint64_t items, bool cold_cache) {
  session_at(address).time_device(first_item, items, cold_cache);
}

const flagrace_module entry_points = {
    flagrace_abi_version, open, close, run, output, bind, nullptr, time_device, nullptr};

}  // namespace
}  // namespace flagrace::particle::gpu

const flagrace_module* flagrace_get_module() { return &flagrace::particle::gpu::entry_points; }
