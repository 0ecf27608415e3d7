find_package(simdjson REQUIRED)
flagrace_folder(PUBLIC flagrace_support PRIVATE nlohmann_json::nlohmann_json simdjson::simdjson)
