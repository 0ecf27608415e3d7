flagrace_library(harness SOURCES harness.cpp
                 PUBLIC flagrace_testing flagrace_support_system flagrace_results_print)
target_compile_options(flagrace_harness PRIVATE -O0)
add_dependencies(flagrace_harness flagrace)
