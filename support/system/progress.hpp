#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace flagrace {

enum class verbosity { quiet, normal, verbose };

/// Says on standard error how far we are: in one line that rewrites itself on a terminal, and in
/// a plain line every few seconds in a log.
class progress {
 public:
  explicit progress(verbosity level = verbosity::quiet);
  progress(const progress&) = delete;
  progress& operator=(const progress&) = delete;
  ~progress() { clear(); }

  /// Starts a stage, such as `building`, of `total` units, such as ` modules`. Zero: unknown.
  void begin(std::string stage, double total, std::string unit);
  /// What is left is taken to go at the pace so far, unless `seconds_left` knows better. That is
  /// asked only when a line is shown.
  void update(double done, std::string_view detail = {},
              const std::function<double()>& seconds_left = {});
  /// Ends the stage, and says `outcome` with the time that it took.
  void end(std::string_view outcome);

  void say(std::string_view line);
  /// Shown only with --verbose.
  void detail(std::string_view line);
  /// Shown even with --quiet.
  void warn(std::string_view line);

 private:
  void clear();
  void print(std::string_view line);

  verbosity level_;
  bool is_terminal_;
  bool is_line_open_ = false;
  std::string stage_;
  std::string unit_;
  double total_ = 0;
  double began_ = 0;
  double shown_ = 0;
};

}  // namespace flagrace
