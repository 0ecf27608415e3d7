#pragma once

// JSON as benchmark tools write it and as people capture it, which is not always JSON.

#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

namespace flagrace::results {

using json = nlohmann::ordered_json;

// Each reads a member of an object, and none throws, whatever the file holds in its place.

/// Null if it is absent.
const json& member(const json& object, const char* name);
/// Null, which has no items, unless it is an array or an object.
const json& items_in(const json& object, const char* name);
/// A string as it is, a number or boolean spelled out, and otherwise empty.
std::string text_in(const json& object, const char* name);
/// A finite number, whether written as one or as a string.
std::optional<double> number_in(const json& object, const char* name);
bool flag_in(const json& object, const char* name);

std::string as_text(const json& value);
std::optional<double> as_number(const json& value);

struct json_documents {
  std::vector<json> objects;
  /// Why reading stopped early, as `line: reason`; empty if it did not.
  std::string problem;
};

/// Every object that starts a line of `text`; console output around them is passed over.
/// `NaN`, `Infinity` and `inf` read as null, and a backslash that escapes nothing as itself.
json_documents find_json_objects(std::string_view text);

}  // namespace flagrace::results
