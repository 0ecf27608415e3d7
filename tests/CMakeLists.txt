find_package(GTest REQUIRED)
include(GoogleTest)

set(FLAGRACE_SHARED_DIR "${PROJECT_SOURCE_DIR}/../shared" CACHE PATH
    "Real inputs and reference values; the tests that need them skip if it is absent")
# Beside bin/, so that they find the worker and the presets as the program does.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")

flagrace_library(testing SOURCES testing.cpp PUBLIC flagrace_support GTest::gtest)
target_compile_definitions(flagrace_testing PRIVATE
                           FLAGRACE_SHARED_DIR="${FLAGRACE_SHARED_DIR}"
                           FLAGRACE_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                           FLAGRACE_BINARY_DIR="${PROJECT_BINARY_DIR}")

# flagrace_test(NAME SOURCES ... [LIBRARIES ...]) defines the GoogleTest program test_NAME.
# Suites whose name starts with `slow_` get the label `slow`, and run only in `tools/test --all`.
function(flagrace_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(test_${name} ${arg_SOURCES})
  target_link_libraries(test_${name} PRIVATE flagrace_testing GTest::gtest_main ${arg_LIBRARIES})
  flagrace_unite(test_${name})
  # Test code is compiled far more often than it is hot.
  target_compile_options(test_${name} PRIVATE -O0)
  gtest_discover_tests(test_${name} TEST_PREFIX "${name}." TEST_FILTER "-slow_*"
                       DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 PROPERTIES TIMEOUT 900)
  gtest_discover_tests(test_${name} TEST_PREFIX "${name}." TEST_FILTER "slow_*"
                       DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                       PROPERTIES TIMEOUT 1800 LABELS slow)
endfunction()

# flagrace_test_tree(NAME LIBRARY...) is flagrace_test for every source in and below this folder.
function(flagrace_test_tree name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.cpp)
  flagrace_test(${name} SOURCES ${sources} LIBRARIES flagrace_harness ${ARGN})
endfunction()

foreach(folder harness tools kernels/model backends/cuda matrix support backends kernels/particle
               results fuzz)
  add_subdirectory(${folder})
endforeach()
