# The build tree is laid out like an installation, so the program finds its worker, the lane
# headers and the kernel sources beside itself either way, and holds no path to the checkout.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/include" "${PROJECT_BINARY_DIR}/share/flagrace/tools")
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/backends"
     "${PROJECT_BINARY_DIR}/include/flagrace" SYMBOLIC)
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/kernels"
     "${PROJECT_BINARY_DIR}/share/flagrace/kernels" SYMBOLIC)
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/matrix/spec/presets"
     "${PROJECT_BINARY_DIR}/share/flagrace/presets" SYMBOLIC)
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/tools/search/space"
     "${PROJECT_BINARY_DIR}/share/flagrace/space" SYMBOLIC)
foreach(folder support tools/worker)
  file(CREATE_LINK "${PROJECT_SOURCE_DIR}/${folder}"
       "${PROJECT_BINARY_DIR}/share/flagrace/${folder}" SYMBOLIC)
endforeach()

# What every target of ours links: include roots and warnings.
add_library(flagrace_options INTERFACE)
target_include_directories(flagrace_options INTERFACE
                           "${PROJECT_SOURCE_DIR}" "${PROJECT_BINARY_DIR}/include")
target_compile_options(flagrace_options INTERFACE
                       -Wall -Wextra -Wconversion -Wno-missing-field-initializers
                       $<$<BOOL:${FLAGRACE_WERROR}>:-Werror>)

# Small files spend their compile time on the same headers, so a target's files are compiled folder
# by folder. Names in anonymous namespaces must therefore differ within a folder.
function(flagrace_unite target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${FLAGRACE_UNITY} UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    string(MAKE_C_IDENTIFIER "in_${folder}" group)
    if(NOT IS_ABSOLUTE "${source}")
      set_source_files_properties("${source}" PROPERTIES UNITY_GROUP ${group})
    endif()
  endforeach()
endfunction()

# flagrace_library(NAME SOURCES ... [PUBLIC ...] [PRIVATE ...]) defines flagrace_NAME.
function(flagrace_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;PUBLIC;PRIVATE")
  add_library(flagrace_${name} STATIC ${arg_SOURCES})
  target_link_libraries(flagrace_${name} PUBLIC flagrace_options ${arg_PUBLIC}
                        PRIVATE ${arg_PRIVATE})
  flagrace_unite(flagrace_${name})
endfunction()

# flagrace_folder([PUBLIC ...] [PRIVATE ...]) makes a library of this folder's sources. That of
# results/stats is flagrace_results_stats.
function(flagrace_folder)
  file(RELATIVE_PATH folder "${PROJECT_SOURCE_DIR}" "${CMAKE_CURRENT_SOURCE_DIR}")
  string(MAKE_C_IDENTIFIER "${folder}" name)
  file(GLOB sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.cpp)
  flagrace_library(${name} SOURCES ${sources} ${ARGN})
endfunction()

# Depends on every generated source, so that they can be made without compiling anything.
add_custom_target(flagrace_generated)
