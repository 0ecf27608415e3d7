find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.cpp)
add_executable(flagrace ${sources})
target_link_libraries(flagrace PRIVATE flagrace_tools_slurm flagrace_tools_search
                      flagrace_tools_explain flagrace_tools_doctor flagrace_tools_export
                      CLI11::CLI11)
flagrace_unite(flagrace)
# Nothing here is hot, and optimising CLI11 would be the longest step of the build.
target_compile_options(flagrace PRIVATE -O0)
