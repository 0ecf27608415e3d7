flagrace_test(results
  SOURCES choose_test.cpp confirmation_test.cpp fake_run.cpp print_test.cpp race_test.cpp
          run_folder_test.cpp
  LIBRARIES flagrace_results)
flagrace_test(choose_command SOURCES choose_command_test.cpp LIBRARIES flagrace_harness)

add_subdirectory(import)
add_subdirectory(report)
