// OpenVINO as a module, to be checked and raced like any variant: its C API, on one thread, in
// float32, and compiled for the very shapes that are timed. Its runtime sends no telemetry unless a
// program registers a handler for it, as its Python converter does and this does not.

#include "kernels/module.hpp"

// flagrace builds this only where the library is found, but linters read it everywhere.
#if __has_include(<openvino/c/openvino.h>)
#include <openvino/c/openvino.h>

#include <cstdint>
#include <numeric>
#include <string>
#include <utility>

#include "kernels/model/input.hpp"
#include "kernels/model/peer.hpp"

namespace flagrace::kernels::model {
namespace {

/// The library, and what the `load` phase leaves for `open`.
struct runtime {
  const flagrace_host* host = nullptr;
  ov_core_t* core = nullptr;
  ov_model_t* loaded = nullptr;
};

runtime vino;

void check(ov_status_e status) {
  if (status == OK) return;
  const char* detail = ov_get_last_err_msg();
  std::string text = detail != nullptr ? detail : ov_get_error_info(status);
  // The cause comes last, after the places that it passed through.
  text.erase(text.find_last_not_of('\n') + 1);
  vino.host->fail(("OpenVINO: " + text.substr(text.rfind('\n') + 1)).c_str());
}

void start(const flagrace_host* host) {
  vino.host = host;
  if (vino.core != nullptr) return;
  ov_version_t version{};
  check(ov_get_openvino_version(&version));
  const std::string build = version.buildNumber;
  host->describe("openvino", build.substr(0, build.find('-')).c_str());
  ov_version_free(&version);
  check(ov_core_create(&vino.core));
}

owned<ov_model_t> read_model(const prepared_input& source) {
  if (vino.loaded != nullptr) return {std::exchange(vino.loaded, nullptr), ov_model_free};
  if (!source.path.empty())
    return make<check>(ov_model_free, ov_core_read_model, vino.core, source.path.data(), nullptr);
  return make<check>(ov_model_free, ov_core_read_model_from_memory_buffer, vino.core,
                     source.model_bytes.data(), source.model_bytes.size(), nullptr);
}

void load(const flagrace_host* host, const void* input, std::size_t /*size*/) {
  start(host);
  vino.loaded = read_model(*static_cast<const prepared_input*>(input)).release();
}

ov_element_type_e type_of(const feed& each) {
  // By ONNX's codes.
  return each.type == 6 ? I32 : each.type == 7 ? I64 : each.type == 9 ? BOOLEAN : F32;
}

/// The model, compiled for the shapes of one evaluation.
class request {
 public:
  request(const prepared_input& source, std::size_t number)
      : feeds_(source.evaluations[number].feeds) {
    const owned<ov_model_t> model = read_model(source);
    check(ov_model_outputs_size(model.get(), &outputs_));
    std::vector<std::vector<ov_dimension_t>> extents(feeds_.size());
    std::vector<ov_partial_shape_t> shapes;
    for (std::size_t i = 0; i < feeds_.size(); ++i) {
      for (const std::size_t each : feeds_[i].shape) {
        extents[i].push_back({static_cast<std::int64_t>(each), static_cast<std::int64_t>(each)});
      }
      const auto rank = static_cast<std::int64_t>(extents[i].size());
      shapes.push_back({{rank, rank}, extents[i].data()});
    }
    std::vector<std::size_t> ports(shapes.size());
    std::iota(ports.begin(), ports.end(), 0);
    if (!ports.empty())
      check(
          ov_model_reshape_by_port_indexes(model.get(), ports.data(), shapes.data(), ports.size()));

    ov_compiled_model_t* compiled = nullptr;
    check(ov_core_compile_model(
        vino.core, model.get(), "CPU", 8, &compiled, ov_property_key_inference_num_threads, "1",
        ov_property_key_num_streams, "1", ov_property_key_hint_inference_precision, "f32",
        ov_property_key_hint_enable_cpu_pinning, "NO"));
    compiled_.reset(compiled);
    request_ = make<check>(ov_infer_request_free, ov_compiled_model_create_infer_request, compiled);
  }

  /// Binds the inputs where they lie.
  void bind() {
    for (std::size_t i = 0; i < feeds_.size(); ++i) {
      std::vector<std::int64_t> extents(feeds_[i].shape.begin(), feeds_[i].shape.end());
      const ov_shape_t shape = {static_cast<std::int64_t>(extents.size()), extents.data()};
      const auto tensor =
          make<check>(ov_tensor_free, ov_tensor_create_from_host_ptr, type_of(feeds_[i]), shape,
                      const_cast<char*>(feeds_[i].bytes.data()));
      check(ov_infer_request_set_input_tensor_by_index(request_.get(), i, tensor.get()));
    }
  }

  void evaluate() { check(ov_infer_request_infer(request_.get())); }

  void write_outputs() {
    evaluate();
    for (std::size_t k = 0; k < outputs_; ++k) {
      const auto tensor = make<check>(ov_tensor_free, ov_infer_request_get_output_tensor_by_index,
                                      request_.get(), k);
      ov_element_type_e type{};
      std::size_t count = 0;
      void* data = nullptr;
      check(ov_tensor_get_element_type(tensor.get(), &type));
      check(ov_tensor_get_size(tensor.get(), &count));
      check(ov_tensor_data(tensor.get(), &data));
      if (type != F32 && type != I32 && type != I64 && type != BOOLEAN) {
        vino.host->fail("OpenVINO gave an output of an unsupported type");
      }
      (type == F32   ? write_as_floats<float>
       : type == I32 ? write_as_floats<std::int32_t>
       : type == I64 ? write_as_floats<std::int64_t>
                     : write_as_floats<std::uint8_t>)(*vino.host, data, count);
    }
  }

 private:
  const relative_span<feed>& feeds_;
  std::size_t outputs_ = 0;
  owned<ov_compiled_model_t> compiled_{nullptr, ov_compiled_model_free};
  owned<ov_infer_request_t> request_{nullptr, ov_infer_request_free};
};

struct session {
  explicit session(const prepared_input& prepared) : input(prepared), timed(prepared, 0) {}

  const prepared_input& input;
  request timed;
};

session& session_at(void* address) { return *static_cast<session*>(address); }

void* open(const flagrace_host* host, const void* input, std::size_t /*size*/) {
  start(host);
  return new session(*static_cast<const prepared_input*>(input));
}

void close(void* address) { delete &session_at(address); }

void bind(void* address) { session_at(address).timed.bind(); }

void run(void* address, std::uint64_t /*first_item*/, std::uint64_t items) {
  for (; items > 0; --items) session_at(address).timed.evaluate();
}

void output(void* address) {
  session& current = session_at(address);
  current.timed.write_outputs();
  for (std::size_t i = 1; i < current.input.evaluations.size(); ++i) {
    request other(current.input, i);
    other.bind();
    other.write_outputs();
  }
}

constexpr flagrace_module entries = {
    flagrace_abi_version, open, close, run, output, bind, nullptr, nullptr, load};

}  // namespace
}  // namespace flagrace::kernels::model

const flagrace_module* flagrace_get_module() { return &flagrace::kernels::model::entries; }
#endif
