# This code spends its time waiting for compilers and workers.
add_compile_options($<$<CONFIG:Release>:-O1>)

add_subdirectory(spec)
add_subdirectory(build)
add_subdirectory(subjects)
add_subdirectory(race)
