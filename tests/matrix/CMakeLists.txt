flagrace_test(matrix
  SOURCES
    build_test.cpp
    file_test.cpp
    race_test.cpp
    system_test.cpp
    turns_test.cpp
  LIBRARIES flagrace_matrix)
