file(GLOB sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.cpp)
add_executable(flagrace-worker ${sources})
target_link_libraries(flagrace-worker PRIVATE
                      flagrace_model_loader benchmark::benchmark ${CMAKE_DL_LIBS})
flagrace_unite(flagrace-worker)
set_target_properties(flagrace-worker PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/libexec/flagrace")

# flagrace compiles this one when it needs it, for another architecture. Here it only meets our
# warnings and linters.
add_library(flagrace_emulated_worker OBJECT emulated/main.cpp)
target_link_libraries(flagrace_emulated_worker PRIVATE flagrace_options)
