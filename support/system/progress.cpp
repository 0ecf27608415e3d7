#include "support/system/progress.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>

#include "support/quantity.hpp"
#include "support/system/environment.hpp"
#include "support/system/signals.hpp"

namespace flagrace {
namespace {

std::size_t terminal_width() {
  winsize size{};
  return ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 1 ? size.ws_col : 80;
}

}  // namespace

progress::progress(verbosity level)
    : level_(level),
      is_terminal_(::isatty(STDERR_FILENO) != 0 && environment_value("TERM") != "dumb") {}

void progress::begin(std::string stage, double total, std::string unit) {
  stage_ = std::move(stage);
  unit_ = std::move(unit);
  total_ = total;
  began_ = now_seconds();
  shown_ = is_terminal_ ? 0 : began_;
  update(0);
}

void progress::update(double done, std::string_view detail,
                      const std::function<double()>& seconds_left) {
  const double now = now_seconds();
  if (level_ == verbosity::quiet || now - shown_ < (is_terminal_ ? 0.1 : 5)) return;
  shown_ = now;
  std::string line = fmt::format("{}: {:.0f}{}{}", stage_, std::floor(done),
                                 total_ > 0 ? fmt::format(" of {:.0f}", total_) : "", unit_);
  if (seconds_left || (done > 0 && done < total_)) {
    const double left = seconds_left ? seconds_left() : (now - began_) * (total_ / done - 1);
    line += fmt::format(", about {} left", duration_text(left));
  }
  if (!detail.empty()) line += fmt::format(" ({})", detail);
  if (!is_terminal_) return print(line);
  std::fputs(("\r" + printable(line.substr(0, terminal_width() - 1)) + "\x1b[K").c_str(), stderr);
  is_line_open_ = true;
}

void progress::end(std::string_view outcome) {
  say(fmt::format("{} ({})", outcome, duration_text(now_seconds() - began_)));
}

void progress::say(std::string_view line) {
  if (level_ != verbosity::quiet) print(line);
}

void progress::detail(std::string_view line) {
  if (level_ == verbosity::verbose) print(line);
}

void progress::warn(std::string_view line) { print(fmt::format("warning: {}", line)); }

void progress::clear() {
  if (is_line_open_) std::fputs("\r\x1b[K", stderr);
  is_line_open_ = false;
}

void progress::print(std::string_view line) {
  clear();
  std::fputs((printable(line) + '\n').c_str(), stderr);
}

}  // namespace flagrace
