// ONNX Runtime as a module, to be checked and raced like any variant: its C API with I/O binding,
// on one thread, with all graph optimisations.

#include "kernels/module.hpp"

// flagrace builds this only where the library is found, but linters read it everywhere.
#if __has_include(<onnxruntime_c_api.h>)
#include <onnxruntime_c_api.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

#include "kernels/model/input.hpp"
#include "kernels/model/peer.hpp"

namespace flagrace::kernels::model {
namespace {

/// The library, and what the `load` phase leaves for `open`.
struct runtime {
  const flagrace_host* host = nullptr;
  const OrtApi* api = nullptr;
  OrtEnv* environment = nullptr;
  std::vector<char> file_bytes;
};

runtime ort;

void check(OrtStatus* status) {
  if (status == nullptr) return;
  ort.host->fail(("ONNX Runtime: " + std::string(ort.api->GetErrorMessage(status))).c_str());
}

void start(const flagrace_host* host) {
  ort.host = host;
  if (ort.api != nullptr) return;
  // Recent versions start an uploader with the environment, before the API can be told not to.
  ::setenv("ORT_DISABLE_TELEMETRY", "1", 1);
  host->describe("onnxruntime", OrtGetApiBase()->GetVersionString());
  ort.api = OrtGetApiBase()->GetApi(ORT_API_VERSION);
  if (ort.api == nullptr) host->skip("the ONNX Runtime library is older than its headers");
  check(ort.api->CreateEnv(ORT_LOGGING_LEVEL_ERROR, "flagrace", &ort.environment));
  check(ort.api->DisableTelemetryEvents(ort.environment));
}

/// Starts the library and reads the file. The API parses a model only as it creates a session.
void load(const flagrace_host* host, const void* input, std::size_t /*size*/) {
  start(host);
  const prepared_input& source = *static_cast<const prepared_input*>(input);
  if (source.path.empty() || source.has_external_weights) return;
  std::FILE* file = std::fopen(source.path.data(), "rb");
  const long size = file != nullptr && std::fseek(file, 0, SEEK_END) == 0 ? std::ftell(file) : -1;
  if (size >= 0) {
    std::rewind(file);
    ort.file_bytes.resize(static_cast<std::size_t>(size));
  }
  if (size < 0 ||
      std::fread(ort.file_bytes.data(), 1, ort.file_bytes.size(), file) != ort.file_bytes.size()) {
    host->fail((std::string(source.path.data()) + " cannot be read").c_str());
  }
  if (file != nullptr) std::fclose(file);
}

owned<OrtSession> create_session(const prepared_input& source) {
  const OrtApi& api = *ort.api;
  const auto options = make<check>(api.ReleaseSessionOptions, api.CreateSessionOptions);
  check(api.SetIntraOpNumThreads(options.get(), 1));
  check(api.SetInterOpNumThreads(options.get(), 1));
  check(api.SetSessionGraphOptimizationLevel(options.get(), ORT_ENABLE_ALL));
  const std::vector<char> loaded = std::move(ort.file_bytes);
  if (!source.path.empty() && loaded.empty()) {
    return make<check>(api.ReleaseSession, api.CreateSession, ort.environment, source.path.data(),
                       options.get());
  }
  return make<check>(api.ReleaseSession, api.CreateSessionFromArray, ort.environment,
                     loaded.empty() ? source.model_bytes.data() : loaded.data(),
                     loaded.empty() ? source.model_bytes.size() : loaded.size(), options.get());
}

class session {
 public:
  explicit session(const prepared_input& source)
      : api_(*ort.api),
        source_(source),
        session_(create_session(source)),
        memory_(make<check>(api_.ReleaseMemoryInfo, api_.CreateCpuMemoryInfo, OrtArenaAllocator,
                            OrtMemTypeDefault)),
        binding_(make<check>(api_.ReleaseIoBinding, api_.CreateIoBinding, session_.get())),
        run_options_(make<check>(api_.ReleaseRunOptions, api_.CreateRunOptions)) {
    check(api_.GetAllocatorWithDefaultOptions(&allocator_));
    std::size_t outputs = 0;
    check(api_.SessionGetOutputCount(session_.get(), &outputs));
    for (std::size_t i = 0; i < outputs; ++i) {
      char* name = nullptr;
      check(api_.SessionGetOutputName(session_.get(), i, allocator_, &name));
      output_names_.emplace_back(name);
      check(api_.AllocatorFree(allocator_, name));
    }
  }

