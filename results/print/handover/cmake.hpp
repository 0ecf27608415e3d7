#pragma once

// How a variant's flags get into a CMake project: in a race, from an export, and from a preset.

#include "results/print/handover/flags.hpp"

namespace flagrace::results {

/// Defines `flagrace_put_flags_last(NAME)`, to be called once the project has its targets. It puts
/// FLAGRACE_CXX_FLAGS and FLAGRACE_C_FLAGS after all that they set: only a source file's own
/// options come later. NAME is for the target that holds them. `flagrace_add_file_flags(PATTERN
/// FLAG...)` adds to those own options, for each file whose whole path matches.
inline constexpr const char* cmake_functions = R"cmake(
function(flagrace_targets_in folder result)
  get_property(targets DIRECTORY "${folder}" PROPERTY BUILDSYSTEM_TARGETS)
  get_property(children DIRECTORY "${folder}" PROPERTY SUBDIRECTORIES)
  foreach(child IN LISTS children)
    flagrace_targets_in("${child}" more)
    list(APPEND targets ${more})
  endforeach()
  set(${result} "${targets}" PARENT_SCOPE)
endfunction()

function(flagrace_put_flags_last name)
  # The options of the last library that a target links come after its own and its other libraries'.
  add_library(${name} INTERFACE IMPORTED GLOBAL)
  set_property(TARGET ${name} PROPERTY INTERFACE_COMPILE_OPTIONS
               "$<$<COMPILE_LANGUAGE:CXX>:SHELL:${FLAGRACE_CXX_FLAGS}>"
               "$<$<COMPILE_LANGUAGE:C>:SHELL:${FLAGRACE_C_FLAGS}>")
  foreach(language IN ITEMS CXX C)
    set(options "SHELL:${FLAGRACE_${language}_FLAGS}")
    # CMake escapes a dollar sign in a link option twice, which would turn $ORIGIN into $.
    if(options MATCHES "[$][^<]")
      set(file "${CMAKE_BINARY_DIR}/flagrace-link-${language}.rsp")
      file(GENERATE OUTPUT "${file}" CONTENT "${FLAGRACE_${language}_FLAGS}\n")
      set(options "@${file}")
    endif()
    set_property(TARGET ${name} APPEND PROPERTY INTERFACE_LINK_OPTIONS
                 "$<$<LINK_LANGUAGE:${language}>:${options}>")
  endforeach()
  flagrace_targets_in("${CMAKE_SOURCE_DIR}" targets)
  foreach(target IN LISTS targets)
    get_property(type TARGET ${target} PROPERTY TYPE)
    if(type MATCHES "^(EXECUTABLE|(STATIC|SHARED|MODULE|OBJECT)_LIBRARY)$")
      set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES ${name})
    endif()
  endforeach()
endfunction()

function(flagrace_add_file_flags pattern)
  flagrace_targets_in("${CMAKE_SOURCE_DIR}" targets)
  set(done "")
  foreach(target IN LISTS targets)
    get_property(folder TARGET ${target} PROPERTY SOURCE_DIR)
    get_property(build_folder TARGET ${target} PROPERTY BINARY_DIR)
    get_property(sources TARGET ${target} PROPERTY SOURCES)
    foreach(source IN LISTS sources)
      get_filename_component(file "${source}" ABSOLUTE BASE_DIR "${folder}")
      if(NOT EXISTS "${file}")
        get_filename_component(file "${source}" ABSOLUTE BASE_DIR "${build_folder}")
      endif()
      list(FIND done "${folder}:${file}" at)
      if(file MATCHES "${pattern}" AND at EQUAL -1)
        list(APPEND done "${folder}:${file}")
        set_property(SOURCE "${file}" TARGET_DIRECTORY ${target} APPEND
                     PROPERTY COMPILE_OPTIONS ${ARGN})
      endif()
    endforeach()
  endforeach()
endfunction()
)cmake";

/// A call of `flagrace_add_file_flags` for each entry.
std::string cmake_file_flags(const std::vector<file_flags>& entries, std::string_view indent);

/// The flags of the optimised build types, by cache variable, without any `-O`.
text_map build_type_flags(bool has_ndebug);

/// The flags that a project's own tests of the compiler should see. CMake passes these on as they
/// are written, so any that would need quotes, or may not stand twice, is left out.
std::string initial_flags(const strings& flags);

/// One entry of `configurePresets`.
std::string print_configure_preset(const std::string& name, const choice& made,
                                   const places& where);

/// The configure arguments that are not definitions, and that so no file can hold.
strings other_configure_args(const choice& made);

}  // namespace flagrace::results
