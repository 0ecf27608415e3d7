#include "kernels/model/host/onnx_file.hpp"

#include <fmt/core.h>
#include <onnx.pb.h>

#include <algorithm>
#include <charconv>
#include <fstream>
#include <set>
#include <utility>

#include "kernels/model/host/in_context.hpp"
#include "support/error.hpp"

namespace flagrace::kernels::model {
namespace {

/// Protobuf parses no message of 2 GiB or more.
constexpr std::size_t max_file_bytes = (std::size_t{1} << 31) - 1;
constexpr std::size_t max_external_bytes = std::size_t{1} << 32;
constexpr int max_nodes = 150'000;

std::size_t extent_of(std::int64_t stated) {
  if (stated < 0) throw input_error(fmt::format("it has the negative extent {}", stated));
  return static_cast<std::size_t>(stated);
}

std::size_t byte_count(const std::string& text) {
  std::size_t count = 0;
  const auto [end, status] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (status != std::errc() || end != text.data() + text.size()) {
    throw input_error(fmt::format("\"{}\" is not a number of bytes", printable(text)));
  }
  return count;
}

template <class Stored, class Field>
std::string packed(const Field& field) {
  const std::vector<Stored> values(field.begin(), field.end());
  if (values.empty()) return {};
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(Stored)};
}

/// Takes the values out of tensor messages, and out of the files that they name.
class tensor_reader {
 public:
  explicit tensor_reader(fs::path folder) : folder_(std::move(folder)) {}

  tensor take(onnx::TensorProto& message) {
    return in_context(fmt::format("tensor \"{}\"", printable(message.name())), [&] {
      const auto type = static_cast<element_type>(message.data_type());
      dims shape;
      for (const std::int64_t extent : message.dims()) shape.push_back(extent_of(extent));
      const std::size_t size = count_of(shape) * size_of(type);
      if (size_of(type) == 0) return tensor{type, shape};
      std::string bytes = message.data_location() == onnx::TensorProto::EXTERNAL
                              ? external_bytes(message, size)
                              : inline_bytes(message, type);
      if (bytes.size() != size) {
        throw input_error(fmt::format("its shape {} needs {} bytes, and it holds {}",
                                      describe(shape), size, bytes.size()),
                          "export the model again");
      }
      return tensor::of_bytes(type, shape, std::move(bytes));
    });
  }

  const std::vector<fs::path>& files() const { return files_; }

 private:
  static std::string inline_bytes(onnx::TensorProto& message, element_type type) {
    if (message.has_raw_data()) return std::move(*message.mutable_raw_data());
    if (type == element_type::float32) return packed<float>(message.float_data());
    if (type == element_type::float64) return packed<double>(message.double_data());
    if (type == element_type::int64) return packed<std::int64_t>(message.int64_data());
    if (type == element_type::int32) return packed<std::int32_t>(message.int32_data());
    return packed<std::uint8_t>(message.int32_data());
  }

  /// The file that `location` names, which must lie in the folder even when links are followed.
  fs::path beside_model(const std::string& location) const {
    std::error_code failure;
    const fs::path home = fs::canonical(folder_.empty() ? "." : folder_, failure);
    const fs::path inside = fs::weakly_canonical(home / location, failure).lexically_relative(home);
    if (location.empty() || fs::path(location).is_absolute() || inside.empty() ||
        *inside.begin() == "..") {
      throw input_error(fmt::format("its external file \"{}\" is outside the model's folder",
                                    printable(location)),
                        "save the weights beside the model");
    }
    if (!fs::is_regular_file(home / inside, failure)) {
      throw input_error(fmt::format("its external file \"{}\" is missing", printable(location)),
                        "copy the weight files along with the model");
    }
    return folder_ / location;
  }

  std::string external_bytes(const onnx::TensorProto& message, std::size_t size) {
    std::string location;
    std::size_t offset = 0;
    std::size_t length = size;
    for (const auto& entry : message.external_data()) {
      if (entry.key() == "location") location = entry.value();
      if (entry.key() == "offset") offset = byte_count(entry.value());
      if (entry.key() == "length") length = byte_count(entry.value());
    }
    const fs::path path = beside_model(location);
    const std::size_t available = fs::file_size(path);
    if (offset > available || length > available - offset) {
      throw input_error(fmt::format("its external file \"{}\" ends after {} bytes, too early",
                                    printable(location), available),
                        "copy the file again");
    }
    if ((external_total_ += length) > max_external_bytes) {
      throw input_error("the external weights are past the limit of 4 GiB");
    }
    std::string bytes(length, '\0');
    std::ifstream file(path, std::ios::binary);
    if (!file.seekg(static_cast<std::streamoff>(offset))
             .read(bytes.data(), static_cast<std::streamsize>(length))) {
      throw input_error(
          fmt::format("its external file \"{}\" cannot be read", printable(location)));
    }
    if (std::find(files_.begin(), files_.end(), path) == files_.end()) files_.push_back(path);
    return bytes;
  }

