# flagrace_test_modules(TEST SOURCE [PROGRAMS] BUILD...) compiles SOURCE once for each BUILD, a backend
# such as `vc` or a backend and an x86-64 level such as `vc_v3`, into a module that test_TEST loads
# (see builds.hpp), or a program that it runs. The test program itself keeps plain flags, so it can
# skip what the CPU cannot run.
function(flagrace_test_modules test source)
  cmake_parse_arguments(PARSE_ARGV 2 arg PROGRAMS "" "")
  set(builds "")
  foreach(build IN LISTS arg_UNPARSED_ARGUMENTS)
    string(REGEX MATCH "^([a-z]+)_?(v.)?$" matched "${build}")
    set(backend "${CMAKE_MATCH_1}")
    set(level "${CMAKE_MATCH_2}")
    if(NOT backend IN_LIST FLAGRACE_CPU_BACKENDS OR (level AND NOT sse IN_LIST FLAGRACE_CPU_BACKENDS))
      continue()
    endif()
    set(module test_${test}_${build})
    if(arg_PROGRAMS)
      add_executable(${module} "${source}")
    else()
      add_library(${module} MODULE "${source}")
    endif()
    target_link_libraries(${module} PRIVATE flagrace_lanes_${backend})
    target_compile_options(${module} PRIVATE -O2 -g0 -fvisibility=hidden
                           $<$<BOOL:${level}>:-march=x86-64-${level}>)
    if(level)
      # So that clang-tidy does not read the same source again for each level.
      set_target_properties(${module} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
    endif()
    if(level STREQUAL v4 AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
      # GCC 12 warns about its own AVX-512 header.
      target_compile_options(${module} PRIVATE -Wno-uninitialized -Wno-maybe-uninitialized)
    endif()
    set_target_properties(${module} PROPERTIES PREFIX "" OUTPUT_NAME ${test}_${build}
                          LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/modules"
                          RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/modules")
    add_dependencies(test_${test} ${module})
    list(APPEND builds ${build})
  endforeach()
  list(JOIN builds "," builds)
  target_compile_definitions(test_${test} PRIVATE FLAGRACE_TEST_BUILDS="${builds}")
  target_link_libraries(test_${test} PRIVATE ${CMAKE_DL_LIBS})
endfunction()

flagrace_test(lanes SOURCES probed.cpp lanes_test.cpp lane_maths_test.cpp
              LIBRARIES flagrace_matrix_spec)
flagrace_test_modules(lanes probe.cpp PROGRAMS ${FLAGRACE_CPU_BACKENDS}
                      scalar_v3 sse_v3 vc_v3 xsimd_v3 highway_v2 highway_v3 stdsimd_v3
                      xsimd_v4 highway_v4)
