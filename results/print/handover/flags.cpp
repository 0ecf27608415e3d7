#include "results/print/handover/flags.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "results/decide/handover.hpp"
#include "support/hash.hpp"
#include "support/words.hpp"

namespace flagrace::results {
namespace {

bool is_awkward(const std::string& word) { return shell_word(word) != word; }

std::string response_name(const std::string& word) { return hash_of(word).substr(0, 8) + ".rsp"; }

strings all_words(const handover& handed) {
  strings words = handed.cxx_flags;
  append(words, handed.libraries);
  return words;
}

}  // namespace

places places_in(const std::string& folder, const std::string& build) {
  return {folder + "/include", folder + "/profile", build, folder + "/flags"};
}

spelled_flags flags_of(const choice& made, const places& where, const std::string& counts) {
  const handover& handed = made.handed;
  const auto spelled = [&](strings words) {
    for (std::string& word : words) {
      if (where.responses.empty() || !is_awkward(word)) continue;
      word = fmt::format("@{}/{}", where.responses, response_name(word));
    }
    return words;
  };
  spelled_flags flags{spelled(handed.cxx_flags), spelled(handed.c_flags),
                      spelled(handed.link_flags), spelled(handed.libraries)};
  if (handed.needs_lane_headers) flags.cxx.push_back("-I" + where.headers);
  if (!made.variant.pgo || where.profile.empty()) return flags;

  const std::string build = handed.is_profile_by_path ? where.build : "";
  strings guided = counts.empty() ? flags_to_use(handed.is_clang, where.profile, build)
                                  : flags_to_train(handed.is_clang, counts, build);
  if (counts.empty()) guided.push_back(fmt::format("@{}/{}", where.profile, profile_mark));
  append(flags.cxx, guided);
  append(flags.c, guided);
  append(flags.link, flags_for_linking(guided));
  return flags;
}

spelled_flags with_ndebug(spelled_flags flags, const choice& made) {
  if (!made.handed.has_ndebug) return flags;
  for (strings* list : {&flags.cxx, &flags.c}) list->insert(list->begin(), "-DNDEBUG");
  return flags;
}

text_map response_files(const choice& made) {
  text_map files;
  for (const std::string& word : all_words(made.handed)) {
    if (!is_awkward(word)) continue;
    std::string text = "\"";
    for (const char letter : word)
      text += std::string(letter == '"' || letter == '\\' ? "\\" : "") + letter;
    files[response_name(word)] = text + "\"\n";
  }
  return files;
}

text_map tools_of(const choice& made) {
  const handover& it = made.handed;
  text_map tools = {{"CC", it.cc}, {"CXX", it.cxx}, {"AR", it.ar}, {"RANLIB", it.ranlib}};
  std::erase_if(tools, [](const auto& entry) { return entry.second.empty(); });
  return tools;
}

text_map compiler_scripts(const choice& made) {
  text_map scripts;
  for (const auto& [name, tool] : tools_of(made)) {
    if (!made.variant.file_flags.empty() && name.starts_with('C'))
      scripts[name] = "/compilers/" + file_safe(fs::path(tool).filename().string());
  }
  return scripts;
}

text_map environment_of(const choice& made) {
  text_map variables = made.variant.env;
  std::erase_if(variables, [](const auto& entry) {
    const auto& [name, value] = entry;
    const auto is_letter = [](char it) {
      return std::isalnum(static_cast<unsigned char>(it)) != 0 || it == '_';
    };
    return name.empty() || !std::ranges::all_of(name, is_letter) ||
           parse_number(name.substr(0, 1)) || contains(value, "\n") || value.ends_with('\\');
  });
  return variables;
}

strings gaps_of(const choice& made) {
  strings gaps;
  strings settings;
  for (const auto& [name, value] : made.variant.env)
    settings.push_back(name + '=' + shell_word(value));
  if (!settings.empty())
    gaps.push_back(fmt::format("It was built and run with {}.", join(settings, " ")));
  if (!made.variant.revision.empty()) {
    gaps.push_back(fmt::format("Its sources are those of {}.", made.variant.commit.empty()
                                                                   ? made.variant.revision
                                                                   : made.variant.commit));
  }
  if (made.variant.is_gpu()) {
    gaps.push_back(fmt::format("Compile the kernel with nvcc, for your GPU's architecture{}{}.",
                               made.variant.cuda_flags.empty() ? "" : ", and with ",
                               made.variant.cuda_flags));
  }
  for (const std::string& word : all_words(made.handed)) {
    const std::size_t path = word.starts_with('/')              ? 0
                             : starts_with_any(word, "-I/ -L/") ? 2
                                                                : word.size();
    if (path == word.size() || word.substr(path).starts_with("/usr/")) continue;
    gaps.push_back(
        fmt::format("It names {}, which another machine may not have.", word.substr(path)));
  }
  if (made.variant.pgo && made.handed.profile.empty()) {
    gaps.emplace_back(
        "The run holds no profile that fits your program: train one with the train.sh of "
        "--export.");
  }
  return gaps;
}

}  // namespace flagrace::results
