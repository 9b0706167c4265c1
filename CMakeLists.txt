cmake_minimum_required(VERSION 3.22)
project(equirun VERSION 0.1.0 LANGUAGES C CXX)

option(EQUIRUN_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(EQUIRUN_BENCHMARKS "Build the benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(EQUIRUN_CUDA "Build the CUDA plugin if the toolkit is installed" ON)
option(EQUIRUN_WERROR "Treat compiler warnings as errors" OFF)
set(EQUIRUN_SANITIZE "" CACHE STRING "Value for -fsanitize=, such as address,undefined")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# Contraction would make the host's bits depend on the compiler and the CPU.
add_compile_options(-ffp-contract=off -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion
                    -Wno-missing-field-initializers)
if(EQUIRUN_WERROR)
  add_compile_options(-Werror)
endif()
if(EQUIRUN_SANITIZE)
  add_compile_options(-fsanitize=${EQUIRUN_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${EQUIRUN_SANITIZE})
endif()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(fmt REQUIRED)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)

add_subdirectory(lib)
if(EQUIRUN_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
