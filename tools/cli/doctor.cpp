#include "tools/doctor/doctor.hpp"

#include <fmt/core.h>

#include "tools/cli/arguments.hpp"

namespace flagrace::cli {
namespace {

void print(const std::vector<tools::diagnosis>& findings) {
  for (const tools::diagnosis& each : findings) {
    print_results(fmt::format("{} {:<13} {}\n", each.remedy.empty() ? ' ' : '!', each.topic,
                              printable(each.state)));
    if (!each.remedy.empty())
      print_results(fmt::format("{:16}-> {}\n", "", printable(each.remedy)));
  }
}

class doctor_command : public command {
 public:
  void add_options(CLI::App& app) override {
    add_read(app, "--budget", seconds_, parse_seconds, "How long to measure the noise for (3s)")
        ->type_name("TIME");
  }

  int run(const strings& /*command_line*/) override {
    print(tools::examine_machine());
    print(tools::examine_tools());
    print(tools::examine_noise(seconds_, matrix_arguments().asked));
    return exit_done;
  }

 private:
  double seconds_ = 3;
};

}  // namespace

std::unique_ptr<command> make_doctor() { return std::make_unique<doctor_command>(); }

}  // namespace flagrace::cli
