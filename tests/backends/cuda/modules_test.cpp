// The CUDA modules' own sources, run by the stand-in, against the float64 references.

#include <dlfcn.h>
#include <fmt/core.h>

#include <cstdlib>
#include <map>
#include <stdexcept>

#include "kernels/kernel.hpp"
#include "kernels/model/host/graph_builder.hpp"
#include "kernels/model/host/onnx_file.hpp"
#include "kernels/module.hpp"
#include "kernels/particle/layout.hpp"
#include "matrix/spec/workloads.hpp"
#include "tests/kernels/model/conformance.hpp"
#include "tests/kernels/model/random_graphs.hpp"
#include "tests/testing.hpp"

namespace flagrace::testing {
namespace {

namespace model = kernels::model;
namespace cases = kernels::model::testing;

/// What the stand-in's clock gives a launch, and a byte that is copied.
constexpr double launch_ns = 1000;
constexpr double byte_ns = 1;

struct heard {
  std::string output;
  std::map<std::string, int> timer_calls;
  std::map<std::string, double> gpu_ns;
  std::map<std::string, std::string> facts;
  std::uint64_t device_bytes = 0;
  std::uint64_t pinned_bytes = 0;
};
heard so_far;

[[noreturn]] void stop(const char* reason) { throw std::runtime_error(reason); }

const flagrace_host host = {
    .timed =
        [](const char* timer, void (*body)(void*), void* argument) {
          ++so_far.timer_calls[timer];
          body(argument);
        },
    .add_gpu_time = [](const char* timer, double ns) { so_far.gpu_ns[timer] += ns; },
    .mark_throttled = [] {},
    .set_device_memory =
        [](std::uint64_t device_bytes, std::uint64_t pinned_bytes) {
          so_far.device_bytes = device_bytes;
          so_far.pinned_bytes = pinned_bytes;
        },
    .describe = [](const char* key, const char* value) { so_far.facts[key] = value; },
    .write_output =
        [](const void* bytes, std::size_t size) {
          if (size > 0) so_far.output.append(static_cast<const char*>(bytes), size);
        },
    .skip = stop,
    .fail = stop};

class scoped_variable {
 public:
  scoped_variable(const char* name, const char* value) : name_(name) { ::setenv(name, value, 1); }
  ~scoped_variable() { ::unsetenv(name_); }

 private:
  const char* name_;
};

/// A workload, from keys like `events=10 channels=K0s`, and a session over it.
class session {
 public:
  session(const std::string& kernel, const std::string& keys, const fs::path& input = {}) {
    for (const kernels::kernel& each : matrix::built_in_kernels()) {
      if (each.name != kernel) continue;
      kernels::settings values(each.keys);
      if (kernel == "model") values.set("tolerance", "1e-4", "test");
      for (const std::string& entry : split(keys, " ")) {
        values.set(split(entry, "=")[0], split(entry, "=")[1], "test");
      }
      work = each.prepare(input, values, {});
    }
    const fs::path file = fs::path(FLAGRACE_STAND_IN_DIR) / ("lib" + kernel + "_on_host.so");
    void* library = ::dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (library == nullptr) stop(::dlerror());
    module =
        reinterpret_cast<decltype(&flagrace_get_module)>(::dlsym(library, "flagrace_get_module"))();
    so_far = {};
    state = module->open(&host, work->input().data(), work->input().size());
    if (module->bind != nullptr) module->bind(state);
  }
  session(const session&) = delete;
  session& operator=(const session&) = delete;
  ~session() { module->close(state); }

  std::string output() const {
    so_far.output.clear();
    module->output(state);
    return so_far.output;
  }

  std::map<std::string, double> device_times(std::uint64_t items, bool cold_cache = false) const {
    so_far.gpu_ns.clear();
    module->time_device(state, 0, items, cold_cache);
    return so_far.gpu_ns;
  }

  /// An empty output has nothing to check.
  ::testing::AssertionResult is_right() const {
    const std::string bytes = output();
    const kernels::judgement verdict = work->judge(bytes);
    if (verdict.is_right && (verdict.checked || bytes.empty())) {
      return ::testing::AssertionSuccess();
    }
    return ::testing::AssertionFailure() << verdict.reason;
  }

  std::unique_ptr<kernels::problem> work;
  const flagrace_module* module = nullptr;
  void* state = nullptr;
};

session session_over(const model::graph& network, const std::string& keys = "") {
  static const scratch_folder folder;
  write_file(folder / "net.onnx", serialise(network));
  return {"model", keys, folder / "net.onnx"};
}

std::map<int, int> count_by_pdg(const std::string& output) {
  std::map<int, int> counts;
  const auto* found = reinterpret_cast<const particle::candidate*>(output.data());
  for (std::size_t i = 0; i < output.size() / sizeof *found; ++i) ++counts[found[i].pdg];
  return counts;
}

std::string failure_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const std::runtime_error& failure) {
    return failure.what();
  }
  return "no failure";
}

