pkg_check_modules(libelf REQUIRED IMPORTED_TARGET libelf)
flagrace_folder(PUBLIC flagrace_matrix_spec PRIVATE PkgConfig::libelf ${CMAKE_DL_LIBS})
