add_library(equirun_runtime STATIC
  core/device.cpp core/discovery.cpp core/forcing.cpp core/memory.cpp core/message.cpp core/plugin.cpp core/program.cpp
  core/staging.cpp core/tuning_file.cpp core/user_files.cpp cuda/cuda_backend.cpp cuda/plugin_loader.cpp
  opencl/api.cpp opencl/build_log.cpp opencl/context.cpp opencl/drivers.cpp opencl/platforms.cpp
  opencl/pocl_cache.cpp opencl/sub_groups.cpp)
target_compile_features(equirun_runtime PUBLIC cxx_std_20)
target_include_directories(equirun_runtime PUBLIC include PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(equirun_runtime PRIVATE OpenCL::OpenCL fmt::fmt PkgConfig::equirun_libxxhash Threads::Threads ${CMAKE_DL_LIBS})
target_compile_definitions(equirun_runtime PRIVATE EQUIRUN_PLUGINS_FROM_BIN="${lib_from_bin}/equirun")

# The plugin needs only two headers: from NVIDIA's Python packages under CMAKE_PREFIX_PATH, or from a toolkit.
if(EQUIRUN_CUDA)
  find_package(CUDAToolkit 11.2 QUIET)
  find_path(EQUIRUN_CUDA_INCLUDE cuda.h HINTS ${CUDAToolkit_INCLUDE_DIRS} PATH_SUFFIXES nvidia/cuda_runtime/include)
  find_path(EQUIRUN_NVRTC_INCLUDE nvrtc.h HINTS ${CUDAToolkit_INCLUDE_DIRS} PATH_SUFFIXES nvidia/cuda_nvrtc/include)
endif()
if(EQUIRUN_CUDA AND EQUIRUN_CUDA_INCLUDE AND EQUIRUN_NVRTC_INCLUDE)
  message(STATUS "CUDA plugin: headers in ${EQUIRUN_CUDA_INCLUDE}")
  if(NOT CUDAToolkit_FOUND)
    set(CUDAToolkit_LIBRARY_DIR /usr/local/cuda/lib64)
  endif()
  add_library(equirun_cuda MODULE core/message.cpp cuda/plugin/libraries.cpp cuda/plugin/plugin.cpp)
  target_include_directories(equirun_cuda PRIVATE include ${PROJECT_SOURCE_DIR})
  target_include_directories(equirun_cuda SYSTEM PRIVATE ${EQUIRUN_CUDA_INCLUDE} ${EQUIRUN_NVRTC_INCLUDE})
  target_compile_definitions(equirun_cuda PRIVATE EQUIRUN_CUDA_LIBRARY_DIR="${CUDAToolkit_LIBRARY_DIR}")
  target_link_libraries(equirun_cuda PRIVATE ${CMAKE_DL_LIBS})
  set_target_properties(equirun_cuda PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/equirun)
  add_dependencies(equirun_runtime equirun_cuda)
else()
  message(STATUS "CUDA plugin: not built")
endif()