TEST(particle_on_host, finds_every_channel_though_its_buffers_start_empty) {
  const session gpu("particle", "");
  EXPECT_TRUE(gpu.is_right());
  EXPECT_EQ(count_by_pdg(so_far.output).size(), std::size_t{particle::most_decays});
}

TEST(particle_on_host, matches_the_reference_for_any_events_channels_and_batches) {
  for (const char* keys : {"events=3 multiplicity=1500", "events=1200 multiplicity=1", "events=1",
                           "events=100 batch=1", "events=300 batch=37", "events=300 channels=Xi",
                           "events=100 channels=phi", "events=200 channels=D0,Lambda",
                           "events=20 primary_chi2=0 max_chi2=100"}) {
    EXPECT_TRUE(session("particle", keys).is_right()) << keys;
  }
}

TEST(particle_on_host, finds_nothing_where_no_track_is_a_daughter) {
  const session gpu("particle", "events=20 channels=K0s,Xi primary_chi2=1e9");
  EXPECT_EQ(gpu.output(), "");
}

TEST(particle_on_host, writes_the_same_bytes_on_any_card_and_after_any_other_work) {
  const std::string first = session("particle", "events=200").output();
  ASSERT_FALSE(first.empty());
  for (const char* multiprocessors : {"1", "7"}) {
    const scoped_variable card("STAND_IN_MULTIPROCESSORS", multiprocessors);
    const session gpu("particle", "events=200");
    gpu.module->run(gpu.state, 599, 250);
    EXPECT_TRUE(gpu.output() == first) << multiprocessors;
  }
}

TEST(particle_on_host, a_batch_that_wraps_finds_each_pass_again) {
  const session gpu("particle", "events=5 multiplicity=37");
  const auto pass_bytes = static_cast<double>(gpu.output().size());
  ASSERT_GT(pass_bytes, 0);
  const double once = gpu.device_times(5).at("download");
  EXPECT_NEAR(gpu.device_times(15).at("download") - once, 2 * pass_bytes * byte_ns, 1);
  // More passes than one launch takes.
  EXPECT_NEAR(gpu.device_times(500).at("download") - 2 * once, 98 * pass_bytes * byte_ns, 1);
}

TEST(particle_on_host, the_batch_key_sets_the_events_of_a_launch) {
  for (const auto& [keys, launches] : {std::pair("events=50", 1), {"events=50 batch=16", 4}}) {
    const session gpu("particle", keys);
    gpu.module->run(gpu.state, 40, 64);
    EXPECT_EQ(so_far.timer_calls["FindParticles"], launches) << keys;
  }
}

TEST(particle_on_host, device_time_leaves_out_the_passes_that_grew_the_buffers) {
  const session gpu("particle", "events=100");
  const auto growing = gpu.device_times(100);
  EXPECT_EQ(gpu.device_times(100), growing);
  EXPECT_NEAR(growing.at("") - growing.at("FindParticles"), 2 * launch_ns, 1);
}

TEST(particle_on_host, no_buffer_grows_within_a_slice) {
  for (const std::uint64_t batch : {1U, 16U, 64U}) {
    const session gpu("particle", fmt::format("events=150 batch={}", batch));
    const std::uint64_t held = so_far.device_bytes + so_far.pinned_bytes;
    gpu.module->run(gpu.state, 0, (400 / batch) * batch);
    EXPECT_EQ(so_far.device_bytes + so_far.pinned_bytes, held) << batch;
  }
}

TEST(model_on_host, passes_the_conformance_cases) {
  SKIP_WITHOUT(cases::suite);
  for (const char* group : {"node", "pytorch-converted"}) {
    const strings names = cases::cases_in(group);
    EXPECT_GE(names.size(), 60U);
    for (const std::string& name : names) {
      EXPECT_TRUE(session("model", "", cases::suite / group / name).is_right()) << name;
    }
  }
}

TEST(model_on_host, built_in_models_match_the_reference) {
  for (const std::string& name :
       split("dense cnn conv pool lrn activation fully_connected softmax batch_norm", " ")) {
    for (const char* batch : {"1", "3", "70"}) {
      EXPECT_TRUE(session("model", "image_size=5 model=" + name + " batch=" + batch).is_right())
          << name << " at batch " << batch;
    }
  }
  for (const char* keys :
       {"batch=3333", "model=fully_connected batch=300 in_channels=70 out_channels=133",
        "model=conv in_channels=5 out_channels=70 image_size=19 stride=2 batch=3",
        "model=activation batch=3"}) {
    EXPECT_TRUE(session("model", keys).is_right()) << keys;
  }
}

