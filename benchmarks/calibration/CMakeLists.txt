flagrace_measurement(calibrate main.cpp)
target_compile_definitions(calibrate PRIVATE
                           FLAGRACE_SUBJECT="${CMAKE_CURRENT_SOURCE_DIR}/subject.cpp")
flagrace_measurement(calibrate_command command.cpp)
flagrace_measurement(calibrate_gate gate.cpp)
