#include "matrix/subjects/subjects.hpp"

#include "matrix/subjects/cmake/cmake_subject.hpp"
#include "matrix/subjects/command/command_subject.hpp"
#include "matrix/subjects/source/source_subject.hpp"

namespace flagrace::matrix {

std::unique_ptr<subject> make_subject(const build_context& context) {
  static const std::map<std::string, decltype(&make_subject)> by_table = {
      {"", make_kernel_subject},
      {"source", make_source_subject},
      {"cmake", make_cmake_subject},
      {"command", make_command_subject},
  };
  return by_table.at(context.spec.kind.table)(context);
}

}  // namespace flagrace::matrix
