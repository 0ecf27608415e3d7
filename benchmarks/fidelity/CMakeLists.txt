flagrace_measurement(fidelity main.cpp)
target_compile_definitions(fidelity PRIVATE FLAGRACE_PROGRAMS="${CMAKE_CURRENT_SOURCE_DIR}/programs")
