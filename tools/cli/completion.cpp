// Completion scripts, written from the commands' own options.

#include <fmt/core.h>

#include "matrix/spec/backends.hpp"
#include "matrix/spec/spec.hpp"
#include "support/words.hpp"
#include "tools/cli/arguments.hpp"

namespace flagrace::cli {
namespace {

/// What can stand where an option or a position wants a value.
struct offer {
  strings words;
  bool has_files = false;
  bool has_folders = false;
};

offer offer_for(const CLI::Option& it) {
  const std::string value = it.get_type_name();
  if (contains(value, "|")) return {split(value, "|")};
  offer made{.has_files = it.get_positional() || value == "FILE" || value == "PATH",
             .has_folders = value == "DIR"};
  if (it.get_name() == "MATRIX") {
    for (const matrix::preset& each : matrix::presets()) made.words.push_back(each.name);
  } else if (it.get_name() == "--backend") {
    for (const matrix::backend& each : matrix::backends()) made.words.push_back(each.name);
  } else if (it.get_name() == "--compiler") {
    made.words = {"g++", "clang++"};
  }
  return made;
}

/// The options are bound to a command that is gone, so they must not be parsed.
std::unique_ptr<CLI::App> app_of(const command_entry& entry) {
  auto app = std::make_unique<CLI::App>();
  entry.make()->add_options(*app);
  return app;
}

strings spellings_of(const CLI::Option& it) { return split(it.get_name(true, true), ","); }
bool takes_value(const CLI::Option& it) { return it.get_items_expected_max() > 0; }

/// For shells that do not count positions: whatever any of them takes.
offer positional_offer(CLI::App& app) {
  offer all;
  for (const CLI::Option* each : app.get_options()) {
    if (!each->get_positional()) continue;
    const offer one = offer_for(*each);
    append(all.words, one.words);
    all.has_files = all.has_files || one.has_files;
  }
  return all;
}

std::string escaped(std::string_view text, std::string_view special) {
  std::string result;
  for (const char letter : text) {
    if (special.find(letter) != std::string_view::npos) result += '\\';
    result += letter;
  }
  return result;
}

std::string bash_script() {
  const auto choose = [](const offer& it) {
    return fmt::format("words={} paths={}", shell_word(join(it.words, " ")),
                       it.has_files     ? "-f"
                       : it.has_folders ? "-d"
                                        : "''");
  };
  strings names;
  std::string cases;
  for (const command_entry& entry : commands()) {
    names.push_back(entry.name);
    const auto app = app_of(entry);
    strings spellings;
    for (const CLI::Option* each : app->get_options()) {
      if (each->get_positional()) continue;
      for (const std::string& name : spellings_of(*each)) {
        spellings.push_back(name);
        if (!takes_value(*each)) continue;
        cases += fmt::format("    '{} {} '*) {} ;;\n", entry.name, name, choose(offer_for(*each)));
      }
    }
    cases += fmt::format("    '{} '*' option') {} ;;\n", entry.name, choose({spellings}));
    cases += fmt::format("    '{} '*) {} ;;\n", entry.name, choose(positional_offer(*app)));
  }
  return fmt::format(R"sh(_flagrace() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} before=${{COMP_WORDS[COMP_CWORD - 1]}}
  local command=${{COMP_WORDS[1]}} kind=value words='' paths=''
  if [[ $word == = ]]; then word=''; fi
  if [[ $before == = ]]; then before=${{COMP_WORDS[COMP_CWORD - 2]}}; fi
  if [[ $word == -* ]]; then kind=option; fi
  if ((COMP_CWORD == 1)); then command=''; fi
  case "$command $before $kind" in
    ' '*) words='{} --help --version' ;;
{}  esac
  mapfile -t COMPREPLY < <(compgen -W "$words" ${{paths:+"$paths"}} -- "$word")
  if [[ $paths ]]; then compopt -o filenames 2>/dev/null; fi
  return 0
}}
complete -F _flagrace flagrace
)sh",
                     join(names, " "), cases);
}

