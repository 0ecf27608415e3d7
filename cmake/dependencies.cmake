# Libraries that several folders use. One that a single folder needs is found in that folder.
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json 3.10 REQUIRED)
find_package(benchmark 1.7 REQUIRED)

# The libraries behind the backends. A variant whose library is missing is skipped.
find_path(FLAGRACE_XSIMD_INCLUDE_DIR xsimd/xsimd.hpp)
find_path(FLAGRACE_HIGHWAY_INCLUDE_DIR hwy/highway.h)
find_path(FLAGRACE_VC_INCLUDE_DIR Vc/Vc)
find_library(FLAGRACE_VC_LIBRARY Vc)
find_program(FLAGRACE_NVCC nvcc HINTS ENV CUDA_HOME /usr/local/cuda PATH_SUFFIXES bin)
