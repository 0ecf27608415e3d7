add_executable(make_large_run EXCLUDE_FROM_ALL make_large_run.cpp)
target_link_libraries(make_large_run PRIVATE flagrace_results_data)

# A program that runs flagrace, and compares what it says with the truth.
function(flagrace_measurement name source)
  add_executable(${name} EXCLUDE_FROM_ALL ${source})
  target_link_libraries(${name} PRIVATE flagrace_support_system flagrace_results_import
                        flagrace_results_print_document Threads::Threads)
  target_compile_definitions(${name} PRIVATE FLAGRACE_PROGRAM="$<TARGET_FILE:flagrace>")
  add_dependencies(${name} flagrace)
endfunction()

add_subdirectory(calibration)
add_subdirectory(fidelity)
