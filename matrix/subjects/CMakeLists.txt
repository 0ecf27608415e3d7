add_subdirectory(runner)
add_subdirectory(common)
add_subdirectory(benchmark)
add_subdirectory(programs)
add_subdirectory(source)
add_subdirectory(project)
add_subdirectory(cmake)
add_subdirectory(command)

flagrace_folder(PUBLIC flagrace_matrix_subjects_source flagrace_matrix_subjects_cmake
                       flagrace_matrix_subjects_command)
