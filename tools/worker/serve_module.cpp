#include "tools/worker/serve_module.hpp"

#include <algorithm>

#include "kernels/model/host/loader.hpp"
#include "matrix/subjects/runner/runner.hpp"
#include "tools/worker/clocks.hpp"
#include "tools/worker/host.hpp"
#include "tools/worker/loading.hpp"

namespace flagrace::worker {
namespace {

namespace protocol = protocol;

matrix::slice slice_of(const message& request) {
  return {std::stoull(request.at(1)), std::stoull(request.at(2)), std::stoull(request.at(3))};
}

class session {
 public:
  explicit session(const std::string& path) : input_(map_input()), module_(module_at(path)) {}
  session(const session&) = delete;
  session& operator=(const session&) = delete;
  ~session() {
    if (session_ != nullptr) module_.close(session_);
  }

  void handle(const message& request) {
    const std::string& kind = request.at(0);
    if (kind == "open") open(request.at(1) == "cold");
    if (kind == "output") module_.output(session_);
    if (kind == "slice") time_slice(slice_of(request));
    if (kind == "layers") time_layers(slice_of(request));
    if (kind == "frames") time_frames(std::stoull(request.at(1)));
    if (kind == "phases") time_phases();
    if (kind == "gpu_bytes") reply({"bytes", std::to_string(state().dedicated_bytes.value_or(0))});
  }

 private:
  void open(bool cold_cache) {
    cold_cache_ = cold_cache;
    session_ = open_session(module_, input_);
  }

  void bind() {
    if (module_.bind != nullptr) module_.bind(session_);
  }

  void lead_in(const matrix::slice& range) {
    // The items before the slice, not its own, whose branches it would teach the predictor.
    const std::uint64_t first = range.first_item - std::min(range.first_item, range.lead_in);
    if (range.lead_in > 0) module_.run(session_, first, range.lead_in);
    for (auto& [name, total] : state().timers) total = {};
    state().is_throttled = false;
    state().is_timing = true;
  }

  void reply_timers(std::uint64_t items) {
    for (auto& [name, total] : state().timers) {
      if (!total.reading.real_ns && !total.reading.gpu_ns) continue;
      total.reading.items = items;
      total.reading.is_throttled = state().is_throttled;
      reply_reading(name, total.reading);
    }
  }

  void time_slice(const matrix::slice& range) {
    const numbers whole = time_as_benchmark(
        [&] { lead_in(range); }, [&] { module_.run(session_, range.first_item, range.items); });
    state().is_timing = false;
    state().timers[""].reading = whole;
    if (module_.time_device != nullptr) {
      module_.time_device(session_, range.first_item, range.items, cold_cache_);
    }
    reply_timers(range.items);
  }

  void time_layers(const matrix::slice& range) {
    if (module_.run_layers == nullptr) return;
    // A small layer can take less time than reading the clocks, so their cost is taken off.
    numbers clocks = time_call([] {});
    for (int i = 0; i < 50; ++i) {
      const numbers again = time_call([] {});
      clocks.real_ns = std::min(clocks.real_ns, again.real_ns);
      clocks.cpu_ns = std::min(clocks.cpu_ns, again.cpu_ns);
    }
    lead_in(range);
    module_.run_layers(session_, range.first_item, range.items);
    state().is_timing = false;
    for (auto& [name, total] : state().timers) {
      if (total.calls == 0) continue;
      const auto calls = static_cast<double>(total.calls);
      total.reading.real_ns = std::max(0.0, *total.reading.real_ns - calls * *clocks.real_ns);
      total.reading.cpu_ns = std::max(0.0, *total.reading.cpu_ns - calls * *clocks.cpu_ns);
    }
    reply_timers(range.items);
  }

  void time_frames(std::uint64_t count) {
    constexpr std::uint64_t fewest = 10;
    const std::int64_t end_ns = clock_ns(CLOCK_MONOTONIC) + 1'000'000'000;
    std::vector<double> real_ns;
    std::vector<double> gpu_ns;
    for (std::uint64_t item = 0; item < count; ++item) {
      const std::int64_t start_ns = clock_ns(CLOCK_MONOTONIC);
      if (item >= fewest && start_ns > end_ns) break;
      module_.run(session_, item, 1);
      real_ns.push_back(static_cast<double>(clock_ns(CLOCK_MONOTONIC) - start_ns));
      if (module_.time_device == nullptr) continue;
      state().timers[""] = {};
      module_.time_device(session_, item, 1, cold_cache_);
      gpu_ns.push_back(
          state().timers[""].reading.gpu_ns.value_or(std::numeric_limits<double>::quiet_NaN()));
    }
    reply({"frames", protocol::pack<double>(real_ns), protocol::pack<double>(gpu_ns)});
  }

  /// Times one phase of `items` calls, with the growth of memory over it.
  template <class Body>
  void time_phase(const std::string& timer, Body body, std::uint64_t items = 1) {
    const host_state before = state();
    const double resident_before = resident_bytes();
    numbers reading = time_call([&] {
      for (std::uint64_t i = 0; i < items; ++i) body();
    });
    reading.items = items;
    reading.working_set_bytes = resident_bytes() - resident_before;
    if (module_.time_device != nullptr) {
      reading.dedicated_bytes =
          state().dedicated_bytes.value_or(0) - before.dedicated_bytes.value_or(0);
      reading.shared_bytes = state().shared_bytes.value_or(0) - before.shared_bytes.value_or(0);
    }
    reply_reading(timer, reading);
  }

  void time_phases() {
    resident_bytes();  // Its own first call touches pages.
    const bool loads_itself = module_.load != nullptr;
    kernels::model::loader& loader = loader_.emplace(input_);
    time_phase("load", [&] {
      loads_itself ? module_.load(&host, input_.data(), input_.size()) : loader.load();
    });
    time_phase("session creation", [&] {
      const std::string_view plan = loads_itself ? input_ : loader.plan();
      session_ = module_.open(&host, plan.data(), plan.size());
    });
    time_phase("first bind", [&] { bind(); });
    time_phase("first evaluate", [&] { module_.run(session_, 0, 1); });
    // Enough calls to outweigh the clocks.
    const double one_ns = *time_call([&] { bind(); }).real_ns;
    time_phase(
        "bind", [&] { bind(); },
        static_cast<std::uint64_t>(std::clamp(1e5 / (one_ns + 1), 1.0, 1e4)));
    // For its memory: the race times it.
    time_phase("", [&] { module_.run(session_, 0, 1); });
  }

  std::string_view input_;
  const flagrace_module& module_;
  std::optional<kernels::model::loader> loader_;
  void* session_ = nullptr;
  bool cold_cache_ = false;
};

}  // namespace

void serve_module(const std::string& path) {
  session current(path);
  serve([&](const message& request) { current.handle(request); });
}

}  // namespace flagrace::worker