TEST(model_on_host, random_networks_match_the_reference) {
  for (std::uint64_t seed = 0; seed < 150; ++seed) {
    EXPECT_TRUE(session_over(cases::random_image_graph(seed)).is_right()) << "images " << seed;
    EXPECT_TRUE(session_over(cases::random_row_graph(seed)).is_right()) << "rows " << seed;
    EXPECT_TRUE(session_over(cases::random_layer_graph(seed)).is_right()) << "layers " << seed;
  }
}

TEST(model_on_host, a_network_too_big_for_shared_memory_is_fused_in_parts) {
  model::graph_builder network(1);
  std::string x = network.input({150, 60});
  constexpr int layers = 12;
  for (int layer = 0; layer < layers; ++layer) {
    x = network.add("Tanh", {network.add("MatMul", {x, network.weights({60, 60})})});
  }
  const session gpu = session_over(network.finish({x}));
  EXPECT_TRUE(gpu.is_right());
  const double launches = gpu.device_times(1).at("") / launch_ns;
  EXPECT_GT(launches, 1.5);
  EXPECT_LT(launches, layers - 0.5);
}

TEST(slow_model_on_host, real_models_match_the_reference_and_their_stored_outputs) {
  SKIP_WITHOUT(shared_path("models"));
  for (const std::string& name : cases::real_models) {
    EXPECT_TRUE(session("model", "", shared_path("models") / name).is_right()) << name;
  }
  EXPECT_TRUE(session("model", "batch=1024", shared_path("models/acts_seed_duplicate")).is_right());
}

TEST(timing_on_host, the_tagger_is_one_launch_with_transfers_and_the_flush_outside_it) {
  const session gpu("model", "batch=100");
  for (const bool cold_cache : {false, true}) {
    const auto times = gpu.device_times(3, cold_cache);
    EXPECT_EQ(times.size(), 3U);
    EXPECT_NEAR(times.at(""), 3 * launch_ns, 1);
    EXPECT_NEAR(times.at("upload"), 3 * 100 * 16 * 4 * byte_ns, 1);
    EXPECT_NEAR(times.at("download"), 3 * 100 * 5 * 4 * byte_ns, 1);
  }
}

TEST(timing_on_host, each_layer_gets_host_and_device_time) {
  const session gpu("model", "layers=true");
  gpu.module->run_layers(gpu.state, 0, 3);
  ASSERT_EQ(gpu.work->info().layers.size(), 5U);
  for (const kernels::layer_info& layer : gpu.work->info().layers) {
    EXPECT_EQ(so_far.timer_calls["layer/" + layer.name], 1);
    EXPECT_NEAR(so_far.gpu_ns["layer/" + layer.name], 3 * launch_ns, 1);
  }
  EXPECT_TRUE(gpu.is_right());
}

TEST(timing_on_host, a_layer_is_timed_over_more_items_than_a_stream_can_queue) {
  const session gpu("model", "model=softmax layers=true");
  gpu.module->run_layers(gpu.state, 0, 600);
  EXPECT_NEAR(so_far.gpu_ns["layer/" + gpu.work->info().layers.at(0).name], 600 * launch_ns, 1);
}

TEST(timing_on_host, no_time_is_reported_if_the_stream_cannot_be_held) {
  const scoped_variable blocking("CUDA_LAUNCH_BLOCKING", "1");
  const session gpu("model", "");
  EXPECT_TRUE(gpu.is_right());
  EXPECT_TRUE(has(failure_of([&] { gpu.device_times(1); }), "CUDA_LAUNCH_BLOCKING"));
  EXPECT_TRUE(so_far.gpu_ns.empty());
}

TEST(memory_on_host, what_a_session_holds_is_reported_and_given_back) {
  {
    const session gpu("model", "batch=1000");
    EXPECT_EQ(so_far.pinned_bytes, 1000U * (16 + 5) * 4);
    EXPECT_GT(so_far.device_bytes, so_far.pinned_bytes);
  }
  EXPECT_EQ(so_far.device_bytes + so_far.pinned_bytes, 0U);
}

TEST(memory_on_host, a_full_card_gets_a_plain_message) {
  const scoped_variable small("STAND_IN_FREE_BYTES", "100000");
  EXPECT_TRUE(has(failure_of([] { session("model", "batch=1000").output(); }),
                  "MiB of GPU memory (try a smaller batch"));
}

}  // namespace
}  // namespace flagrace::testing
