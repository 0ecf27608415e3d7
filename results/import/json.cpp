#include "results/import/json.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <nlohmann/json.hpp>
#include <utility>

#include "support/text.hpp"

namespace flagrace::results {
namespace {

constexpr std::size_t deepest_nesting = 64;
/// Google Benchmark writes half as many into a file of the largest size that is read.
constexpr std::size_t most_values = 16'000'000;
constexpr std::size_t most_documents = 100'000;
/// An object that keeps its order finds a member by going through them all.
constexpr std::size_t most_members = 10'000;
constexpr auto nowhere = std::string_view::npos;

std::size_t line_at(std::string_view text, std::size_t at) {
  return 1 + static_cast<std::size_t>(std::ranges::count(text.substr(0, at), '\n'));
}

/// The next `{` that starts a line and is followed by a key.
std::size_t next_object(std::string_view text, std::size_t from) {
  for (std::size_t at = text.find('{', from); at != nowhere; at = text.find('{', at + 1)) {
    const std::size_t before = at == 0 ? nowhere : text.find_last_not_of(" \t", at - 1);
    const std::size_t after = text.find_first_not_of(" \t\n", at + 1);
    const bool starts_line = before == nowhere || before < from || text[before] == '\n';
    if (starts_line && (after == nowhere || text[after] == '"')) return at;
  }
  return nowhere;
}

/// One object's text, rewritten as strict JSON with its lines where they were.
class repairer {
 public:
  /// `values` counts those of the whole file.
  repairer(std::string_view text, std::size_t start, std::size_t& values)
      : text_(text), at_(start), values_(values) {}

  /// Gives the reason if the object does not end, or passes a limit.
  std::string run() {
    // For each open bracket.
    std::vector<std::size_t> members;
    while (at_ < text_.size()) {
      const char letter = text_[at_];
      if (letter == '"') {
        copy_string();
      } else if (is_in_word(letter)) {
        copy_word();
      } else {
        if (letter == '}' || letter == ']') drop_trailing_comma();
        strict_ += text_[at_++];
        if (letter == '{' || letter == '[') members.push_back(0);
        if (letter == '}' || letter == ']') members.pop_back();
        if (members.empty()) return {};
        if (letter == ',' && ++values_ > most_values)
          return fmt::format("the JSON has more than the limit of {} values", most_values);
        if (letter == ':' && ++members.back() > most_members)
          return fmt::format("an object has more than the limit of {} members", most_members);
        if (members.size() > deepest_nesting) {
          return fmt::format("the JSON is nested more than {} levels deep", deepest_nesting);
        }
      }
    }
    return "the JSON is truncated: the file ends before its brackets close";
  }

  const std::string& strict() const { return strict_; }
  std::size_t position() const { return at_; }

 private:
  static bool is_in_word(char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '-' ||
           letter == '+' || letter == '.' || letter == '#' || letter == '(' || letter == ')';
  }

  bool is_escape() const {
    const std::string_view rest = text_.substr(at_ + 1, 5);
    if (rest.starts_with('u')) {
      return rest.size() == 5 && rest.find_first_not_of("0123456789abcdefABCDEF", 1) == nowhere;
    }
    return !rest.empty() && contains("\"\\/bfnrt", rest.substr(0, 1));
  }

  void copy_string() {
    std::string body;
    for (++at_; at_ < text_.size() && text_[at_] != '"' && text_[at_] != '\n'; ++at_) {
      if (text_[at_] == '\\') body += is_escape() ? text_[at_++] : '\\';
      body += text_[at_];
    }
    strict_ += '"';
    // Raw control characters and invalid UTF-8 are spelled `\xNN`, whose backslash needs escaping.
    const std::string spelled = printable(body);
    for (std::size_t at = 0; at < spelled.size(); ++at) {
      if (spelled[at] == '\\') strict_ += spelled[at + 1] == 'x' ? '\\' : spelled[at++];
      strict_ += spelled[at];
    }
    if (at_ < text_.size()) strict_ += text_[at_++];
  }

  void copy_word() {
    const std::size_t start = at_;
    while (at_ < text_.size() && is_in_word(text_[at_])) ++at_;
    const std::string_view word = text_.substr(start, at_ - start);
    const std::optional<double> number = parse_number(word);
    const bool is_msvc_non_finite = contains(word, "1.#");
    strict_ += (number && !std::isfinite(*number)) || is_msvc_non_finite ? "null" : word;
  }

  void drop_trailing_comma() {
    const std::size_t last = strict_.find_last_not_of(" \t\n");
    if (last != nowhere && strict_[last] == ',') strict_[last] = ' ';
  }

  std::string_view text_;
  std::size_t at_;
  std::size_t& values_;
  std::string strict_;
};

const json no_value;

}  // namespace

const json& member(const json& object, const char* name) {
  const auto found = object.find(name);
  return found != object.end() ? *found : no_value;
}

const json& items_in(const json& object, const char* name) {
  return member(object, name).is_structured() ? member(object, name) : no_value;
}

std::string text_in(const json& object, const char* name) { return as_text(member(object, name)); }

std::optional<double> number_in(const json& object, const char* name) {
  return as_number(member(object, name));
}

bool flag_in(const json& object, const char* name) {
  return number_in(object, name).value_or(0) != 0 || lower(text_in(object, name)) == "true";
}

std::string as_text(const json& value) {
  if (value.is_string()) return value.get<std::string>();
  if (value.is_number_float()) return fmt::format("{}", value.get<double>());
  return value.is_number() || value.is_boolean() ? value.dump() : "";
}

std::optional<double> as_number(const json& value) {
  const auto number = value.is_number() ? value.get<double>() : parse_number(as_text(value));
  return number && std::isfinite(*number) ? number : std::nullopt;
}

json_documents find_json_objects(std::string_view text) {
  json_documents found;
  std::size_t values = 0;
  for (std::size_t start = next_object(text, 0); start != nowhere;) {
    if (found.objects.size() == most_documents) {
      found.problem = fmt::format("{}: the file has more than the limit of {} JSON documents",
                                  line_at(text, start), most_documents);
      break;
    }
    repairer object(text, start, values);
    if (const std::string reason = object.run(); !reason.empty()) {
      found.problem = fmt::format("{}: {}", line_at(text, object.position()), reason);
      break;
    }
    try {
      found.objects.push_back(json::parse(object.strict()));
    } catch (const json::exception& problem) {
      // A number that overflows has no position.
      const auto* syntax = dynamic_cast<const json::parse_error*>(&problem);
      const std::size_t line = syntax != nullptr ? line_at(object.strict(), syntax->byte - 1) : 1;
      found.problem = fmt::format("{}: this is not valid JSON", line_at(text, start) + line - 1);
      break;
    }
    start = next_object(text, object.position());
  }
  return found;
}

}  // namespace flagrace::results
