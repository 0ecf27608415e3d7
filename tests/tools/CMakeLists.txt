flagrace_test_tree(tools flagrace_tools_slurm flagrace_tools_search flagrace_tools_profile
                   flagrace_tools_doctor flagrace_tools_export nlohmann_json::nlohmann_json)
target_compile_definitions(test_tools PRIVATE
                           FLAGRACE_CMAKE="${CMAKE_COMMAND}" FLAGRACE_CPACK="${CMAKE_CPACK_COMMAND}")
