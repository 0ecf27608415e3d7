flagrace_test(projects SOURCES cmake_test.cpp command_test.cpp method_test.cpp rules_test.cpp
              LIBRARIES flagrace_harness flagrace_matrix)
