find_package(doctest REQUIRED)

# Quicker to compile, and clear of GCC 12's false -Wrestrict on joined strings.
add_compile_options($<$<CONFIG:Release>:-O1>)
set(CMAKE_CXX_VISIBILITY_PRESET default)  # For the fakes.

add_library(test_main STATIC support/main.cpp support/files.cpp)
target_link_libraries(test_main PUBLIC doctest::doctest equirun_support)
target_compile_definitions(test_main PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS)

# With NVRTC from PyPI, every kernel is compiled for CUDA on a machine without the toolkit too.
find_path(pip_nvrtc_folder libnvrtc.so.12 PATH_SUFFIXES nvidia/cuda_nvrtc/lib NO_CMAKE_SYSTEM_PATH NO_CACHE)
include(register.cmake)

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
equirun_test(runtime SECONDS 10 SOURCES runtime/device_test.cpp runtime/plugin_test.cpp runtime/tuning_test.cpp
  LIBRARIES test_devices equirun_core ${CMAKE_DL_LIBS})
equirun_test(common_kernels SECONDS 10 SOURCES kernels_cl/common_test.cpp kernels_cl/own_test.cpp LIBRARIES test_devices equirun_core)
equirun_test(nvrtc SOURCES kernels_cl/nvrtc_test.cpp LIBRARIES equirun_bench)
equirun_test(topic_engine SECONDS 95 SOURCES lib/topics/engine_test.cpp LIBRARIES test_devices equirun_core)
equirun_test(topic_methods SECONDS 90
  SOURCES lib/topics/memory_test.cpp lib/topics/methods_test.cpp lib/topics/model_use_test.cpp
          lib/topics/quality_test.cpp lib/topics/resume_test.cpp
  LIBRARIES test_devices equirun_topics)
equirun_test(topic_files SOURCES lib/topics/files_test.cpp LIBRARIES equirun_core)
equirun_test(topic_views SOURCES lib/topics/views_test.cpp LIBRARIES equirun_core)
equirun_test(topic_real_data SECONDS 50 SOURCES lib/topics/real_data_test.cpp LIBRARIES test_devices equirun_core)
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
  register_test(oclgrind SECONDS 15 COMMAND ${simulate} --test-case-exclude=planted*)
  register_test(oclgrind_sees_a_race COMMAND ${simulate} --test-case=planted*)
  # Each of Oclgrind's reports names the kernel.
  set_tests_properties(oclgrind PROPERTIES FAIL_REGULAR_EXPRESSION "Kernel:;Oclgrind - ")
  set_tests_properties(oclgrind_sees_a_race PROPERTIES PASS_REGULAR_EXPRESSION "data race.*Kernel:")
endif()

add_subdirectory(fuzz)
add_subdirectory(hardships)

python_test(command tools/test_command.py SECONDS 45)
python_test(bench_command tools/test_bench_command.py SECONDS 35)
python_test(team_digests tools/test_team_digests.py SECONDS 20)
foreach(name artmap_command driver_faults help speech_command terms_hot terms_index terms_serve topics_command)
  python_test(${name} tools/test_${name}.py)
endforeach()
set_tests_properties(artmap_command PROPERTIES TIMEOUT 400)  # It waits for answers on pipes.
python_test(input_limits lib/io/test_limits.py)
foreach(name artmap others process topics)
  python_test(python_${name} lib/python/test_${name}.py PACKAGE SECONDS 20)
endforeach()
python_test(docs_examples docs/test_examples.py PACKAGE SECONDS 20)
python_test(releases releases/test_releases.py PACKAGE SECONDS 25)

foreach(name artmap_page bench_page explorer speech_page topics_page)
  python_test(${name} tools/test_${name}.py SYSTEM)
endforeach()
python_test(mpi_digests tools/test_mpi_digests.py SYSTEM SECONDS 40)
python_test(mpi_faults tools/test_mpi_faults.py SYSTEM SECONDS 50)
python_test(installed system/test_installed.py PACKAGE SYSTEM SECONDS 20)
python_test(fetch_content system/test_fetch_content.py SYSTEM SECONDS 150)
# It fills every core by itself, and comes last so as to reuse the kernels that the others have compiled.
python_test(fresh_root system/test_fresh_root.py SYSTEM)
set_tests_properties(fresh_root PROPERTIES COST -1 RUN_SERIAL ON TIMEOUT 4000)
