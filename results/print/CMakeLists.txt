add_subdirectory(document)
add_subdirectory(html)

flagrace_folder(PUBLIC flagrace_results_print_html PRIVATE nlohmann_json::nlohmann_json)
