#pragma once

#include "results/print/handover/cmake.hpp"

namespace flagrace::matrix {

/// Included before each project() of a project that is raced. Once the project has defined its
/// targets, it gives them the variant's flags and lists the programs. flagrace-settings.cmake,
/// beside the build folder, sets the FLAGRACE_ variables.
inline std::string injected_script() {
  return std::string(R"cmake(
include_guard(GLOBAL)
if(CMAKE_VERSION VERSION_LESS 3.19)
  message(FATAL_ERROR "flagrace needs CMake 3.19 or newer")
endif()
)cmake") +
         results::cmake_functions + R"cmake(
function(flagrace_apply_flags)
  include("${CMAKE_BINARY_DIR}/../flagrace-settings.cmake")
  flagrace_put_flags_last(flagrace::variant)
  flagrace_targets_in("${CMAKE_SOURCE_DIR}" targets)
  set(programs "")
  foreach(target IN LISTS targets)
    get_property(type TARGET ${target} PROPERTY TYPE)
    if(FLAGRACE_LAUNCHER AND NOT type STREQUAL "INTERFACE_LIBRARY")
      set_target_properties(${target} PROPERTIES C_COMPILER_LAUNCHER "${FLAGRACE_LAUNCHER}"
                            CXX_COMPILER_LAUNCHER "${FLAGRACE_LAUNCHER}")
    endif()
    if(type STREQUAL "EXECUTABLE")
      string(APPEND programs "${target}\t$<TARGET_FILE:${target}>\n")
    endif()
  endforeach()
  file(GENERATE OUTPUT "${CMAKE_BINARY_DIR}/flagrace-programs.txt" CONTENT "${programs}")
endfunction()

cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL flagrace_apply_flags)
)cmake";
}

}  // namespace flagrace::matrix
