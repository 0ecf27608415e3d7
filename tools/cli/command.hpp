#pragma once

#include <CLI/CLI.hpp>
#include <memory>

#include "support/system/signals.hpp"
#include "support/text.hpp"

namespace flagrace::cli {

inline constexpr int exit_done = 0;
inline constexpr int exit_found_fault = 1;
inline constexpr int exit_bad_input = 2;
inline constexpr int exit_interrupted = interrupted::exit_status;

class command {
 public:
  virtual ~command() = default;
  /// Binds them to members, each of which keeps its value unless its option is given.
  virtual void add_options(CLI::App& app) = 0;
  /// Returns the exit status. `command_line` is the whole of it, from `flagrace` on.
  virtual int run(const strings& command_line) = 0;
};

struct command_entry {
  std::string name;
  std::string summary;
  std::unique_ptr<command> (*make)();
};

/// Every command. A new one is a file here, a declaration below and a line in commands.cpp.
const std::vector<command_entry>& commands();

std::unique_ptr<command> make_run();
std::unique_ptr<command> make_check();
std::unique_ptr<command> make_build();
std::unique_ptr<command> make_collate();
std::unique_ptr<command> make_compare();
std::unique_ptr<command> make_choose();
std::unique_ptr<command> make_profile();
std::unique_ptr<command> make_explain();
std::unique_ptr<command> make_search();
std::unique_ptr<command> make_list();
std::unique_ptr<command> make_completion();
std::unique_ptr<command> make_doctor();

/// Reads the options that follow the command's name into `chosen`. Returns false if it printed the
/// help. Throws input_error.
bool parse(const command_entry& entry, command& chosen, const strings& command_line);

/// Writes results to standard output. Throws `error` if that fails, as on a full disk.
void print_results(std::string_view text);

}  // namespace flagrace::cli
