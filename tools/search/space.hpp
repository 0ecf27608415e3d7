#pragma once

// The flags that a search may try with one compiler and backend.

#include <optional>
#include <string>
#include <vector>

#include "matrix/spec/variant.hpp"

namespace flagrace::tools {

/// Options that belong together. docs/search.md explains the fields.
struct flag_group {
  std::string name;
  double weight = 1;
  strings signs;
  bool has_switch = false;
  bool is_alone = false;
  /// The position of its first option, which is the switch if it has one.
  std::size_t first = 0;
  bool is_unsafe_math = false;
};

struct flag_option {
  std::size_t group = 0;
  /// They exclude each other. The first is the plainest, and mostly empty.
  strings choices;
};

/// One choice for each option, by position.
using flag_point = std::vector<std::size_t>;
/// New choices for some options.
using flag_change = std::map<std::size_t, std::size_t>;

struct flag_space {
  /// The options that every space starts with. The instruction sets go from lowest to highest.
  static constexpr std::size_t level = 0;
  static constexpr std::size_t instructions = 1;

  /// Its flags are in every variant.
  matrix::variant toolchain;
  /// For the files that unsafe maths would make wrong. Only a variant that has some gets these.
  std::vector<results::file_flags> safe_file_flags;
  std::vector<flag_group> groups;
  std::vector<flag_option> options;
  /// The changes that the user asked for, and those that most often pay, likeliest first.
  std::vector<flag_change> own;
  std::vector<flag_change> leads;

  /// Leaves out the options that have no choices, and the whole group if its switch is one of them.
  void add_group(flag_group group, const std::vector<strings>& choices_by_option);
  /// Nothing unless the space has all of them.
  std::optional<flag_change> find(const strings& choices) const;

  /// `-O2`
  flag_point plainest() const { return flag_point(options.size()); }
  /// `-O3` for the highest instruction set: most flags show their worth only there.
  flag_point start() const;
  /// A switch goes on with any option of its group, and takes them all with it when it goes off.
  flag_point changed(flag_point point, const flag_change& change) const;
  /// With those choices of another space's point that this space has too.
  flag_point nearest_to(const flag_space& other, const flag_point& point) const;

  const flag_group& group_of(std::size_t option) const { return groups[options[option].group]; }
  bool is_switch(std::size_t option) const {
    return group_of(option).has_switch && group_of(option).first == option;
  }
  const std::string& choice(const flag_point& point, std::size_t option) const {
    return options[option].choices[point[option]];
  }
  matrix::variant variant_at(const flag_point& point) const;
};

}  // namespace flagrace::tools
