# How tests are declared. SECONDS is a rough cost on two cores, so that CTest starts the longest first.
# SYSTEM puts a test in the second tier, which only `tools/test --all` runs.

set(EQUIRUN_TEST_CACHE ${PROJECT_BINARY_DIR}/cache CACHE PATH "Where the tests keep compiled kernels")
find_package(Python3 3.10 COMPONENTS Interpreter)

# register_test(NAME [SYSTEM] [SECONDS n] COMMAND word...)
function(register_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg SYSTEM SECONDS COMMAND)
  add_test(NAME ${name} COMMAND ${arg_COMMAND})
  set_property(TEST ${name} PROPERTY SKIP_RETURN_CODE 77)
  if(arg_SYSTEM)
    set_property(TEST ${name} PROPERTY LABELS system)
  endif()
  if(arg_SECONDS)
    set_property(TEST ${name} PROPERTY COST ${arg_SECONDS})
  endif()
  set(support ${PROJECT_SOURCE_DIR}/tests/support)
  set_property(TEST ${name} PROPERTY ENVIRONMENT
    EQUIRUN_DEVICE= EQUIRUN_TUNING_DIR= EQUIRUN_LIBRARY_PATH=${pip_nvrtc_folder} EQUIRUN_SANITIZE=${EQUIRUN_SANITIZE}
    EQUIRUN_CACHE_DIR=${EQUIRUN_TEST_CACHE}/equirun POCL_CACHE_DIR=${EQUIRUN_TEST_CACHE}/pocl
    POCL_WORK_GROUP_SPECIALIZATION=0  # Or PoCL compiles each kernel again for each size of group.
    ASAN_OPTIONS=intercept_tls_get_addr=0  # The leak checker can crash on a driver's thread-local storage.
    LSAN_OPTIONS=print_suppressions=0:suppressions=${support}/driver_leaks.txt TSAN_OPTIONS=suppressions=${support}/mpi_races.txt)
endfunction()

function(skipped_test name reason)
  register_test(${name} ${ARGN} COMMAND ${CMAKE_COMMAND} -E echo "SKIPPED: ${name}: ${reason}")
  set_property(TEST ${name} PROPERTY SKIP_REGULAR_EXPRESSION SKIPPED)
endfunction()

# equirun_test(NAME [SECONDS n] SOURCES file... LIBRARIES target...) builds one doctest program and registers it.
function(equirun_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(test_${name} ${arg_SOURCES})
  target_link_libraries(test_${name} PRIVATE test_main ${arg_LIBRARIES})
  register_test(${name} ${arg_UNPARSED_ARGUMENTS} COMMAND test_${name})
endfunction()

# python_test(NAME SCRIPT [PACKAGE] [SYSTEM] [SECONDS n]) gives a script the command's path.
# With PACKAGE it may import equirun, and what requirements.txt lists.
function(python_test name script)
  cmake_parse_arguments(PARSE_ARGV 2 arg PACKAGE "" "")
  if(NOT Python3_FOUND)
    skipped_test(${name} "Python 3.10 is not installed" ${arg_UNPARSED_ARGUMENTS})
    return()
  elseif(arg_PACKAGE AND (NOT EQUIRUN_PYTHON OR EQUIRUN_SANITIZE))
    skipped_test(${name} "it needs EQUIRUN_PYTHON, and no sanitizer" ${arg_UNPARSED_ARGUMENTS})
    return()
  endif()
  set(python ${Python3_EXECUTABLE})
  if(arg_PACKAGE)
    set(python ${Python_EXECUTABLE})
  endif()
  register_test(${name} ${arg_UNPARSED_ARGUMENTS}
    COMMAND ${python} ${CMAKE_CURRENT_SOURCE_DIR}/${script} $<TARGET_FILE:equirun_command>)
  set(tests ${PROJECT_SOURCE_DIR}/tests)
  set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT
    PYTHONPATH=${PROJECT_BINARY_DIR}/python:${tests}/tools:${tests}/docs
    SCIPY_ARRAY_API=1)  # Without it, scikit-learn skips a check.
endfunction()
