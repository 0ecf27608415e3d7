# find_package(flagrace [COMPONENTS BACKEND...]) defines
#
#   flagrace::lanes      the lane headers; scalar, unless FLAGRACE_BACKEND is defined
#   flagrace::BACKEND    the same over scalar, sse, vc, xsimd, highway, stdsimd or cuda, with its library
#   flagrace::flagrace   the program
#   flagrace_BACKENDS    the backends that this machine has all the parts for
#
# No target adds an optimisation or architecture flag: those are yours to choose.

get_filename_component(_flagrace_root "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
get_filename_component(_flagrace_root "${_flagrace_root}/../../.." ABSOLUTE)

if(NOT TARGET flagrace::lanes)
  add_library(flagrace::lanes INTERFACE IMPORTED)
  target_include_directories(flagrace::lanes INTERFACE "${_flagrace_root}/include")
  target_compile_features(flagrace::lanes INTERFACE cxx_std_20)
  add_executable(flagrace::flagrace IMPORTED)
  set_target_properties(flagrace::flagrace PROPERTIES
                        IMPORTED_LOCATION "${_flagrace_root}/bin/flagrace")
endif()

set(flagrace_BACKENDS "")
macro(_flagrace_backend name)
  list(APPEND flagrace_BACKENDS ${name})
  set(flagrace_${name}_FOUND TRUE)
  cmake_parse_arguments(_flagrace "" "" "INCLUDE;LINK" ${ARGN})
  if(NOT TARGET flagrace::${name})
    add_library(flagrace::${name} INTERFACE IMPORTED)
    target_compile_definitions(flagrace::${name} INTERFACE FLAGRACE_BACKEND=${name})
    target_include_directories(flagrace::${name} INTERFACE ${_flagrace_INCLUDE})
    target_link_libraries(flagrace::${name} INTERFACE flagrace::lanes ${_flagrace_LINK})
  endif()
endmacro()

_flagrace_backend(scalar)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  _flagrace_backend(sse)
endif()

find_path(FLAGRACE_VC_INCLUDE_DIR Vc/Vc)
find_library(FLAGRACE_VC_LIBRARY Vc)
if(FLAGRACE_VC_INCLUDE_DIR AND FLAGRACE_VC_LIBRARY)
  _flagrace_backend(vc INCLUDE "${FLAGRACE_VC_INCLUDE_DIR}" LINK "${FLAGRACE_VC_LIBRARY}")
endif()

find_path(FLAGRACE_XSIMD_INCLUDE_DIR xsimd/xsimd.hpp)
if(FLAGRACE_XSIMD_INCLUDE_DIR)
  _flagrace_backend(xsimd INCLUDE "${FLAGRACE_XSIMD_INCLUDE_DIR}")
endif()

find_path(FLAGRACE_HIGHWAY_INCLUDE_DIR hwy/highway.h)
if(FLAGRACE_HIGHWAY_INCLUDE_DIR)
  _flagrace_backend(highway INCLUDE "${FLAGRACE_HIGHWAY_INCLUDE_DIR}")
endif()

find_file(FLAGRACE_STDSIMD_HEADER experimental/simd NO_DEFAULT_PATH
          PATHS ${CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES})
if(FLAGRACE_STDSIMD_HEADER)
  _flagrace_backend(stdsimd)
endif()

if(CMAKE_CUDA_COMPILER_LOADED)
  _flagrace_backend(cuda)
  if(CMAKE_CUDA_COMPILE_FEATURES MATCHES cuda_std_20)
    target_compile_features(flagrace::cuda INTERFACE cuda_std_20)
  else()
    # CMake knows of nvcc's C++20 only from 3.25.2 on.
    target_compile_options(flagrace::cuda INTERFACE "$<$<COMPILE_LANGUAGE:CUDA>:-std=c++20>")
  endif()
  target_compile_options(flagrace::cuda INTERFACE
                         "$<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:--expt-relaxed-constexpr>")
endif()

foreach(_flagrace_wanted IN LISTS flagrace_FIND_COMPONENTS)
  if(flagrace_FIND_REQUIRED_${_flagrace_wanted} AND NOT flagrace_${_flagrace_wanted}_FOUND)
    set(flagrace_FOUND FALSE)
    string(REPLACE ";" ", " _flagrace_found "${flagrace_BACKENDS}")
    set(flagrace_NOT_FOUND_MESSAGE
        "The backend ${_flagrace_wanted} is not available here. These are: ${_flagrace_found}. \
vc, xsimd and highway need their libraries, and cuda needs enable_language(CUDA) first.")
  endif()
endforeach()