  fs::path folder_;
  std::vector<fs::path> files_;
  std::size_t external_total_ = 0;
};

bool is_own_domain(const std::string& domain) { return domain.empty() || domain == "ai.onnx"; }

graph graph_of(onnx::GraphProto& body, tensor_reader& tensors);

attribute attribute_of(onnx::AttributeProto& message, tensor_reader& tensors) {
  switch (message.type()) {
    case onnx::AttributeProto::INT:
      return message.i();
    case onnx::AttributeProto::FLOAT:
      return message.f();
    case onnx::AttributeProto::STRING:
      return message.s();
    case onnx::AttributeProto::INTS:
      return integers(message.ints().begin(), message.ints().end());
    case onnx::AttributeProto::FLOATS:
      return std::vector<float>(message.floats().begin(), message.floats().end());
    case onnx::AttributeProto::STRINGS:
      return strings(message.strings().begin(), message.strings().end());
    case onnx::AttributeProto::TENSOR:
      return tensors.take(*message.mutable_t());
    case onnx::AttributeProto::GRAPH:
      return std::make_shared<const graph>(graph_of(*message.mutable_g(), tensors));
    default:
      return {};
  }
}

void add_captures(const graph& body, strings& captures) {
  std::set<std::string> own = {""};
  for (const declaration& each : body.inputs) own.insert(each.name);
  for (const auto& each : body.initializers) own.insert(each.first);
  for (const node& each : body.nodes) own.insert(each.outputs.begin(), each.outputs.end());
  const auto read = [&](const std::string& name) {
    if (own.insert(name).second) captures.push_back(name);
  };
  for (const declaration& each : body.outputs) read(each.name);
  for (const node& each : body.nodes) {
    std::ranges::for_each(each.inputs, read);
    std::ranges::for_each(each.captures, read);
  }
}

node node_of(onnx::NodeProto& message, tensor_reader& tensors) {
  node result;
  result.op_type = is_own_domain(message.domain()) ? message.op_type()
                                                   : message.domain() + "." + message.op_type();
  result.name = message.name();
  result.inputs.assign(message.input().begin(), message.input().end());
  result.outputs.assign(message.output().begin(), message.output().end());
  for (onnx::AttributeProto& each : *message.mutable_attribute()) {
    result.attributes[each.name()] = attribute_of(each, tensors);
    if (const auto* body = std::get_if<subgraph>(&result.attributes[each.name()])) {
      add_captures(**body, result.captures);
    }
  }
  return result;
}

declaration declaration_of(const onnx::ValueInfoProto& message) {
  const onnx::TypeProto::Tensor& type = message.type().tensor_type();
  declaration result{message.name(), static_cast<element_type>(type.elem_type())};
  if (!type.has_shape()) return result;
  std::vector<dimension> shape;
  for (const auto& stated : type.shape().dim()) {
    shape.push_back({std::nullopt, stated.dim_param()});
    // Some exporters write -1 for a dynamic extent.
    if (stated.has_dim_value() && stated.dim_value() >= 0) {
      shape.back().extent = static_cast<std::size_t>(stated.dim_value());
    }
  }
  result.shape = std::move(shape);
  return result;
}

/// Protobuf limits how deeply these nest.
graph graph_of(onnx::GraphProto& body, tensor_reader& tensors) {
  graph result;
  if (!body.sparse_initializer().empty()) {
    throw input_error("sparse initializers are not supported", "export the weights as dense");
  }
  if (body.node_size() > max_nodes) {
    throw input_error(
        fmt::format("a graph has {} nodes, and the limit is {}", body.node_size(), max_nodes),
        "export it with constant folding, or in parts");
  }
  for (onnx::TensorProto& each : *body.mutable_initializer()) {
    result.initializers[each.name()] = tensors.take(each);
  }
  for (onnx::NodeProto& each : *body.mutable_node()) result.nodes.push_back(node_of(each, tensors));
  for (const auto& each : body.input()) {
    if (!result.initializers.contains(each.name())) result.inputs.push_back(declaration_of(each));
  }
  for (const auto& each : body.output()) result.outputs.push_back(declaration_of(each));
  return result;
}

void store(const std::string& name, const tensor& values, onnx::TensorProto& message) {
  message.set_name(name);
  message.set_data_type(static_cast<std::int32_t>(values.type));
  for (const std::size_t extent : values.shape) message.add_dims(static_cast<std::int64_t>(extent));
  message.set_raw_data(std::string(values.bytes));
}

void store(const declaration& source, onnx::ValueInfoProto& message) {
  message.set_name(source.name);
  onnx::TypeProto::Tensor& type = *message.mutable_type()->mutable_tensor_type();
  type.set_elem_type(static_cast<std::int32_t>(source.type));
  if (!source.shape) return;
  onnx::TensorShapeProto& shape = *type.mutable_shape();
  for (const dimension& each : *source.shape) {
    if (each.extent) {
      shape.add_dim()->set_dim_value(static_cast<std::int64_t>(*each.extent));
    } else {
      shape.add_dim()->set_dim_param(each.name);
    }
  }
}

void store(const graph& model, onnx::GraphProto& body);

void store(const attribute& source, onnx::AttributeProto& message) {
  if (const auto* whole = std::get_if<std::int64_t>(&source)) {
    message.set_type(onnx::AttributeProto::INT);
    message.set_i(*whole);
  } else if (const auto* real = std::get_if<float>(&source)) {
    message.set_type(onnx::AttributeProto::FLOAT);
    message.set_f(*real);
  } else if (const auto* text = std::get_if<std::string>(&source)) {
    message.set_type(onnx::AttributeProto::STRING);
    message.set_s(*text);
  } else if (const auto* wholes = std::get_if<integers>(&source)) {
    message.set_type(onnx::AttributeProto::INTS);
    message.mutable_ints()->Add(wholes->begin(), wholes->end());
  } else if (const auto* reals = std::get_if<std::vector<float>>(&source)) {
    message.set_type(onnx::AttributeProto::FLOATS);
    message.mutable_floats()->Add(reals->begin(), reals->end());
  } else if (const auto* texts = std::get_if<strings>(&source)) {
    message.set_type(onnx::AttributeProto::STRINGS);
    for (const std::string& each : *texts) message.add_strings(each);
  } else if (const auto* body = std::get_if<subgraph>(&source)) {
    message.set_type(onnx::AttributeProto::GRAPH);
    store(**body, *message.mutable_g());
  } else if (const auto* values = std::get_if<tensor>(&source)) {
    message.set_type(onnx::AttributeProto::TENSOR);
    store("", *values, *message.mutable_t());
  }
}

void store(const graph& model, onnx::GraphProto& body) {
  body.set_name("model");
  for (const declaration& each : model.inputs) store(each, *body.add_input());
  for (const declaration& each : model.outputs) store(each, *body.add_output());
  for (const auto& [name, values] : model.initializers)
    store(name, values, *body.add_initializer());
  for (const node& each : model.nodes) {
    onnx::NodeProto& stored = *body.add_node();
    stored.set_op_type(each.op_type);
    stored.set_name(each.name);
    for (const std::string& name : each.inputs) stored.add_input(name);
    for (const std::string& name : each.outputs) stored.add_output(name);
    for (const auto& [name, value] : each.attributes) {
      onnx::AttributeProto& stored_attribute = *stored.add_attribute();
      stored_attribute.set_name(name);
      store(value, stored_attribute);
    }
  }
}

}  // namespace

