#include "tests/kernels/particle/running.hpp"

#include <cstring>

#include "kernels/module.hpp"
#include "kernels/particle/host/kernel.hpp"
#include "tests/backends/builds.hpp"

namespace flagrace::testing {
namespace {

std::string written;
int batches = 0;

constexpr flagrace_host host = {
    .timed =
        [](const char* timer, void (*body)(void*), void* argument) {
          batches += std::string_view(timer) == "FindParticles" ? 1 : 0;
          body(argument);
        },
    .write_output = [](const void* bytes,
                       std::size_t size) { written.append(static_cast<const char*>(bytes), size); },
};

template <class Action>
void in_session(std::string_view input, const std::string& build, Action action) {
  const auto& module = entry_of<flagrace_module>("particle_" + build, "flagrace_get_module");
  written.clear();
  batches = 0;
  void* session = module.open(&host, input.data(), input.size());
  action(module, session);
  module.close(session);
}

}  // namespace

kernels::settings particle_settings(const std::string& keys) {
  kernels::settings values(particle::make_kernel().keys);
  for (const std::string& entry : split(keys, " ")) {
    const strings sides = split(entry, "=");
    values.set(sides[0], sides[1], "test");
  }
  return values;
}

std::unique_ptr<kernels::problem> particle_problem(const std::string& keys, const fs::path& input) {
  return particle::make_kernel().prepare(input, particle_settings(keys), {});
}

std::string output_of(std::string_view input, const std::string& build) {
  // After a run that wraps around, so that anything left from it would show.
  in_session(input, build, [&](const flagrace_module& module, void* session) {
    module.run(session, particle::input_view(input.data()).header->events * 3 - 1, 4);
    module.output(session);
  });
  return written;
}

int batches_of(std::string_view input, const std::string& build, std::uint64_t first,
               std::uint64_t events) {
  in_session(input, build, [&](const flagrace_module& module, void* session) {
    module.run(session, first, events);
  });
  return batches;
}

std::vector<particle::candidate> candidates_in(std::string_view output) {
  std::vector<particle::candidate> found(output.size() / sizeof(particle::candidate));
  if (!found.empty()) std::memcpy(found.data(), output.data(), found.size() * sizeof found[0]);
  return found;
}

double figure(const kernels::judgement& verdict, std::string_view subject, std::string_view name) {
  for (const kernels::finding& each : verdict.findings) {
    for (const auto& [key, value] : each.figures) {
      if (each.subject == subject && key == name) return value;
    }
  }
  return -1;
}

}  // namespace flagrace::testing
