#include "tests/kernels/model/harness.hpp"

#include <dlfcn.h>

#include <stdexcept>
#include <utility>

#include "kernels/model/host/kernel.hpp"
#include "kernels/model/host/onnx_file.hpp"

namespace flagrace::kernels::model::testing {
namespace {

std::string written;
strings timers;

[[noreturn]] void stop(const char* reason) { throw std::runtime_error(reason); }

}  // namespace

strings module_names() { return split(FLAGRACE_MODEL_MODULES, " "); }

const flagrace_module& module_named(const std::string& name) {
  const fs::path file = fs::path(FLAGRACE_MODEL_MODULE_DIR) / ("libmodel_module_" + name + ".so");
  void* library = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) stop(dlerror());
  return *reinterpret_cast<decltype(&flagrace_get_module)>(dlsym(library, "flagrace_get_module"))();
}

const flagrace_host& recording_host() {
  static const flagrace_host host = [] {
    flagrace_host made{};
    made.timed = [](const char* timer, void (*body)(void*), void* argument) {
      timers.emplace_back(timer);
      body(argument);
    };
    made.describe = [](const char*, const char*) {};
    made.write_output = [](const void* bytes, std::size_t size) {
      if (size > 0) written.append(static_cast<const char*>(bytes), size);
    };
    made.skip = made.fail = stop;
    return made;
  }();
  return host;
}

strings take_timers() { return std::exchange(timers, {}); }

std::unique_ptr<problem> prepared(const fs::path& input, const key_values& keys) {
  const kernel model_kernel = make_kernel();
  settings values(model_kernel.keys);
  values.set("tolerance", "1e-4", "test");
  for (const auto& [name, value] : keys) values.set(name, value, "test");
  return model_kernel.prepare(input, values, {});
}

std::unique_ptr<problem> prepared(const graph& model, const key_values& keys) {
  static const scratch_folder folder;
  write_file(folder / "net.onnx", serialise(model));
  return prepared(folder / "net.onnx", keys);
}

std::string output_of(const flagrace_module& module, std::string_view input) {
  void* session = module.open(&recording_host(), input.data(), input.size());
  module.bind(session);
  module.run(session, 0, 1);
  module.output(session);
  module.close(session);
  return std::exchange(written, {});
}

::testing::AssertionResult passes_everywhere(problem& work, const strings& modules) {
  for (const std::string& name : modules) {
    const judgement verdict = work.judge(output_of(module_named(name), work.input()));
    if (!verdict.is_right || !verdict.checked)
      return ::testing::AssertionFailure() << name << ": " << verdict.reason;
  }
  return ::testing::AssertionSuccess();
}

strings steps_of(const graph& model, key_values keys) {
  keys["layers"] = "true";
  const auto work = prepared(model, keys);
  EXPECT_TRUE(passes_everywhere(*work));
  strings holds;
  for (const layer_info& each : work->info().layers) holds.push_back(each.holds);
  return holds;
}

}  // namespace flagrace::kernels::model::testing