  /// Binds the inputs where they lie. The library allocates the outputs in the first evaluation,
  /// and writes into the same ones from then on.
  void bind(std::size_t evaluation) {
    for (const feed& each : source_.evaluations[evaluation].feeds) {
      const std::vector<std::int64_t> shape(each.shape.begin(), each.shape.end());
      const auto value =
          make<check>(api_.ReleaseValue, api_.CreateTensorWithDataAsOrtValue, memory_.get(),
                      const_cast<char*>(each.bytes.data()), each.bytes.size(), shape.data(),
                      shape.size(), static_cast<ONNXTensorElementDataType>(each.type));
      check(api_.BindInput(binding_.get(), each.name.data(), value.get()));
    }
    for (const std::string& name : output_names_)
      check(api_.BindOutputToDevice(binding_.get(), name.c_str(), memory_.get()));
  }

  void evaluate() {
    check(api_.RunWithBinding(session_.get(), run_options_.get(), binding_.get()));
  }

  void write_all_outputs() {
    for (std::size_t i = 0; i < source_.evaluations.size(); ++i) {
      bind(i);
      evaluate();
      OrtValue** values = nullptr;
      std::size_t count = 0;
      check(api_.GetBoundOutputValues(binding_.get(), allocator_, &values, &count));
      for (std::size_t k = 0; k < count; ++k) write_output({values[k], api_.ReleaseValue});
      check(api_.AllocatorFree(allocator_, static_cast<void*>(values)));
    }
    bind(0);
  }

 private:
  void write_output(const owned<OrtValue>& value) const {
    const auto info =
        make<check>(api_.ReleaseTensorTypeAndShapeInfo, api_.GetTensorTypeAndShape, value.get());
    ONNXTensorElementDataType type{};
    std::size_t count = 0;
    void* data = nullptr;
    check(api_.GetTensorElementType(info.get(), &type));
    check(api_.GetTensorShapeElementCount(info.get(), &count));
    check(api_.GetTensorMutableData(value.get(), &data));
    switch (type) {
      case ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT:
        return write_as_floats<float>(*ort.host, data, count);
      case ONNX_TENSOR_ELEMENT_DATA_TYPE_DOUBLE:
        return write_as_floats<double>(*ort.host, data, count);
      case ONNX_TENSOR_ELEMENT_DATA_TYPE_INT32:
        return write_as_floats<std::int32_t>(*ort.host, data, count);
      case ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64:
        return write_as_floats<std::int64_t>(*ort.host, data, count);
      case ONNX_TENSOR_ELEMENT_DATA_TYPE_BOOL:
        return write_as_floats<std::uint8_t>(*ort.host, data, count);
      default:
        ort.host->fail("ONNX Runtime gave an output of an unsupported type");
    }
  }

  const OrtApi& api_;
  const prepared_input& source_;
  owned<OrtSession> session_;
  owned<OrtMemoryInfo> memory_;
  owned<OrtIoBinding> binding_;
  owned<OrtRunOptions> run_options_;
  OrtAllocator* allocator_ = nullptr;
  std::vector<std::string> output_names_;
};

session& session_at(void* address) { return *static_cast<session*>(address); }

void* open(const flagrace_host* host, const void* input, std::size_t /*size*/) {
  start(host);
  return new session(*static_cast<const prepared_input*>(input));
}

void close(void* address) { delete &session_at(address); }

void bind(void* address) { session_at(address).bind(0); }

void run(void* address, std::uint64_t /*first_item*/, std::uint64_t items) {
  for (; items > 0; --items) session_at(address).evaluate();
}

void output(void* address) { session_at(address).write_all_outputs(); }

constexpr flagrace_module entries = {
    flagrace_abi_version, open, close, run, output, bind, nullptr, nullptr, load};

}  // namespace
}  // namespace flagrace::kernels::model

const flagrace_module* flagrace_get_module() { return &flagrace::kernels::model::entries; }
#endif
