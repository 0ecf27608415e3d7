pkg_check_modules(hwloc REQUIRED IMPORTED_TARGET GLOBAL hwloc>=2.4)
flagrace_folder(PUBLIC flagrace_support PRIVATE PkgConfig::hwloc)
