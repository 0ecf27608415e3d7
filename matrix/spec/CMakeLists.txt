find_package(tomlplusplus REQUIRED)
flagrace_folder(PUBLIC flagrace_support_system flagrace_results_data flagrace_kernels
                PRIVATE flagrace_particle flagrace_model_host tomlplusplus::tomlplusplus ${CMAKE_DL_LIBS})

# Variants are built against the libraries that this build found, unless the user names others.
get_target_property(benchmark_includes benchmark::benchmark INTERFACE_INCLUDE_DIRECTORIES)
get_target_property(benchmark_library benchmark::benchmark LOCATION)
cmake_path(GET benchmark_library PARENT_PATH benchmark_library_dir)
list(GET benchmark_includes 0 benchmark_include_dir)
cmake_path(GET FLAGRACE_VC_LIBRARY PARENT_PATH vc_library_dir)
target_compile_definitions(flagrace_matrix_spec
  PUBLIC FLAGRACE_VERSION="${PROJECT_VERSION}" FLAGRACE_BENCHMARK_VERSION="${benchmark_VERSION}"
  PRIVATE FLAGRACE_BENCHMARK_INCLUDE_DIR="${benchmark_include_dir}"
          FLAGRACE_BENCHMARK_LIBRARY_DIR="${benchmark_library_dir}"
          FLAGRACE_VC_INCLUDE_DIR="${FLAGRACE_VC_INCLUDE_DIR}"
          FLAGRACE_VC_LIBRARY_DIR="${vc_library_dir}"
          FLAGRACE_HIGHWAY_INCLUDE_DIR="${FLAGRACE_HIGHWAY_INCLUDE_DIR}"
          FLAGRACE_XSIMD_INCLUDE_DIR="${FLAGRACE_XSIMD_INCLUDE_DIR}")
