#include "results/data/decode.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <simdjson.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <utility>

#include "results/data/explanation_schema.hpp"
#include "results/data/measurements.hpp"
#include "results/data/names.hpp"
#include "support/error.hpp"

namespace flagrace::results {
namespace {

namespace dom = simdjson::dom;

constexpr std::size_t chunk_bytes = std::size_t{1} << 20;
constexpr std::size_t longest_line_bytes = std::size_t{1} << 28;

/// What is wrong with a document. Its reader adds the place.
struct damage : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A sample of a pass that a later version added. It is passed over, like an unknown type.
struct unknown_pass : std::exception {};

template <class Type>
Type as(dom::element source, std::string_view name) {
  Type value{};
  if (source.get(value) != simdjson::SUCCESS) {
    throw damage(fmt::format("\"{}\" has a value of the wrong kind", name));
  }
  return value;
}

template <class Value>
void read_value(dom::element source, std::string_view name, Value& value);

struct field_reader {
  dom::object object;

  bool operator()(std::string_view name, auto& value) const {
    dom::element found;
    if (object.at_key(name).get(found) != simdjson::SUCCESS || found.is_null()) return false;
    read_value(found, name, value);
    return true;
  }

  void required(std::string_view name, auto& value) const {
    if (!(*this)(name, value)) throw damage(fmt::format("\"{}\" is missing", name));
  }
};

template <class Enum>
Enum read_enum(std::string_view text, std::string_view name) {
  if constexpr (std::is_same_v<Enum, pass>) {
    if (const auto known = pass_named(text)) return *known;
    throw unknown_pass();
  } else if constexpr (std::is_same_v<Enum, status>) {
    if (const auto known = status_named(text)) return *known;
  } else if constexpr (std::is_same_v<Enum, race_method>) {
    if (const auto known = method_named(text)) return *known;
  } else if constexpr (std::is_same_v<Enum, agreement>) {
    if (const auto known = agreement_named(text)) return *known;
  } else {
    if (const auto known = metric_named(text)) return *known;
  }
  throw damage(fmt::format("\"{}\" cannot be \"{}\"", name, printable(text)));
}

template <class Value>
void read_value(dom::element source, std::string_view name, Value& value) {
  if constexpr (std::is_same_v<Value, std::string>) {
    value = as<std::string_view>(source, name);
  } else if constexpr (std::is_same_v<Value, bool>) {
    value = as<bool>(source, name);
  } else if constexpr (std::is_same_v<Value, double>) {
    // JSON has no spelling for what is not finite.
    value = source.is_null() ? unmeasured : as<double>(source, name);
  } else if constexpr (std::is_integral_v<Value>) {
    using wide = std::conditional_t<std::is_signed_v<Value>, std::int64_t, std::uint64_t>;
    const auto number = as<wide>(source, name);
    if (!std::in_range<Value>(number)) throw damage(fmt::format("\"{}\" is out of range", name));
    value = static_cast<Value>(number);
  } else if constexpr (std::is_enum_v<Value>) {
    value = read_enum<Value>(as<std::string_view>(source, name), name);
  } else if constexpr (requires { value.has_value(); }) {
    read_value(source, name, value.emplace());
  } else if constexpr (requires { value.begin()->second; }) {
    for (const dom::key_value_pair entry : as<dom::object>(source, name)) {
      const auto added = value.insert(value.end(), {std::string(entry.key), {}});
      read_value(entry.value, name, added->second);
    }
  } else if constexpr (requires { value.begin(); }) {
    for (const dom::element entry : as<dom::array>(source, name)) {
      read_value(entry, name, value.emplace_back());
    }
  } else {
    const field_reader field{as<dom::object>(source, name)};
    describe(field, value);
  }
}

/// Makes `entry` the record of this type, if there is one.
template <std::size_t Index = 0>
bool read_record(const field_reader& field, std::string_view type, record& entry) {
  if constexpr (Index < record_types.size()) {
    if (type != record_types[Index]) return read_record<Index + 1>(field, type, entry);
    describe(field, entry.emplace<Index>());
    return true;
  }
  return false;
}

class line_decoder {
 public:
  /// `text` is followed by simdjson's padding. The result lasts until the next call.
  stored_line decode(std::string_view text) {
    dom::object object;
    if (parser_.parse(text.data(), text.size(), false).get(object) != simdjson::SUCCESS) {
      throw damage("not a JSON object");
    }
    const field_reader field{object};
    std::string type;
    field.required("type", type);
    stored_line line{text};
    if (type == merge_mark::type) {
      mark_ = {};
      describe(field, mark_);
      line.mark = &mark_;
    }
    try {
      if (read_record(field, type, entry_)) line.entry = &entry_;
    } catch (const unknown_pass&) {
      line.entry = nullptr;
    }
    return line;
  }

