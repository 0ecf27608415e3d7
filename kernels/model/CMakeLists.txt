# Every worker links the loader, and starts sooner without a shared library to bind.
find_library(FLAGRACE_PROTOBUF_LIBRARY NAMES libprotobuf-lite.a)
find_package(Protobuf REQUIRED)
find_file(FLAGRACE_ONNX_PROTO onnx.proto PATH_SUFFIXES onnx REQUIRED)

# From version 22 on, protobuf needs Abseil, which only its own CMake package knows how to link.
if(Protobuf_VERSION VERSION_GREATER_EQUAL 3.22)
  find_package(protobuf CONFIG QUIET)
  set(protobuf_runtime protobuf::libprotobuf-lite)
elseif(FLAGRACE_PROTOBUF_LIBRARY)
  set(protobuf_runtime "${FLAGRACE_PROTOBUF_LIBRARY}" Threads::Threads)
else()
  set(protobuf_runtime protobuf::libprotobuf-lite)
endif()

set(generated "${CMAKE_CURRENT_BINARY_DIR}/generated")
cmake_path(GET FLAGRACE_ONNX_PROTO PARENT_PATH onnx_proto_folder)
file(MAKE_DIRECTORY "${generated}")
add_custom_command(OUTPUT "${generated}/onnx.pb.cc" "${generated}/onnx.pb.h"
                   COMMAND protobuf::protoc "--cpp_out=lite:${generated}"
                           "--proto_path=${onnx_proto_folder}" "${FLAGRACE_ONNX_PROTO}"
                   DEPENDS "${FLAGRACE_ONNX_PROTO}" VERBATIM)
add_custom_target(flagrace_onnx_sources DEPENDS "${generated}/onnx.pb.cc")
add_dependencies(flagrace_generated flagrace_onnx_sources)
add_library(flagrace_onnx_messages STATIC "${generated}/onnx.pb.cc")
add_dependencies(flagrace_onnx_messages flagrace_onnx_sources)
target_include_directories(flagrace_onnx_messages SYSTEM PUBLIC
                           "${generated}" ${Protobuf_INCLUDE_DIRS})
target_link_libraries(flagrace_onnx_messages PUBLIC ${protobuf_runtime})

flagrace_library(model_loader
  SOURCES host/computing_rules.cpp host/draft.cpp host/elementwise_rules.cpp host/fusion.cpp
          host/indexing_rules.cpp host/loader.cpp host/network.cpp host/network_writer.cpp
          host/recurrent_rules.cpp host/reducing_rules.cpp host/resizing_rules.cpp host/rewriting.cpp
          host/node_context.cpp host/onnx_file.cpp host/planner.cpp host/reference.cpp
          host/shaping_rules.cpp host/step_writer.cpp host/tensor.cpp host/view.cpp
  PUBLIC flagrace_support
  PRIVATE flagrace_onnx_messages)
# Unoptimised, the reference takes a minute over an image classifier.
set_source_files_properties(host/reference.cpp PROPERTIES COMPILE_OPTIONS -O2)

flagrace_library(model_host
  SOURCES host/built_in.cpp host/data_sets.cpp host/graph_builder.cpp host/input_shapes.cpp
          host/judge.cpp host/kernel.cpp host/seeding.cpp
  PUBLIC flagrace_kernels flagrace_model_loader)
