cmake_minimum_required(VERSION 3.22)
project(equirun VERSION 0.1.0 LANGUAGES C CXX
  DESCRIPTION "Topic models and other workloads on any CPU or GPU, with the same bits")

option(EQUIRUN_COMMAND "Build the equirun command" ${PROJECT_IS_TOP_LEVEL})
option(EQUIRUN_PYTHON "Build the Python package, for an interpreter that has nanobind and nanobind-backend" OFF)
option(EQUIRUN_TESTS "Build the tests" OFF)
option(EQUIRUN_BENCHMARKS "Build the benchmarks" OFF)
option(EQUIRUN_CUDA "Build the CUDA plugin if NVIDIA's headers are found" ON)
option(EQUIRUN_MPI "Build the MPI plugin if MPI is installed" ON)
option(EQUIRUN_WERROR "Treat compiler warnings as errors" OFF)
set(EQUIRUN_SANITIZE "" CACHE STRING "Value for -fsanitize=, such as address,undefined")
if(EQUIRUN_TESTS OR EQUIRUN_BENCHMARKS)
  set(EQUIRUN_COMMAND ON)
endif()

# These hold for this folder alone, and leave a project that includes it as it was.
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
if(NOT DEFINED CMAKE_UNITY_BUILD)
  set(CMAKE_UNITY_BUILD ON)  # It halves a build from scratch.
endif()
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)

# The build is laid out as an installation is, so that the plugins are found in both.
include(GNUInstallDirs)
file(RELATIVE_PATH lib_from_bin ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
cmake_path(SET CMAKE_LIBRARY_OUTPUT_DIRECTORY NORMALIZE ${PROJECT_BINARY_DIR}/bin/${lib_from_bin})

# Contraction would make the host's bits depend on the compiler and the CPU.
add_compile_options(-ffp-contract=off -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion
                    -Wno-missing-field-initializers)
add_compile_options($<$<CONFIG:>:-O2>)  # A project without a build type still wants our speed.
if(EQUIRUN_WERROR)
  add_compile_options(-Werror)
endif()
if(EQUIRUN_SANITIZE)
  add_compile_options(-fsanitize=${EQUIRUN_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)  # It misfires on std::stop_source here.
  add_link_options(-fsanitize=${EQUIRUN_SANITIZE})
endif()

include(tools/packaging/dependencies.cmake)
add_subdirectory(runtime)
add_subdirectory(kernels_cl)
add_subdirectory(lib)
if(EQUIRUN_COMMAND)
  add_subdirectory(tools)
endif()
if(SKBUILD)
  include(tools/packaging/wheel.cmake)
else()
  include(tools/packaging/install.cmake)
endif()
if(EQUIRUN_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(EQUIRUN_BENCHMARKS)
  add_subdirectory(benchmarks)
endif()