 private:
  dom::parser parser_;
  record entry_;
  merge_mark mark_;
};

[[noreturn]] void fail_to_read(const fs::path& file) {
  throw input_error(fmt::format("cannot read {}: {}", file.string(), std::strerror(errno)),
                    "check the path and its permissions");
}

/// Adds a chunk of the file to `buffer`, and keeps padding behind it. Returns false at the end.
bool read_chunk(int descriptor, std::uint64_t offset, std::string& buffer, const fs::path& file) {
  const std::size_t kept = buffer.size();
  buffer.resize(kept + chunk_bytes + simdjson::SIMDJSON_PADDING);
  ssize_t count = 0;
  while ((count = ::pread(descriptor, &buffer[kept], chunk_bytes, static_cast<off_t>(offset))) <
         0) {
    if (errno != EINTR) fail_to_read(file);
  }
  buffer.resize(kept + static_cast<std::size_t>(count));
  // A CR alone ends a line too. One at the very end waits for what follows it.
  for (std::size_t at = buffer.find('\r', kept > 0 ? kept - 1 : 0);
       at != std::string::npos && at + 1 < buffer.size(); at = buffer.find('\r', at + 1)) {
    if (buffer[at + 1] != '\n') buffer[at] = '\n';
  }
  return count > 0;
}

}  // namespace

void read_lines(const fs::path& file, std::uint64_t start,
                const std::function<void(const stored_line&)>& visit) {
  const unique_fd source(::open(file.c_str(), O_RDONLY | O_CLOEXEC));
  if (!source && errno == ENOENT) return;
  if (!source) fail_to_read(file);

  line_decoder decoder;
  std::uint64_t number = 1;
  const auto take = [&](std::string_view text, std::uint64_t end) {
    if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
    if (trim(text).empty()) return;
    stored_line line = decoder.decode(text);
    line.end = end;
    visit(line);
  };
  try {
    std::string buffer;
    std::uint64_t offset = start;
    while (read_chunk(source.get(), offset + buffer.size(), buffer, file)) {
      std::size_t from = 0;
      for (std::size_t to = 0; (to = buffer.find('\n', from)) != std::string::npos; ++number) {
        take(std::string_view(buffer).substr(from, to - from), offset + to + 1);
        from = to + 1;
      }
      buffer.erase(0, from);
      offset += from;
      if (buffer.size() > longest_line_bytes) throw damage("longer than the limit of 256 MiB");
    }
    if (is_json(buffer)) take(buffer, offset + buffer.size());
  } catch (const damage& problem) {
    const std::string after = start > 0 ? fmt::format(" (counted from byte {})", start) : "";
    throw input_error(fmt::format("{}:{}{}: {}", file.string(), number, after, problem.what()),
                      "restore the file, or delete that line: the others are still good");
  }
}

bool is_json(std::string_view text) {
  dom::parser parser;
  return !text.empty() && parser.parse(text.data(), text.size()).error() == simdjson::SUCCESS;
}

run_info decode_run_info(const std::string& text, const std::string& place) {
  try {
    dom::parser parser;
    dom::object object;
    if (parser.parse(text).get(object) != simdjson::SUCCESS) {
      throw damage("not a JSON object; it may have been cut short");
    }
    const field_reader field{object};
    int version = 0;
    field.required("format_version", version);
    if (version > format_version) {
      throw input_error(fmt::format("{}: format version {} is newer than this flagrace reads ({})",
                                    place, version, format_version),
                        "update flagrace");
    }
    run_info info;
    describe(field, info);
    return info;
  } catch (const damage& problem) {
    throw input_error(fmt::format("{}: {}", place, problem.what()),
                      "restore the file as flagrace wrote it");
  }
}

}  // namespace flagrace::results
