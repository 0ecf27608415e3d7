# What `cmake --install` and the Debian package hold. The program finds its parts relative to
# itself, so the folders' names are fixed, and an installation can be moved.
include(CMakePackageConfigHelpers)

# Libraries from outside the system's folders, such as a conda environment's, must still be found.
set_target_properties(flagrace flagrace-worker PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS flagrace DESTINATION bin)
install(TARGETS flagrace-worker DESTINATION libexec/flagrace)
install(DIRECTORY matrix/spec/presets tools/search/space DESTINATION share/flagrace)
install(DIRECTORY backends/ DESTINATION include/flagrace PATTERN CMakeLists.txt EXCLUDE)

# Modules are compiled at run time. The kernels' host side is in the program already.
file(GLOB_RECURSE module_sources CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}" kernels/*)
list(FILTER module_sources EXCLUDE REGEX
     "/host/|CMakeLists\\.txt$|^kernels/(kernel|settings)\\.[ch]pp$")
# So is the worker that runs under qemu.
list(APPEND module_sources support/protocol.cpp support/protocol.hpp)
foreach(file emulated/main.cpp channel.cpp channel.hpp clocks.hpp host.cpp host.hpp loading.cpp
             loading.hpp)
  list(APPEND module_sources tools/worker/${file})
endforeach()
foreach(source IN LISTS module_sources)
  cmake_path(GET source PARENT_PATH folder)
  install(FILES "${source}" DESTINATION "share/flagrace/${folder}")
endforeach()

install(DIRECTORY docs examples DESTINATION share/doc/flagrace PATTERN flagrace-runs EXCLUDE)
install(FILES README.md DESTINATION share/doc/flagrace OPTIONAL)

# The program writes its own completion scripts, so they cannot fall behind its options.
if(NOT CMAKE_CROSSCOMPILING)
  install(CODE "set(flagrace_program [[$<TARGET_FILE:flagrace>]])")
  install(CODE [[
    function(install_completion shell script)
      execute_process(COMMAND "${flagrace_program}" completion ${shell}
                      OUTPUT_VARIABLE text COMMAND_ERROR_IS_FATAL ANY)
      set(script "${CMAKE_INSTALL_PREFIX}/share/${script}")
      message(STATUS "Installing: $ENV{DESTDIR}${script}")
      file(WRITE "$ENV{DESTDIR}${script}" "${text}")
      file(CHMOD "$ENV{DESTDIR}${script}" PERMISSIONS OWNER_READ OWNER_WRITE GROUP_READ WORLD_READ)
      set(CMAKE_INSTALL_MANIFEST_FILES ${CMAKE_INSTALL_MANIFEST_FILES} "${script}" PARENT_SCOPE)
    endfunction()
    install_completion(bash bash-completion/completions/flagrace)
    install_completion(fish fish/vendor_completions.d/flagrace.fish)
    # Debian's zsh reads site-functions only under /usr/local.
    if(CMAKE_INSTALL_PREFIX MATCHES "/usr$" AND EXISTS /etc/debian_version)
      install_completion(zsh zsh/vendor-completions/_flagrace)
    else()
      install_completion(zsh zsh/site-functions/_flagrace)
    endif()
  ]])
endif()

write_basic_package_version_file("${PROJECT_BINARY_DIR}/package/flagrace-config-version.cmake"
                                 COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)
install(FILES cmake/flagrace-config.cmake
              "${PROJECT_BINARY_DIR}/package/flagrace-config-version.cmake"
        DESTINATION share/cmake/flagrace)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The flagrace developers")
set(CPACK_PACKAGE_DESCRIPTION
    "Builds the same code as a matrix of SIMD backends, compilers and flags, checks
that each variant still computes the right answer, and races them.")
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE
                                                GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
# dpkg-shlibdeps adds what the programs link. These are what they compile with, at run time.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS
    "g++ (>= 4:12) | clang (>= 1:14), ninja-build, vc-dev, libxsimd-dev, libhwy-dev, libbenchmark-dev")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "cmake, git, linux-perf | linux-tools-generic")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "clang, llvm, nvidia-cuda-toolkit, slurm-client, qemu-user")
include(CPack)
