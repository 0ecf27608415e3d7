pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
flagrace_folder(PUBLIC fmt::fmt PRIVATE PkgConfig::xxhash)

add_subdirectory(system)
