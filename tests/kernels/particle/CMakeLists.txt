flagrace_test(particle SOURCES inputs_test.cpp judge_test.cpp kernel_test.cpp running.cpp sieve_test.cpp
              LIBRARIES flagrace_particle)
flagrace_test_modules(particle "${PROJECT_SOURCE_DIR}/kernels/particle/cpu/module.cpp"
                      scalar sse stdsimd vc_v3 xsimd_v3 highway_v3)
