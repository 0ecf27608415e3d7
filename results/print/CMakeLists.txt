add_subdirectory(document)
add_subdirectory(handover)
add_subdirectory(html)

flagrace_folder(PUBLIC flagrace_results_print_html flagrace_results_print_handover
                PRIVATE nlohmann_json::nlohmann_json)
