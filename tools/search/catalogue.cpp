#include "tools/search/catalogue.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <regex>
#include <set>
#include <span>

#include "support/error.hpp"
#include "support/hash.hpp"
#include "support/system/process.hpp"
#include "support/words.hpp"

namespace flagrace::tools {
namespace {

using matrix::node;

constexpr std::size_t most_own_flags = 200;

/// A list whose entries are texts, or lists of texts.
std::vector<strings> lists_in(const node* list) {
  std::vector<strings> all;
  if (list == nullptr) return all;
  for (const node& entry : list->type == node::kind::list ? list->children : std::vector{*list}) {
    strings& texts = all.emplace_back();
    for (const std::string& text : entry.texts())
      texts.push_back(quote_words(split_words(text, entry.place)));
  }
  return all;
}

node read_space_file(const std::string& name) {
  const fs::path file = data_path("space") / (name + ".toml");
  node table = matrix::parse_toml(read_file(file), file);
  table.allow_only({"leads", "group"});
  return table;
}

flag_group read_group(const node& entry) {
  entry.allow_only({"name", "options", "weight", "signs", "switch", "alone", "unsafe_math"});
  const node* weight = entry.find("weight");
  return {entry.text("name"),       weight != nullptr ? weight->number() : 1,
          entry.texts("signs"),     entry.flag("switch"),
          entry.flag("alone"),      0,
          entry.flag("unsafe_math")};
}

architecture family_of(const space_options& options) {
  const std::optional<instruction_level> level = level_named(options.isa);
  return level ? level->family : architecture::other;
}

bool suits_architecture(const std::string& choice, const space_options& options) {
  return std::ranges::all_of(split(choice, " "), [&](const std::string& flag) {
    return architecture_of_flag(flag).value_or(family_of(options)) == family_of(options);
  });
}

void add_level_and_instructions(flag_space& space, const space_options& options) {
  const int limit = options.allowed.isa_level;
  const architecture family = family_of(options);
  if (limit > 0 && options.allowed.family != family) {
    throw input_error(
        fmt::format("--max-isa names a level of {}, and this machine is {}",
                    architecture_name(options.allowed.family), architecture_name(family)),
        options.isa.empty() ? "leave it out" : "name one such as " + options.isa);
  }
  strings sets = {""};
  for (const instruction_level& level : levels_of(family)) {
    if (level.rank > results::isa_level(options.isa) || (limit > 0 && level.rank > limit)) break;
    if (level.rank > 1) sets.push_back("-march=" + level.name);
  }
  // On Arm, -march=native does not tune.
  if (limit == 0)
    sets.emplace_back(family == architecture::aarch64 ? "-mcpu=native" : "-march=native");
  space.groups = {{.name = "level", .is_alone = true, .first = flag_space::level},
                  {.name = "instructions", .is_alone = true, .first = flag_space::instructions}};
  space.options = {{0, {"-O2", "-O3", "-Os"}}, {1, sets}};
}

bool is_allowed(const std::string& choice, const space_options& options) {
  const auto is_own = [&](const strings& option) { return contains(option, choice); };
  return std::ranges::none_of(options.own, is_own) &&
         !(options.allowed.isa_level > 0 && choice.ends_with("=native")) &&
         !(options.allowed.is_fp_strict && choice.starts_with("-ffp-contract")) &&
         !(options.isa != "x86-64-v4" && choice.ends_with("vector-width=512"));
}

void add_groups(flag_space& space, const std::vector<node>& files, const space_options& options,
                const choice_filter& known) {
  std::vector<node> entries;
  std::vector<strings> all;
  for (const node& file : files) {
    for (const node& entry : file.require("group").tables()) {
      if (entry.flag("unsafe_math") && !options.unsafe_math) continue;
      entries.push_back(entry);
      for (strings& choices : lists_in(entry.find("options"))) {
        std::erase_if(choices,
                      [&](const auto& each) { return !suits_architecture(each, options); });
        all.push_back(std::move(choices));
      }
    }
  }
  const strings usable = known(all);
  for (const node& entry : entries) {
    std::vector<strings> own = lists_in(entry.find("options"));
    for (strings& choices : own) {
      std::erase_if(choices, [&](const std::string& choice) {
        return !contains(usable, choice) || !is_allowed(choice, options);
      });
    }
    space.add_group(read_group(entry), own);
  }
}

class choice_prober {
 public:
  choice_prober(std::string compiler, fs::path folder)
      : compiler_(std::move(compiler)), folder_(std::move(folder)) {
    write_file(scratch_ / "empty.cpp", "int main() {}\n");
  }

