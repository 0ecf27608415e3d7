find_package(pugixml REQUIRED)

flagrace_folder(PUBLIC flagrace_results_data nlohmann_json::nlohmann_json PRIVATE pugixml::pugixml)
