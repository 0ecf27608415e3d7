#include "tools/explain/function_blame.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "support/words.hpp"
#include "tools/explain/assembly.hpp"
#include "tools/explain/compiler_calls.hpp"
#include "tools/explain/float_mode.hpp"
#include "tools/explain/source_functions.hpp"
#include "tools/profile/symbols.hpp"

namespace flagrace::tools {
namespace {

/// An inlined function can be exchanged only once it is compiled apart. That may hide the fault, so
/// fewer and fewer are.
enum class set_apart { own_and_large, large, none };

/// Below this, a library's function is likely a wrapper, whose work the compiler joins with that of
/// its neighbours.
constexpr std::uint64_t large_function_bytes = 96;

/// They keep GCC from fitting a static function to its callers, or those to it.
constexpr const char* gcc_keeps_conventions =
    "-fno-ipa-ra -fno-ipa-sra -fno-ipa-cp -fno-ipa-icf -fno-ipa-vrp -fno-ipa-bit-cp "
    "-fno-ipa-stack-alignment -fno-partial-inlining -fno-section-anchors";

bool is_set_apart(const function_place& place, const source_function& function, set_apart rule) {
  if (rule == set_apart::none) return false;
  if (place.identifier.starts_with("operator") || contains(place.file, "/include/c++/") ||
      contains(place.file, "/include/flagrace/")) {
    return false;
  }
  return function.inlined_bytes() >= large_function_bytes ||
         (rule == set_apart::own_and_large && !is_library_file(place.file));
}

std::string last_name_in(const std::string& name) {
  const std::size_t scope = name.rfind("::");
  return scope == std::string::npos ? name : name.substr(scope + 2);
}

std::string place_text(const function_place& place, const trials& session) {
  return fmt::format("{}:{}", name_in_project(place.file, session.context().spec), place.line);
}

class function_inquiry {
 public:
  function_inquiry(const function_question& question, trials& session)
      : question_(question), session_(session), folder_(session.new_folder()) {}

  blamed_functions run() {
    for_each_side([&](const compiled_file& file, const std::string& stem) {
      calls_.add(file, {"-E", file.source}, stem + ".i");
      calls_.add(file, {"-g", "-gno-split-dwarf", "-c", file.source}, stem + ".o");
    });
    if (!calls_.run()) return {};
    for_each_side([&](const compiled_file&, const std::string& stem) {
      read_source_functions(stem + ".o", functions_);
    });
    std::optional<std::map<function_place, std::string>> tried;
    for (const set_apart rule : {set_apart::own_and_large, set_apart::large, set_apart::none}) {
      const auto attributes = attributes_for(rule);
      if (std::exchange(tried, attributes) == attributes || !compile(attributes)) continue;
      std::vector<results::blamed_function> found = inquire();
      for (results::blamed_function& each : found)
        each.may_be_callee = rule != set_apart::own_and_large;
      if (!found.empty()) return {found, files_with(found)};
    }
    return {};
  }

 private:
  suspect_set files_with(const std::vector<results::blamed_function>& found) const {
    suspect_set files;
    for (std::size_t at = 0; at < differing_.size(); ++at) {
      for (const std::string& symbol : differing_[at]) {
        if (std::ranges::count(found, name_of_symbol(symbol), &results::blamed_function::name) > 0)
          files.insert(at);
      }
    }
    return files;
  }

  std::string assembly_of(std::size_t file, bool is_wrong) const {
    if (!question_.is_about_flushing) return read_file(stem_of(file, is_wrong) + ".s");
    return with_own_float_mode(read_file(stem_of(file, false) + ".s"), is_wrong);
  }

  std::string stem_of(std::size_t file, bool is_wrong) const {
    return folder_ / fmt::format("{}-{}", file, is_wrong ? "wrong" : "right");
  }

  void for_each_side(const std::function<void(const compiled_file&, const std::string&)>& act) {
    for (std::size_t at = 0; at < question_.files.size(); ++at) {
      act(question_.files[at].right, stem_of(at, false));
      if (!question_.is_about_flushing) act(question_.files[at].wrong, stem_of(at, true));
    }
  }

  std::map<function_place, std::string> attributes_for(set_apart rule) const {
    std::map<function_place, std::string> attributes;
    for (const auto& [place, function] : functions_) {
      strings words;
      if (is_set_apart(place, function, rule))
        words.emplace_back(question_.is_clang ? "noinline" : "noinline, noipa");
      if (is_kept_by_clang(place, function)) words.emplace_back("used");
      if (!words.empty()) attributes[place] = join(words, ", ");
    }
    return attributes;
  }

  /// Clang has no flag for it, but leaves the calls of a function alone that is marked as used.
  bool is_kept_by_clang(const function_place& place, const source_function& function) const {
    return question_.is_clang && function.is_static && !is_library_file(place.file) &&
           !place.identifier.starts_with("operator");
  }

  bool compile(const std::map<function_place, std::string>& attributes) {
    for_each_side([&](const compiled_file& file, const std::string& stem) {
      write_file(stem + ".ii", with_attributes(read_file(stem + ".i"), file.folder, attributes));
      strings words = split(question_.is_clang ? "-fno-addrsig" : gcc_keeps_conventions, " ");
      append(words, {"-g0", "-fno-verbose-asm", "-S", "-x",
                     file.is_c() ? "cpp-output" : "c++-cpp-output", stem + ".ii"});
      calls_.add(file, words, stem + ".s");
    });
    if (!calls_.run()) return false;
    pairs_.clear();
    for (std::size_t at = 0; at < question_.files.size(); ++at) {
      pairs_.emplace_back(
          assembly_of(at, false), assembly_of(at, true), [&](const std::string& symbol) {
            if (contains(symbol, ".")) return false;
            if (!question_.is_clang) return true;
            const auto* found = function_called(name_of_symbol(symbol));
            return found != nullptr && is_kept_by_clang(found->first, found->second);
          });
    }
    return true;
  }