  /// Nearly all are known, so they are tried together, and halved only if that fails.
  void add_known(std::span<const std::string> choices, strings& known) const {
    if (choices.empty()) return;
    program build{{compiler_, "-O2", "-Werror", scratch_ / "empty.cpp", "-o", scratch_ / "empty"},
                  folder_};
    for (const std::string& choice : choices)
      append(build.arguments, split_words(choice == "pgo" ? "-fprofile-generate" : choice));
    if (run_program(build).is_success()) {
      known.insert(known.end(), choices.begin(), choices.end());
    } else if (choices.size() > 1) {
      add_known(choices.first(choices.size() / 2), known);
      add_known(choices.subspan(choices.size() / 2), known);
    }
  }

 private:
  std::string compiler_;
  fs::path folder_;
  scratch_folder scratch_;
};

}  // namespace

void read_search_table(const node& table, space_options& options) {
  table.allow_only({"flags", "only_own", "unsafe_math"});
  options.unsafe_math = options.unsafe_math || table.flag("unsafe_math");
  options.is_only_own = options.is_only_own || table.flag("only_own");
  const node* flags = table.find("flags");
  if (flags == nullptr || !options.own.empty()) return;
  options.own = lists_in(flags);
  std::size_t count = 0;
  for (const strings& option : options.own) count += option.size();
  if (count > most_own_flags) {
    flags->refuse(fmt::format("more than the limit of {} flags to search", most_own_flags),
                  "list fewer");
  }
}

strings installed_compilers(const std::string& first) {
  static const std::regex pattern(R"((g|clang)\+\+(-[0-9.]+)?)");
  std::set<std::string> names;
  for (const std::string& folder : split(environment_value("PATH"), ":")) {
    std::error_code unreadable;
    for (const auto& file : fs::directory_iterator(folder, unreadable)) {
      const std::string name = file.path().filename();
      if (contains(name, "++") && std::regex_match(name, pattern)) names.insert(name);
    }
  }
  strings all = {first};
  // A name without a version comes before the same compiler's name with one.
  std::set<std::string> versions;
  const auto is_new = [&](const std::string& name) {
    const matrix::compiler_probe& probe = matrix::probe_compiler(name, {}, {});
    const std::string after_name = probe.version.substr(probe.version.find(' ') + 1);
    return probe.outcome == results::status::ok && versions.insert(after_name).second;
  };
  is_new(first);
  std::copy_if(names.begin(), names.end(), std::back_inserter(all), is_new);
  return all;
}

flag_space make_space(const matrix::variant& toolchain, bool is_clang, const space_options& options,
                      const choice_filter& known) {
  flag_space space{toolchain};
  space.toolchain.flags = options.allowed.is_fp_strict ? strings{"-ffp-contract=off"} : strings();
  add_level_and_instructions(space, options);
  const node own_file = read_space_file(is_clang ? "clang" : "gcc");
  if (!options.is_only_own)
    add_groups(space, {read_space_file("common"), own_file}, options, known);
  // They come last, and so override the others.
  const std::size_t first_own = space.options.size();
  space.add_group({.name = "own", .weight = 5}, options.own);
  for (std::size_t option = first_own; option < space.options.size(); ++option) {
    for (std::size_t choice = 1; choice < space.options[option].choices.size(); ++choice)
      space.own.push_back({{option, choice}});
  }
  for (const strings& lead : lists_in(own_file.find("leads"))) {
    if (const auto change = space.find(lead)) space.leads.push_back(*change);
  }
  return space;
}

strings known_choices(const std::vector<strings>& options, const matrix::variant& toolchain,
                      const matrix::build_context& context) {
  // An option's choices may not stand on one line. Libraries come and go, so they are not cached.
  std::vector<strings> lines;
  strings libraries;
  std::string key = context.probe(toolchain).identity;
  for (const strings& choices : options) {
    lines.resize(std::max(lines.size(), choices.size()));
    for (std::size_t i = 0; i < choices.size(); ++i) {
      (contains(choices[i], "-l:") || choices[i] == "pgo" ? libraries : lines[i])
          .push_back(choices[i]);
      key += '\n' + choices[i];
    }
  }
  const choice_prober prober(toolchain.compiler, context.spec.folder);
  const fs::path file = context.cache.entry("space", hash_of(key).substr(0, 20)) / "known";
  strings known = split(read_start(file, std::size_t{1} << 20), "\n");
  if (known.empty()) {
    for (const strings& line : lines) prober.add_known(line, known);
    write_file(file, join(known, "\n"));
  }
  for (const std::string& each : libraries) prober.add_known({&each, 1}, known);
  return known;
}

}  // namespace flagrace::tools
