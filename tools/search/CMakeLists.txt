flagrace_folder(PUBLIC flagrace_tools_explain flagrace_results_decide
                PRIVATE nlohmann_json::nlohmann_json)
