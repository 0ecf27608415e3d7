# The model module for each CPU backend, and once more with this processor's widest vectors.
function(model_module name source)
  add_library(model_module_${name} MODULE "${PROJECT_SOURCE_DIR}/kernels/model/${source}")
  set_target_properties(model_module_${name} PROPERTIES CXX_VISIBILITY_PRESET hidden)
  target_link_libraries(model_module_${name} PRIVATE ${ARGN})
  target_compile_options(model_module_${name} PRIVATE -O1 -g0)
  add_dependencies(test_model model_module_${name})
  # clang-tidy reads a file once for each way that it is compiled.
  if(NOT name MATCHES "^(scalar|onnxruntime|openvino)$")
    set_target_properties(model_module_${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  endif()
endfunction()

flagrace_library(model_cases SOURCES conformance.cpp random_graphs.cpp random_layers.cpp
                 PUBLIC flagrace_model_host)
flagrace_test(model SOURCES engine_test.cpp harness.cpp host_test.cpp opsets_test.cpp
              LIBRARIES flagrace_model_cases ${CMAKE_DL_LIBS})

set(modules ${FLAGRACE_CPU_BACKENDS})
foreach(backend IN LISTS FLAGRACE_CPU_BACKENDS)
  model_module(${backend} cpu/module.cpp flagrace_lanes_${backend})
endforeach()
if(TARGET flagrace_lanes_xsimd AND TARGET flagrace_lanes_sse)
  model_module(native cpu/module.cpp flagrace_lanes_xsimd)
  # GCC 12 warns about its own AVX-512 header.
  target_compile_options(model_module_native PRIVATE -march=native
                         $<$<CXX_COMPILER_ID:GNU>:-Wno-uninitialized -Wno-maybe-uninitialized>)
  list(APPEND modules native)
endif()

find_path(FLAGRACE_ONNXRUNTIME_INCLUDE_DIR onnxruntime_c_api.h HINTS ENV ONNXRUNTIME_ROOT
          PATH_SUFFIXES include include/onnxruntime include/onnxruntime/core/session
                        onnxruntime onnxruntime/core/session)
find_library(FLAGRACE_ONNXRUNTIME_LIBRARY onnxruntime HINTS ENV ONNXRUNTIME_ROOT PATH_SUFFIXES lib)
if(FLAGRACE_ONNXRUNTIME_INCLUDE_DIR AND FLAGRACE_ONNXRUNTIME_LIBRARY)
  model_module(onnxruntime onnxruntime/module.cpp flagrace_options "${FLAGRACE_ONNXRUNTIME_LIBRARY}")
  target_include_directories(model_module_onnxruntime SYSTEM PRIVATE
                             "${FLAGRACE_ONNXRUNTIME_INCLUDE_DIR}")
  target_compile_definitions(test_model PRIVATE FLAGRACE_HAS_ONNXRUNTIME)
  # A conda package needs the newer C++ library that lies beside it.
  cmake_path(GET FLAGRACE_ONNXRUNTIME_LIBRARY PARENT_PATH onnxruntime_folder)
  set_target_properties(test_model PROPERTIES BUILD_RPATH "${onnxruntime_folder}")
endif()

find_path(FLAGRACE_OPENVINO_INCLUDE_DIR openvino/c/openvino.h HINTS ENV OPENVINO_ROOT
          PATH_SUFFIXES include runtime/include)
if(FLAGRACE_OPENVINO_INCLUDE_DIR)
  file(GLOB_RECURSE openvino_libraries "${FLAGRACE_OPENVINO_INCLUDE_DIR}/../libopenvino_c.so*")
  list(GET openvino_libraries 0 openvino_library)
  model_module(openvino openvino/module.cpp flagrace_options "${openvino_library}")
  target_include_directories(model_module_openvino SYSTEM PRIVATE "${FLAGRACE_OPENVINO_INCLUDE_DIR}")
  target_compile_definitions(test_model PRIVATE FLAGRACE_HAS_OPENVINO)
endif()

find_path(FLAGRACE_ONNX_TESTDATA node/test_relu/model.onnx PATHS /usr/share/libonnx-testdata/data
          DOC "ONNX's conformance suite; the tests that need it skip if it is absent")
target_compile_definitions(flagrace_model_cases PUBLIC
                           FLAGRACE_ONNX_TESTDATA="${FLAGRACE_ONNX_TESTDATA}")
list(JOIN modules " " modules)
target_compile_definitions(test_model PRIVATE
                           FLAGRACE_MODEL_MODULES="${modules}"
                           FLAGRACE_MODEL_MODULE_DIR="${CMAKE_CURRENT_BINARY_DIR}")
