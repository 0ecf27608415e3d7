find_package(Boost 1.74 REQUIRED CONFIG)
find_package(simdjson REQUIRED)

# The report's style sheet and script are compiled in, so that a report needs no other file.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS
             print/html/report.css print/html/report.js)
file(READ print/html/report.css FLAGRACE_REPORT_CSS)
file(READ print/html/report.js FLAGRACE_REPORT_JS)
configure_file(print/html/assets.cpp.in html_assets.cpp @ONLY)

flagrace_library(results
  SOURCES
    choose.cpp
    confirmation.cpp
    contest.cpp
    dataset.cpp
    evidence.cpp
    flame_graph.cpp
    names.cpp
    pairing.cpp
    race_policy.cpp
    row_figures.cpp
    run_folder.cpp
    standings.cpp
    statistics.cpp
    summary.cpp
    compare/change.cpp
    compare/gate.cpp
    compare/print.cpp
    compare/revisions.cpp
    compare/runs.cpp
    import/detect.cpp
    import/flagrace_json.cpp
    import/gbench.cpp
    import/gbench_csv.cpp
    import/gbench_json.cpp
    import/hyperfine.cpp
    import/import.cpp
    import/importers.cpp
    import/json.cpp
    import/nvbench.cpp
    import/profiles.cpp
    import/timing_log.cpp
    print/advice.cpp
    print/check.cpp
    print/conclusion.cpp
    print/console.cpp
    print/csv.cpp
    print/csv_text.cpp
    print/detail_tables.cpp
    print/document.cpp
    print/frames_csv.cpp
    print/html/elements.cpp
    print/html/heat_map.cpp
    print/html/histograms.cpp
    print/html/layers.cpp
    print/html/markup.cpp
    print/html/page.cpp
    print/html/recommendation.cpp
    print/html/run_tables.cpp
    print/html/samples.cpp
    print/html/speedups.cpp
    print/json.cpp
    print/markdown.cpp
    print/numbers.cpp
    print/phases_csv.cpp
    print/printers.cpp
    print/report.cpp
    print/time_tables.cpp
    print/txt.cpp
    store/decode.cpp
    store/encode.cpp
    "${CMAKE_CURRENT_BINARY_DIR}/html_assets.cpp"
  PUBLIC flagrace_support
  PRIVATE Boost::headers nlohmann_json::nlohmann_json simdjson::simdjson)
