#include "matrix/subject.hpp"

#include <algorithm>
#include <map>

#include "matrix/subjects/cmake/cmake_subject.hpp"
#include "matrix/subjects/command/command_subject.hpp"
#include "matrix/subjects/kernel_subject.hpp"
#include "matrix/subjects/source/subject.hpp"

namespace flagrace::matrix {

std::optional<double> preempted_ns(std::optional<double> waited_ns, std::optional<double> real_ns,
                                   std::optional<double> cpu_ns) {
  if (!waited_ns || !real_ns || !cpu_ns) return std::nullopt;
  const double ns = std::min(*waited_ns, *real_ns - *cpu_ns);
  return ns > 0 ? std::optional(ns) : std::nullopt;
}

std::unique_ptr<runner> subject::start(const workload& work, const variant& /*which*/,
                                       const runner_options& /*options*/) {
  throw std::logic_error(work.info.name + " has no slices");
}

plain_run subject::plain_run_of(const workload& work, const variant& /*which*/, int /*layout*/,
                                std::optional<double> /*seconds*/) {
  throw std::logic_error(work.info.name + " is no program");
}

std::unique_ptr<subject> make_subject(const build_context& context) {
  static const std::map<std::string, decltype(&make_subject)> by_code_kind = {
      {"", make_kernel_subject},
      {"source", make_source_subject},
      {"cmake", make_cmake_subject},
      {"command", make_command_subject},
  };
  return by_code_kind.at(context.spec.code_kind)(context);
}

}  // namespace flagrace::matrix
