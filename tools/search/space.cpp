#include "tools/search/space.hpp"

#include <algorithm>

#include "support/words.hpp"

namespace flagrace::tools {

void flag_space::add_group(flag_group group, const std::vector<strings>& choices_by_option) {
  if (group.has_switch && choices_by_option.at(0).empty()) return;
  group.first = options.size();
  for (strings choices : choices_by_option) {
    std::erase(choices, "");
    if (choices.empty()) continue;
    choices.insert(choices.begin(), "");
    options.push_back({groups.size(), std::move(choices)});
  }
  if (options.size() > group.first) groups.push_back(std::move(group));
}

std::optional<flag_change> flag_space::find(const strings& choices) const {
  flag_change change;
  for (const std::string& text : choices) {
    const auto option = std::ranges::find_if(
        options, [&](const flag_option& each) { return contains(each.choices, text); });
    if (option == options.end()) return std::nullopt;
    change[static_cast<std::size_t>(option - options.begin())] = static_cast<std::size_t>(
        std::ranges::find(option->choices, text) - option->choices.begin());
  }
  return change;
}

flag_point flag_space::start() const {
  return changed(plainest(),
                 {{level, 1}, {instructions, options[instructions].choices.size() - 1}});
}

flag_point flag_space::changed(flag_point point, const flag_change& change) const {
  for (const auto& [option, choice] : change) {
    point[option] = choice;
    const flag_group& group = group_of(option);
    if (group.has_switch && choice > 0 && point[group.first] == 0) point[group.first] = 1;
  }
  for (std::size_t option = 0; option < options.size(); ++option) {
    if (group_of(option).has_switch && point[group_of(option).first] == 0) point[option] = 0;
  }
  return point;
}

flag_point flag_space::nearest_to(const flag_space& other, const flag_point& point) const {
  flag_point nearest = plainest();
  for (std::size_t option = 0; option < point.size(); ++option) {
    if (point[option] == 0) continue;
    nearest = changed(nearest, find({other.choice(point, option)}).value_or(flag_change()));
  }
  return nearest;
}

matrix::variant flag_space::variant_at(const flag_point& point) const {
  matrix::variant which = toolchain;
  which.flags.clear();
  bool is_unsafe = false;
  for (std::size_t option = 0; option < options.size(); ++option) {
    is_unsafe = is_unsafe || (point[option] > 0 && group_of(option).is_unsafe_math);
    if (choice(point, option) == "pgo") {
      which.pgo = true;
    } else {
      append(which.flags, split_words(choice(point, option)));
    }
  }
  append(which.flags, toolchain.flags);
  which.name = matrix::variant_name(which);
  return is_unsafe ? matrix::with_file_flags(which, safe_file_flags) : which;
}

}  // namespace flagrace::tools
