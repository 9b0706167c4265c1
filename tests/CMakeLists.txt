find_package(doctest REQUIRED)

# Quicker to compile, and clear of GCC 12's false -Wrestrict on joined strings.
add_compile_options($<$<CONFIG:Release>:-O1>)
set(CMAKE_CXX_VISIBILITY_PRESET default)  # For the fakes.

add_library(test_main STATIC support/main.cpp support/files.cpp)
target_link_libraries(test_main PUBLIC doctest::doctest equirun_support)
target_compile_definitions(test_main PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS)

# The tests keep their compiled kernels in the build folder, and ignore the user's choice of device and tuning.
# The leak checker can crash on the thread-local storage of libraries that a driver has loaded.
function(isolate_tests)
  set_property(TEST ${ARGN} PROPERTY ENVIRONMENT
    EQUIRUN_CACHE_DIR=${PROJECT_BINARY_DIR}/cache/equirun POCL_CACHE_DIR=${PROJECT_BINARY_DIR}/cache/pocl
    ASAN_OPTIONS=intercept_tls_get_addr=0 TSAN_OPTIONS=suppressions=${PROJECT_SOURCE_DIR}/tests/support/mpi_races.txt
    EQUIRUN_DEVICE= EQUIRUN_TUNING_DIR= LSAN_OPTIONS=suppressions=${PROJECT_SOURCE_DIR}/tests/support/driver_leaks.txt)
endfunction()

function(skipped_test name reason)
  add_test(NAME ${name} COMMAND ${CMAKE_COMMAND} -E echo "SKIPPED: ${reason}")
  set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION SKIPPED)
endfunction()

# equirun_test(NAME SOURCES file... LIBRARIES target...) builds one doctest program and registers it.
function(equirun_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(test_${name} ${arg_SOURCES})
  target_link_libraries(test_${name} PRIVATE test_main ${arg_LIBRARIES})
  add_test(NAME ${name} COMMAND test_${name})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
  isolate_tests(${name})
endfunction()

add_library(test_devices STATIC support/devices.cpp)
target_link_libraries(test_devices PUBLIC test_main equirun_primitives)

add_subdirectory(lib/corpus)
add_subdirectory(lib/table)
add_subdirectory(lib/terms/index)
add_subdirectory(lib/primitives)
add_subdirectory(lib/terms)
add_subdirectory(lib/terms/browse)
add_subdirectory(lib/artmap)
add_subdirectory(lib/matrix)
add_subdirectory(lib/audio)
add_subdirectory(lib/speech)
add_subdirectory(lib/team)
add_subdirectory(lib/bench)
add_subdirectory(faults)
equirun_test(runtime SOURCES runtime/device_test.cpp runtime/plugin_test.cpp runtime/tuning_test.cpp
  LIBRARIES test_devices equirun_core ${CMAKE_DL_LIBS})
equirun_test(common_kernels SOURCES kernels_cl/common_test.cpp kernels_cl/own_test.cpp LIBRARIES test_devices equirun_core)
equirun_test(nvrtc SOURCES kernels_cl/nvrtc_test.cpp LIBRARIES equirun_bench)
equirun_test(topic_engine SOURCES lib/topics/engine_test.cpp LIBRARIES test_devices equirun_core)
equirun_test(topic_methods
  SOURCES lib/topics/memory_test.cpp lib/topics/methods_test.cpp lib/topics/model_use_test.cpp
          lib/topics/quality_test.cpp lib/topics/resume_test.cpp
  LIBRARIES test_devices equirun_topics)
equirun_test(topic_files SOURCES lib/topics/files_test.cpp LIBRARIES equirun_core)
equirun_test(topic_views SOURCES lib/topics/views_test.cpp LIBRARIES equirun_core)
equirun_test(topic_real_data SOURCES lib/topics/real_data_test.cpp LIBRARIES test_devices equirun_core)
foreach(target test_runtime test_topic_files test_topic_methods)
  target_compile_definitions(${target} PRIVATE EQUIRUN_STORED_DIR="${CMAKE_CURRENT_SOURCE_DIR}/stored")
endforeach()

function(fake_plugin name)
  add_library(${name} MODULE runtime/fake_plugin.cpp)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_definitions(${name} PRIVATE ${ARGN})
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/fakes)
  add_dependencies(test_runtime ${name})
