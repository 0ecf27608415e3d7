# Every build of the tests compiles it. The `fuzz` preset also links it, for tools/fuzz.
add_library(fuzzed_readers OBJECT readers.cpp)
target_link_libraries(fuzzed_readers PUBLIC flagrace_matrix_spec flagrace_results_import
                      flagrace_results_print flagrace_particle flagrace_model_host)
if(FLAGRACE_FUZZ)
  add_executable(fuzz_readers)
  target_link_libraries(fuzz_readers PRIVATE fuzzed_readers)
  target_link_options(fuzz_readers PRIVATE -fsanitize=fuzzer)
endif()