std::string zsh_action(const offer& it) {
  const std::string words = join(it.words, " ");
  if (it.words.empty()) return it.has_files ? "_files" : it.has_folders ? "_files -/" : " ";
  if (!it.has_files) return '(' + words + ')';
  return fmt::format(R"sh({{_alternative "names:name:({})" files:file:_files}})sh", words);
}

std::string zsh_script() {
  std::string names;
  std::string cases;
  for (const command_entry& entry : commands()) {
    names += fmt::format("    {}\n", shell_word(entry.name + ':' + entry.summary));
    cases += fmt::format("    {}) _arguments", entry.name);
    const auto app = app_of(entry);
    for (const CLI::Option* each : app->get_options()) {
      const std::string many = each->get_items_expected_max() > 1 ? "*" : "";
      const std::string value = fmt::format(
          ":{}:{}",
          escaped(each->get_positional() ? each->get_name() : each->get_type_name() + ' ', ":"),
          zsh_action(offer_for(*each)));
      for (const std::string& name : spellings_of(*each)) {
        const char* link = !takes_value(*each) ? "" : name.starts_with("--") ? "=" : "+";
        const std::string flag =
            fmt::format("{}{}{}[{}]{}", many, name, link, escaped(each->get_description(), "[]\\"),
                        takes_value(*each) ? value : "");
        cases += " \\\n      " + shell_word(each->get_positional() ? many + value : flag);
      }
    }
    cases += " ;;\n";
  }
  return fmt::format(R"sh(#compdef flagrace
_flagrace() {{
  local -a subcommands=(
{}  )
  if ((CURRENT == 2)); then
    _describe command subcommands
    return
  fi
  shift words
  ((CURRENT--))
  case $words[1] in
{}  esac
}}
if [[ $zsh_eval_context[-1] == loadautofunc ]]; then _flagrace "$@"; else compdef _flagrace flagrace; fi
)sh",
                     names, cases);
}

std::string fish_script() {
  const auto in_quotes = [](std::string_view text) { return '\'' + escaped(text, "'\\") + '\''; };
  const auto choose = [&](const offer& it) {
    const std::string words =
        it.has_folders ? "(__fish_complete_directories)" : join(it.words, " ");
    return (it.has_files ? " -F" : " -f") + (words.empty() ? "" : " -a " + in_quotes(words));
  };
  std::string script = R"sh(function __flagrace_command_is
    set -l words (commandline -opc)
    test "$words[2]" = "$argv"
end
)sh";
  for (const command_entry& entry : commands()) {
    script += fmt::format("complete -c flagrace -n __flagrace_command_is -f -a {} -d {}\n",
                          entry.name, in_quotes(entry.summary));
    const std::string start =
        fmt::format("complete -c flagrace -n '__flagrace_command_is {}'", entry.name);
    const auto app = app_of(entry);
    script += start + choose(positional_offer(*app)) + '\n';
    for (const CLI::Option* each : app->get_options()) {
      if (each->get_positional()) continue;
      script += start;
      for (const std::string& name : spellings_of(*each)) {
        script += name.starts_with("--") ? " -l " + name.substr(2) : " -s " + name.substr(1);
      }
      if (takes_value(*each)) script += " -r" + choose(offer_for(*each));
      script += " -d " + in_quotes(each->get_description()) + '\n';
    }
  }
  return script;
}

class completion_command : public command {
 public:
  void add_options(CLI::App& app) override {
    allow_only({"bash", "zsh", "fish"},
               app.add_option("SHELL", shell_, "The shell to write it for")->required());
  }

  int run(const strings& /*command_line*/) override {
    print_results(shell_ == "bash"  ? bash_script()
                  : shell_ == "zsh" ? zsh_script()
                                    : fish_script());
    return exit_done;
  }

 private:
  std::string shell_;
};

}  // namespace

std::unique_ptr<command> make_completion() { return std::make_unique<completion_command>(); }

}  // namespace flagrace::cli
