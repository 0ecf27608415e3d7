add_executable(flagrace-worker
  channel.cpp
  clocks.cpp
  host.cpp
  main.cpp
  serve_module.cpp
  time_command.cpp)
target_link_libraries(flagrace-worker PRIVATE
                      flagrace_protocol flagrace_model_loader benchmark::benchmark ${CMAKE_DL_LIBS})
flagrace_unite(flagrace-worker)
set_target_properties(flagrace-worker PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/libexec/flagrace")
