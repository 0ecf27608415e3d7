#include "matrix/spec/node.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/error.hpp"

namespace flagrace::matrix {

void node::refuse(const std::string& problem, const std::string& remedy) const {
  throw input_error(fmt::format("{}: {}", place, problem), remedy);
}

const node* node::find(std::string_view name) const {
  for (const node& child : children) {
    if (lower(child.key) == name) return &child;
  }
  return nullptr;
}

const node& node::require(std::string_view name) const {
  const node* found = find(name);
  if (found == nullptr) {
    refuse(fmt::format("[{}] has no \"{}\"", key, name), fmt::format("add {} = ...", name));
  }
  return *found;
}

void node::allow_only(const strings& known) const {
  if (type != kind::table) refuse(key + " must be a table", fmt::format("write [{}]", key));
  for (const node& child : children) {
    if (!contains(known, lower(child.key))) {
      child.refuse(fmt::format("unknown key \"{}\"", child.key), suggest(child.key, known));
    }
    if (find(lower(child.key)) != &child) child.refuse(child.key + " is set twice", "keep one");
  }
}

const std::string& node::text() const {
  if (type != kind::text && type != kind::literal) {
    refuse(key + " must be a single value", fmt::format("write {} = \"...\"", key));
  }
  return value;
}

bool node::flag() const {
  if (lower(text()) != "true" && lower(text()) != "false") {
    refuse(key + " must be true or false", fmt::format("write {} = true", key));
  }
  return lower(value) == "true";
}

double node::number() const {
  const auto parsed = parse_number(text());
  if (!parsed) refuse(key + " must be a number", fmt::format("write {} = 1", key));
  return *parsed;
}

strings node::texts() const {
  if (type != kind::list) return {text()};
  strings all;
  for (const node& child : children) {
    if (child.type == kind::list || child.type == kind::table) {
      child.refuse(key + " must be a flat list", fmt::format(R"(write {} = ["a", "b"])", key));
    }
    all.push_back(child.value);
  }
  return all;
}

text_map node::pairs() const {
  if (type != kind::table) {
    refuse(key + " must be a table", fmt::format("write {} = {{ NAME = \"value\" }}", key));
  }
  text_map all;
  for (const node& child : children) all[child.key] = child.text();
  return all;
}

std::vector<node> node::tables() const {
  std::vector<node> all = type == kind::list ? children : std::vector{*this};
  for (const node& each : all) {
    if (each.type != kind::table) {
      each.refuse(key + " must be a table", fmt::format("write [[{}]] and its keys below", key));
    }
  }
  return all;
}

std::string node::text(std::string_view name) const {
  const node* found = find(name);
  return found != nullptr ? found->text() : std::string();
}

bool node::flag(std::string_view name) const {
  const node* found = find(name);
  return found != nullptr && found->flag();
}

strings node::texts(std::string_view name) const {
  const node* found = find(name);
  return found != nullptr ? found->texts() : strings();
}

void node::set(std::string name, node entry) {
  std::erase_if(children, [&](const node& child) { return child.key == name; });
  entry.key = std::move(name);
  children.push_back(std::move(entry));
}

node node::of(std::string text) { return {.type = kind::text, .value = std::move(text)}; }

node node::of(const strings& texts) {
  node list{.type = kind::list};
  for (const std::string& text : texts) list.children.push_back(of(text));
  return list;
}

}  // namespace flagrace::matrix
