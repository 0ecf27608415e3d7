#include "results/data/encode.hpp"

#include <nlohmann/json.hpp>

#include "results/data/explanation_schema.hpp"
#include "results/data/names.hpp"

namespace flagrace::results {
namespace {

using json = nlohmann::ordered_json;

template <class Value>
json to_json(const Value& value);

struct field_writer {
  json& object;

  void required(const char* name, const auto& value) { object[name] = to_json(value); }

  template <class Value>
  void operator()(const char* name, const Value& value) {
    if constexpr (requires { value.has_value(); }) {
      if (value) required(name, *value);
    } else if constexpr (requires { value.empty(); }) {
      if (!value.empty()) required(name, value);
    } else if constexpr (std::is_same_v<Value, bool>) {
      if (value) required(name, value);
    } else {
      required(name, value);
    }
  }
};

json with_fields(json object, const auto& value) {
  field_writer field{object};
  describe(field, value);
  return object;
}

template <class Value>
json to_json(const Value& value) {
  if constexpr (std::is_enum_v<Value>) {
    return std::string(name_of(value));
  } else if constexpr (std::is_arithmetic_v<Value> || std::is_same_v<Value, std::string>) {
    return value;
  } else if constexpr (requires { value.begin()->second; }) {
    json object = json::object();
    for (const auto& entry : value) object[entry.first] = to_json(entry.second);
    return object;
  } else if constexpr (requires { value.begin(); }) {
    json list = json::array();
    for (const auto& entry : value) list.push_back(to_json(entry));
    return list;
  } else {
    return with_fields(json::object(), value);
  }
}

/// A reason may quote a program's output, which need not be UTF-8.
std::string text_of(const json& value, int indent = -1) {
  return value.dump(indent, ' ', false, json::error_handler_t::replace);
}

std::string line_of(std::string_view type, const auto& value) {
  return text_of(with_fields(json{{"type", std::string(type)}}, value)) + '\n';
}

}  // namespace

std::string encode_line(const record& entry) {
  return std::visit([&](const auto& it) { return line_of(record_types[entry.index()], it); },
                    entry);
}

std::string encode_line(const merge_mark& mark) { return line_of(merge_mark::type, mark); }

std::string encode_run_info(const run_info& info) {
  return text_of(with_fields(json{{"format_version", format_version}}, info), 2) + '\n';
}

std::string encode_explanation(const explanation& found) { return text_of(to_json(found)); }

std::string renumber_line(std::string_view line, std::int64_t offset) {
  json object = json::parse(line);
  for (const char* name : {"block", "worker"}) {
    const auto found = object.find(name);
    if (found != object.end() && found->is_number()) *found = found->get<std::int64_t>() + offset;
  }
  return text_of(object) + '\n';
}

std::string json_string(std::string_view text) { return text_of(std::string(text)); }

}  // namespace flagrace::results
