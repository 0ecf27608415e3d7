#include "tools/explain/flag_blame.hpp"

#include <algorithm>

#include "support/words.hpp"

namespace flagrace::tools {
namespace {

using part_states = std::map<std::string, bool>;

/// An inquiry into some of the parts.
struct part_inquiry {
  /// With a `setting`, the other parts stand as it says in every trial.
  part_inquiry(const flag_parts& parts, std::vector<flag_part> chosen,
               const flag_question& question, const std::optional<part_states>& setting)
      : suspects(std::move(chosen)) {
    std::vector<suspect> weighed;
    for (const flag_part& part : suspects) {
      suspect& it = weighed.emplace_back(suspect{question.weight_of(part), part.is_default});
      it.is_usual_accomplice = part.kind == part_kind::level;
      for (std::size_t at = 0; at < suspects.size(); ++at) {
        if (contains(part.needs, suspects[at].name())) it.needs.insert(at);
      }
    }
    inquiry asked(weighed, [&](const suspect_set& on, bool is_rest_on) {
      part_states states = states_for(on);
      if (setting) states.insert(setting->begin(), setting->end());
      return question.trial(parts.mixed(states, is_rest_on && !setting));
    });
    culprits = asked.culprits();
    least = asked.with_accomplices(culprits);
    only = states_for(asked.only(least));
  }

  part_states states_for(const suspect_set& on) const {
    part_states states;
    for (std::size_t at = 0; at < suspects.size(); ++at)
      states[suspects[at].name()] = on.contains(at);
    return states;
  }

  std::vector<flag_part> parts_at(const suspect_set& positions) const {
    std::vector<flag_part> some;
    for (const std::size_t at : positions) some.push_back(suspects[at]);
    return some;
  }

  std::vector<flag_part> suspects;
  suspect_set culprits;
  suspect_set least;
  part_states only;
};

matrix::variant all_but(const flag_parts& parts, const std::vector<flag_part>& culprits) {
  part_states states;
  for (const flag_part& part : culprits) states[part.name()] = false;
  // What an umbrella holds is not to blame for what it does besides.
  for (const flag_part& part : parts.all()) {
    if (part.kind != part_kind::pass) states.try_emplace(part.name(), true);
  }
  return parts.mixed(states, true);
}

void set_culprits(const flag_parts& parts, const std::vector<flag_part>& culprits,
                  blamed_flags& found) {
  found.culprits = culprits;
  found.cured = all_but(parts, culprits);
  found.undo.clear();
  if (std::ranges::any_of(culprits, [](const flag_part& part) { return part.undo.empty(); }))
    return;
  for (const flag_part& part : parts.all()) {
    // GCC warns of a flag that lacks another which it needs.
    const bool goes = std::ranges::any_of(culprits, [&](const flag_part& culprit) {
      return culprit.name() == part.name() ||
             (contains(part.needs, culprit.name()) && culprit.umbrella != part.name());
    });
    if (goes) append(found.undo, part.undo);
  }
}

bool is_level(const flag_part& part) { return part.kind == part_kind::level; }

std::vector<flag_part> with_level_replaced(std::vector<flag_part> parts,
                                           const std::vector<flag_part>& by) {
  if (std::erase_if(parts, is_level) > 0) parts.insert(parts.end(), by.begin(), by.end());
  return parts;
}

}  // namespace

strings blamed_flags::words() const {
  strings all;
  for (const flag_part& part : least) {
    const bool is_implied = std::ranges::any_of(least, [&](const flag_part& other) {
      return other.name() == part.umbrella && contains(other.needs, part.name());
    });
    // An assumption is the name of a kind of bug, and so is worth naming even as a default.
    if (!is_implied && (!part.is_default || part.kind == part_kind::assumption))
      append(all, part.words);
  }
  return all;
}

bool blamed_flags::has(part_kind kind) const {
  return std::ranges::count(culprits, kind, &flag_part::kind) > 0;
}

std::optional<blamed_flags> blame_flags(const flag_parts& parts, const flag_question& question) {
  std::vector<flag_part> coarse;
  std::vector<flag_part> fine;
  for (const flag_part& part : parts.all()) {
    if (question.weight_of(part) == 0) continue;
    if (part.kind != part_kind::pass) coarse.push_back(part);
    if (part.kind == part_kind::pass || is_level(part)) fine.push_back(part);
  }
  const part_inquiry first(parts, coarse, question, std::nullopt);
  if (first.least.empty()) return std::nullopt;
  blamed_flags found{first.parts_at(first.least), parts.mixed(first.only, false)};
  set_culprits(parts, first.parts_at(first.culprits), found);
  if (fine.size() < 2 ||
      std::ranges::none_of(question.is_thorough ? found.least : found.culprits, is_level))
    return found;

  std::ranges::stable_sort(fine.begin(), fine.end() - 1, std::greater(), question.weight_of);
  const part_inquiry second(parts, fine, question, first.only);
  if (second.least.empty()) return found;
  found.least = with_level_replaced(found.least, second.parts_at(second.least));
  part_states only = second.only;
  only.insert(first.only.begin(), first.only.end());
  found.only = parts.mixed(only, false);
  const auto culprits = with_level_replaced(found.culprits, second.parts_at(second.culprits));
  if (question.trial(all_but(parts, culprits)) == effect::gone)
    set_culprits(parts, culprits, found);
  return found;
}

}  // namespace flagrace::tools
