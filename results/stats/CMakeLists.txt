find_package(Boost 1.74 REQUIRED CONFIG)
flagrace_folder(PUBLIC flagrace_results_data PRIVATE Boost::headers)
