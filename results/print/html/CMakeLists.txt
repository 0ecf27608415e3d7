flagrace_folder(PUBLIC flagrace_results_print_document)

# The report's style sheet and script are compiled in, so that a report needs no other file.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS report.css report.js)
file(READ report.css FLAGRACE_REPORT_CSS)
file(READ report.js FLAGRACE_REPORT_JS)
configure_file(assets.cpp.in assets.cpp @ONLY)
target_sources(flagrace_results_print_html PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/assets.cpp")
