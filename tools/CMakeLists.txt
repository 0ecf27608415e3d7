add_subdirectory(worker)

# The rest spends its time waiting for compilers and workers.
add_compile_options($<$<CONFIG:Release>:-O1>)
foreach(folder bundle export slurm profile explain search doctor cli)
  add_subdirectory(${folder})
endforeach()
add_dependencies(flagrace flagrace-worker)

# `race-<preset>` runs a preset matrix. The workflow presets build these targets.
file(GLOB presets CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/matrix/spec/presets/*.toml")
foreach(preset IN LISTS presets)
  cmake_path(GET preset STEM name)
  add_custom_target(race-${name} COMMAND flagrace run ${name}
                    WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}" USES_TERMINAL)
endforeach()