endfunction()
fake_plugin(fake_working FAKE_VERSION=EQUIRUN_PLUGIN_VERSION FAKE_DEVICES=2)
fake_plugin(fake_no_driver FAKE_VERSION=EQUIRUN_PLUGIN_VERSION FAKE_DEVICES=0)
fake_plugin(fake_other_version FAKE_VERSION=999 FAKE_DEVICES=1)
fake_plugin(fake_other_entry FAKE_VERSION=1 FAKE_DEVICES=1 equirun_plugin=another_name)

add_library(failing_driver MODULE tools/failing_driver.cpp)
target_include_directories(failing_driver SYSTEM PRIVATE ${OpenCL_INCLUDE_DIRS})
target_link_libraries(failing_driver PRIVATE OpenCL::OpenCL ${CMAKE_DL_LIBS})
set_target_properties(failing_driver PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/fakes)

add_executable(test_oclgrind kernels_cl/oclgrind_test.cpp)
target_link_libraries(test_oclgrind PRIVATE test_devices equirun_core)
find_program(OCLGRIND oclgrind)
if(NOT OCLGRIND)
  skipped_test(oclgrind "Oclgrind is not installed")
elseif(EQUIRUN_SANITIZE)
  skipped_test(oclgrind "Oclgrind and the sanitizers both need to be loaded first")
else()
  set(simulate ${OCLGRIND} --data-races --uniform-writes --check-api $<TARGET_FILE:test_oclgrind>)
  add_test(NAME oclgrind COMMAND ${simulate} --test-case-exclude=planted*)
  add_test(NAME oclgrind_sees_a_race COMMAND ${simulate} --test-case=planted*)
  # Each of Oclgrind's reports names the kernel.
  set_tests_properties(oclgrind PROPERTIES FAIL_REGULAR_EXPRESSION "Kernel:;Oclgrind - ")
  set_tests_properties(oclgrind_sees_a_race PROPERTIES PASS_REGULAR_EXPRESSION "data race.*Kernel:")
endif()

find_package(Python3 3.10 COMPONENTS Interpreter)
if(Python3_FOUND)
  add_test(NAME command COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/tools/test_command.py
                                $<TARGET_FILE:equirun_command>)
  add_test(NAME terms_hot COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/tools/test_terms_hot.py
                                  $<TARGET_FILE:equirun_command>)
  add_test(NAME terms_index COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/tools/test_terms_index.py
                                    $<TARGET_FILE:equirun_command>)
  foreach(name help terms_serve explorer artmap_command artmap_page speech_command speech_page topics_command topics_page
               team_digests team_faults driver_faults bench_command bench_page)
    add_test(NAME ${name} COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/tools/test_${name}.py
                                  $<TARGET_FILE:equirun_command>)
  endforeach()
  set_tests_properties(explorer artmap_page speech_page topics_page bench_page team_faults PROPERTIES SKIP_RETURN_CODE 77)
  set_tests_properties(artmap_command PROPERTIES TIMEOUT 400)  # It waits for answers on pipes.
else()
  skipped_test(command "Python 3.10 is not installed")
endif()

add_subdirectory(fuzz)
add_subdirectory(hardships)

if(EQUIRUN_PYTHON)
  foreach(path lib/python/test_topics lib/python/test_artmap lib/python/test_others lib/python/test_process
               docs/test_examples tools/packaging/test_installed tools/packaging/test_from_git)
    string(REGEX MATCH "[a-z]+/test_.*" name ${path})
    string(REPLACE "/test" "" name ${name})
    add_test(NAME ${name} COMMAND ${Python_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/${path}.py $<TARGET_FILE:equirun_command>)
    set_property(TEST ${name} PROPERTY ENVIRONMENT_MODIFICATION
      PYTHONPATH=set:${PROJECT_BINARY_DIR}/python:${CMAKE_CURRENT_SOURCE_DIR}/tools
      SCIPY_ARRAY_API=set:1)  # Without it, scikit-learn skips a check.
  endforeach()
else()
  skipped_test(python "the Python package, the manual's examples and the packages need EQUIRUN_PYTHON")
endif()

get_property(all_tests DIRECTORY PROPERTY TESTS)
isolate_tests(${all_tests})
