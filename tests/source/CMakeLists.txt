flagrace_test(source
  SOURCES
    as_by_hand_test.cpp
    benchmark_test.cpp
    lane_kernel_test.cpp
    user_files.cpp
  LIBRARIES flagrace_harness flagrace_matrix)
