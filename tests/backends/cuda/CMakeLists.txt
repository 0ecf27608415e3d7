# The stand-in takes the names of the driver's two libraries, in a folder that only tests name.
set(stand_in_folder "${CMAKE_CURRENT_BINARY_DIR}/stand_in")
add_library(cuda_stand_in SHARED stand_in/driver.cpp stand_in/runtime.cpp stand_in/threads.cpp)
set_target_properties(cuda_stand_in PROPERTIES OUTPUT_NAME cuda SOVERSION 1
                      LIBRARY_OUTPUT_DIRECTORY "${stand_in_folder}")
target_include_directories(cuda_stand_in PUBLIC stand_in)
target_link_libraries(cuda_stand_in PUBLIC flagrace_options)
# A fortified longjmp refuses to change stacks.
target_compile_options(cuda_stand_in PRIVATE -O2 -U_FORTIFY_SOURCE)
# AddressSanitizer would never clear its marks from the frames that such a jump leaves.
set_source_files_properties(stand_in/threads.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=address)
file(MAKE_DIRECTORY "${stand_in_folder}")
file(CREATE_LINK libcuda.so.1 "${stand_in_folder}/libnvidia-ml.so.1" SYMBOLIC)

flagrace_test(cuda SOURCES modules_test.cpp program_test.cpp
              LIBRARIES flagrace_harness flagrace_matrix_build flagrace_model_cases ${CMAKE_DL_LIBS})
target_compile_definitions(test_cuda PRIVATE FLAGRACE_STAND_IN_DIR="${stand_in_folder}")

# The modules' own sources, as C++. A misaligned load or an index out of bounds traps.
foreach(kernel particle model)
  set(source "${PROJECT_SOURCE_DIR}/kernels/${kernel}/cuda/module.cu")
  set_source_files_properties("${source}" PROPERTIES LANGUAGE CXX)
  add_library(${kernel}_on_host MODULE "${source}")
  set_target_properties(${kernel}_on_host PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${stand_in_folder}")
  target_compile_definitions(${kernel}_on_host PRIVATE FLAGRACE_BACKEND=cuda)
  target_compile_options(${kernel}_on_host PRIVATE -O1 -g1 -fno-semantic-interposition
                         -fsanitize=alignment,bounds,shift -fsanitize-undefined-trap-on-error
                         $<$<CXX_COMPILER_ID:Clang>:-Wno-pass-failed>)
  target_link_libraries(${kernel}_on_host PRIVATE cuda_stand_in ${CMAKE_DL_LIBS})
  add_dependencies(test_cuda ${kernel}_on_host)
endforeach()

# The launcher of users' kernels, compiled the same way, so that the warnings and the linter see it.
set(source "${PROJECT_SOURCE_DIR}/kernels/custom/cuda/module.cu")
set_source_files_properties("${source}" PROPERTIES LANGUAGE CXX)
add_library(custom_on_host OBJECT "${source}")
target_compile_definitions(custom_on_host PRIVATE FLAGRACE_BACKEND=cuda)
target_compile_options(custom_on_host PRIVATE -O0)
target_link_libraries(custom_on_host PRIVATE cuda_stand_in)