graph parse_model(std::string_view bytes, const fs::path& folder) {
  if (bytes.starts_with("version https://git-lfs")) {
    throw input_error("this is a Git LFS pointer, not the model", "run git lfs pull");
  }
  onnx::ModelProto message;
  if (!message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())) ||
      !message.has_graph() || message.opset_import().empty()) {
    throw input_error("this is not an ONNX model, or it is cut short",
                      "copy or export the model again");
  }
  tensor_reader tensors(folder);
  graph result = graph_of(*message.mutable_graph(), tensors);
  for (const auto& imported : message.opset_import()) {
    if (is_own_domain(imported.domain())) result.opset = imported.version();
  }
  result.external_files = tensors.files();
  return result;
}

graph read_model(const fs::path& path) {
  const std::string bytes = read_file(path, max_file_bytes);
  return in_context(path.string(), [&] { return parse_model(bytes, path.parent_path()); });
}

std::string serialise(const graph& model) {
  onnx::ModelProto message;
  message.set_ir_version(7);
  message.set_producer_name("flagrace");
  message.add_opset_import()->set_version(model.opset);
  store(model, *message.mutable_graph());
  return message.SerializeAsString();
}

named_tensor read_tensor(const fs::path& path) {
  const std::string bytes = read_file(path, max_file_bytes);
  return in_context(path.string(), [&] {
    onnx::TensorProto message;
    if (!message.ParseFromString(bytes) || !message.has_data_type()) {
      throw input_error("this is not an ONNX tensor, or it is cut short", "save the tensor again");
    }
    return named_tensor{message.name(), tensor_reader(path.parent_path()).take(message)};
  });
}

std::string serialise(const named_tensor& source) {
  onnx::TensorProto message;
  store(source.name, source.values, message);
  return message.SerializeAsString();
}

}  // namespace flagrace::kernels::model
