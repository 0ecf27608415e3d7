# The host side. The arithmetic is compiled at run time, once for each variant.
find_package(ZLIB REQUIRED)
find_path(FLAGRACE_HEPMC3_INCLUDE_DIR HepMC3/ReaderAscii.h REQUIRED)
find_library(FLAGRACE_HEPMC3_LIBRARY HepMC3 REQUIRED)

flagrace_library(particle
  SOURCES
    host/channels.cpp
    host/detector.cpp
    host/findings.cpp
    host/generator.cpp
    host/gzip.cpp
    host/hepmc.cpp
    host/judge.cpp
    host/kernel.cpp
    host/reference.cpp
    host/reference_fit.cpp
    host/sample.cpp
    host/track_csv.cpp
  PUBLIC flagrace_kernels
  PRIVATE ZLIB::ZLIB "${FLAGRACE_HEPMC3_LIBRARY}")
target_include_directories(flagrace_particle SYSTEM PRIVATE "${FLAGRACE_HEPMC3_INCLUDE_DIR}")

# Unoptimised, the dense matrices would make every check of a debug build ten times as long.
if(NOT CMAKE_BUILD_TYPE STREQUAL Release)
  set_source_files_properties(host/detector.cpp host/reference.cpp host/reference_fit.cpp
                              PROPERTIES COMPILE_OPTIONS -O2)
endif()