  /// Of overloads, the largest. GCC gives a static function's name without its scopes.
  const source_functions::value_type* function_called(const std::string& name) const {
    const source_functions::value_type* best = nullptr;
    for (const auto& entry : functions_) {
      const source_function& function = entry.second;
      if (function.name != name && !(function.is_static && function.name == last_name_in(name)))
        continue;
      if (best == nullptr || function.inlined_bytes() > best->second.inlined_bytes()) best = &entry;
    }
    return best;
  }

  effect trial(const strings& wrong, const strings& right, bool is_rest_wrong) {
    const fs::path folder = session_.new_folder();
    std::map<std::string, fs::path> objects;
    for (std::size_t at = 0; at < pairs_.size(); ++at) {
      std::set<std::string> symbols;
      for (const std::string& symbol : differing_[at]) {
        if (contains(wrong, name_of_symbol(symbol))) symbols.insert(symbol);
      }
      const std::string stem = folder / std::to_string(at);
      write_file(stem + ".s", pairs_[at].mixed(symbols));
      calls_.add(question_.files[at].wrong, {"-g0", "-c", "-x", "assembler", stem + ".s"},
                 stem + ".o");
      objects[question_.files[at].key] = stem + ".o";
    }
    if (!calls_.run()) return effect::unknown;
    return question_.trial(objects, is_rest_wrong,
                           describe_mixture(is_rest_wrong ? right : wrong, is_rest_wrong));
  }

  std::vector<results::blamed_function> inquire() {
    strings names;
    differing_.clear();
    for (const assembly_pair& pair : pairs_) {
      for (const std::string& symbol : differing_.emplace_back(pair.differing())) {
        if (!contains(names, name_of_symbol(symbol))) names.push_back(name_of_symbol(symbol));
      }
    }
    const auto weight_of = [&](const std::string& name) {
      return contains(question_.hint, ' ' + name + ' ') || contains(question_.hint, name + '(')
                 ? 1e3
                 : 1;
    };
    std::ranges::stable_sort(names, std::greater(), weight_of);
    std::vector<suspect> suspects;
    for (const std::string& name : names) suspects.push_back({weight_of(name)});
    inquiry asked(suspects, [&](const suspect_set& on, bool is_rest_wrong) {
      std::array<strings, 2> sides;
      for (std::size_t at = 0; at < names.size(); ++at) sides.at(on.count(at)).push_back(names[at]);
      return trial(sides[1], sides[0], is_rest_wrong);
    });
    const suspect_set culprits = asked.culprits();
    std::vector<results::blamed_function> found;
    for (const std::size_t at : asked.with_accomplices(culprits))
      found.insert(culprits.contains(at) ? found.begin() : found.end(), described(names[at]));
    return found;
  }

  results::blamed_function described(const std::string& name) const {
    results::blamed_function blamed{name};
    const source_functions::value_type* at = function_called(name);
    if (at == nullptr) return blamed;
    blamed.place = place_text(at->first, session_);
    for (std::set<function_place> seen; is_library_file(at->first.file) &&
                                        !at->second.callers.empty() &&
                                        seen.insert(at->first).second;) {
      at = &*functions_.find(std::ranges::max_element(at->second.callers, {}, [](auto& it) {
                               return it.second;
                             })->first);
      if (at->second.name != name && !contains(blamed.callers, at->second.name))
        blamed.callers.push_back(at->second.name);
    }
    return blamed;
  }

  const function_question& question_;
  trials& session_;
  fs::path folder_;
  compiler_calls calls_{session_};
  source_functions functions_;
  /// One for each file.
  std::vector<assembly_pair> pairs_;
  std::vector<strings> differing_;
};

}  // namespace

blamed_functions blame_functions(const function_question& question, trials& session) {
  return function_inquiry(question, session).run();
}

suspect_set files_holding(const std::vector<results::blamed_function>& functions,
                          const std::vector<file_pair>& files, trials& session) {
  const fs::path folder = session.new_folder();
  const auto object_of = [&](std::size_t at) { return folder / fmt::format("{}.o", at); };
  compiler_calls calls(session);
  for (std::size_t at = 0; at < files.size(); ++at)
    calls.add(files[at].right, {"-g", "-gno-split-dwarf", "-c", files[at].right.source},
              object_of(at));
  calls.run();
  suspect_set holders;
  for (std::size_t at = 0; at < files.size(); ++at) {
    source_functions held;
    read_source_functions(object_of(at), held);
    const auto is_blamed = [&](const source_functions::value_type& entry) {
      const auto is_it = [&](const results::blamed_function& function) {
        return last_name_in(function.name) == entry.first.identifier &&
               function.place == place_text(entry.first, session);
      };
      return std::ranges::any_of(functions, is_it);
    };
    if (!fs::exists(object_of(at)) || std::ranges::any_of(held, is_blamed)) holders.insert(at);
  }
  return holders;
}

}  // namespace flagrace::tools
