find_package(tomlplusplus REQUIRED)

# The part that the worker shares.
flagrace_library(protocol SOURCES worker/protocol.cpp PUBLIC flagrace_support)

flagrace_library(system
  SOURCES
    system/environment.cpp
    system/file_lock.cpp
    system/machine.cpp
    system/orphans.cpp
    system/process.cpp
    system/process_tree.cpp
    system/progress.cpp
    system/signals.cpp
    system/timing_cpu.cpp
    system/words.cpp
    system/write_watch.cpp
  PUBLIC flagrace_support)

flagrace_library(matrix
  SOURCES
    build/backends.cpp
    build/cache.cpp
    build/commands.cpp
    build/compiler.cpp
    build/cuda.cpp
    build/elf.cpp
    build/layouts.cpp
    build/manifest.cpp
    build/modules.cpp
    build/ninja.cpp
    build/pgo.cpp
    bundle/bundle.cpp
    bundle/libraries.cpp
    bundle/packed_modules.cpp
    bundle/writer.cpp
    doctor/machine.cpp
    doctor/noise.cpp
    doctor/tools.cpp
    file/node.cpp
    file/spec.cpp
    file/spec_text.cpp
    file/toml.cpp
    file/variants.cpp
    file/workloads.cpp
    profile/hot_spots.cpp
    profile/instructions.cpp
    profile/perf.cpp
    profile/print.cpp
    profile/profile.cpp
    profile/remarks.cpp
    profile/symbols.cpp
    race/behaviour.cpp
    race/confirmation.cpp
    race/contest.cpp
    race/contest_apart.cpp
    race/recorder.cpp
    race/rehearsal.cpp
    race/schedule.cpp
    race/slice_plan.cpp
    race/slice_trial.cpp
    race/trial.cpp
    race/turns.cpp
    run.cpp
    run_place.cpp
    slurm/cluster_run.cpp
    slurm/gather.cpp
    slurm/node_type.cpp
    slurm/plan.cpp
    slurm/queue.cpp
    slurm/shard.cpp
    slurm/watch.cpp
    search/climb.cpp
    search/search.cpp
    search/space.cpp
    search/stages.cpp
    subject.cpp
    subjects/benchmark/benchmark_program.cpp
    subjects/benchmark/benchmark_result.cpp
    subjects/benchmark/listing.cpp
    subjects/cmake/cmake_subject.cpp
    subjects/cmake/configure.cpp
    subjects/command/command_subject.cpp
    subjects/command/compare_output.cpp
    subjects/command/compiler_log.cpp
    subjects/command/printed_timers.cpp
    subjects/check_gate.cpp
    subjects/kernel_subject.cpp
    subjects/project/build_slot.cpp
    subjects/project/flag_audit.cpp
    subjects/project/project_subject.cpp
    subjects/project/source_tree.cpp
    subjects/project/toolchain.cpp
    subjects/revisions.cpp
    subjects/source/benchmark_subject.cpp
    subjects/source/lane_subject.cpp
    subjects/source/lane_table.cpp
    subjects/source/selection.cpp
    subjects/source/subject.cpp
    subjects/source/table.cpp
    worker/module_runner.cpp
    worker/timed_program.cpp
    worker/worker_process.cpp
  PUBLIC flagrace_system flagrace_protocol flagrace_kernels flagrace_results
  PRIVATE tomlplusplus::tomlplusplus nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})

# It spends its time waiting for compilers and workers.
target_compile_options(flagrace_matrix PRIVATE $<$<CONFIG:Release>:-O1>)

cmake_path(GET FLAGRACE_VC_LIBRARY PARENT_PATH vc_library_dir)
target_compile_definitions(flagrace_matrix PRIVATE
  FLAGRACE_VERSION="${PROJECT_VERSION}"
  FLAGRACE_BENCHMARK_VERSION="${benchmark_VERSION}"
  FLAGRACE_VC_INCLUDE_DIR="${FLAGRACE_VC_INCLUDE_DIR}"
  FLAGRACE_VC_LIBRARY_DIR="${vc_library_dir}"
  FLAGRACE_XSIMD_INCLUDE_DIR="${FLAGRACE_XSIMD_INCLUDE_DIR}")

# Users' benchmarks are compiled against the Google Benchmark that the worker links, unless they
# name their own.
get_target_property(benchmark_includes benchmark::benchmark INTERFACE_INCLUDE_DIRECTORIES)
get_target_property(benchmark_library benchmark::benchmark LOCATION)
cmake_path(GET benchmark_library PARENT_PATH benchmark_library_dir)
list(GET benchmark_includes 0 benchmark_include_dir)
set_property(SOURCE build/backends.cpp APPEND PROPERTY COMPILE_DEFINITIONS
             FLAGRACE_BENCHMARK_INCLUDE_DIR="${benchmark_include_dir}"
             FLAGRACE_BENCHMARK_LIBRARY_DIR="${benchmark_library_dir}")
