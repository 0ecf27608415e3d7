flagrace_folder(PUBLIC flagrace_support)

add_subdirectory(particle)
add_subdirectory(model)
