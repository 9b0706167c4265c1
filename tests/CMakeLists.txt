find_package(doctest REQUIRED)

# Quicker to compile, and clear of GCC 12's false -Wrestrict on joined strings.
add_compile_options($<$<CONFIG:Release>:-O1>)
set(CMAKE_CXX_VISIBILITY_PRESET default)  # For the fakes.

add_library(test_main STATIC support/main.cpp support/files.cpp)
target_link_libraries(test_main PUBLIC doctest::doctest equirun_base)
target_compile_definitions(test_main PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS)

# With NVRTC from PyPI, every kernel is compiled for CUDA on a machine without the toolkit too.
find_path(pip_nvrtc_folder libnvrtc.so.12 PATH_SUFFIXES nvidia/cuda_nvrtc/lib NO_CMAKE_SYSTEM_PATH NO_CACHE)
include(register.cmake)

add_library(test_devices STATIC support/devices.cpp)
target_link_libraries(test_devices PUBLIC test_main equirun_distributed)

add_compile_definitions(EQUIRUN_STORED_DIR="${CMAKE_CURRENT_SOURCE_DIR}/stored")

foreach(folder lib/data lib/compute lib/workloads/topics lib/workloads/terms lib/workloads/artmap lib/workloads/speech
               lib/study conformance)
  add_subdirectory(${folder})
endforeach()
equirun_test(base SOURCES lib/base/options_test.cpp)
equirun_test(runtime SECONDS 10 SOURCES runtime/device_test.cpp runtime/plugin_test.cpp runtime/tuning_test.cpp
  LIBRARIES test_devices equirun_core ${CMAKE_DL_LIBS})
equirun_test(common_kernels SECONDS 10 SOURCES kernels_cl/common_test.cpp kernels_cl/own_test.cpp LIBRARIES test_devices equirun_core)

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

add_subdirectory(fuzz)
add_subdirectory(environment)

python_test(layers test_layers.py)
python_test(command tools/test_command.py SECONDS 45)
python_test(bench_command tools/test_bench_command.py SECONDS 35)
python_test(team_digests tools/test_team_digests.py SECONDS 20)
foreach(name artmap_command driver_faults help speech_command terms_hot terms_index terms_serve topics_command)
  python_test(${name} tools/test_${name}.py)
endforeach()
set_tests_properties(artmap_command PROPERTIES TIMEOUT 400)  # It waits for answers on pipes.
python_test(input_limits lib/data/io/test_limits.py)
foreach(name artmap options others process speech terms topics)
  python_test(python_${name} lib/bindings/python/test_${name}.py PACKAGE SECONDS 20)
endforeach()
python_test(docs_examples docs/test_examples.py PACKAGE SECONDS 20)
python_test(releases releases/test_releases.py PACKAGE SECONDS 25)

foreach(name artmap_page bench_page explorer speech_page topics_page)
  python_test(${name} system/test_${name}.py SYSTEM)
endforeach()
python_test(mpi_digests system/test_mpi_digests.py SYSTEM SECONDS 40)
python_test(mpi_faults system/test_mpi_faults.py SYSTEM SECONDS 50)
python_test(cross_compile system/test_cross_compile.py SYSTEM SECONDS 100)
python_test(sub_groups system/test_sub_groups.py SYSTEM SECONDS 150)
python_test(installed system/test_installed.py PACKAGE SYSTEM SECONDS 20)
python_test(fetch_content system/test_fetch_content.py SYSTEM SECONDS 150)
# It fills every core by itself, and comes last so as to reuse the kernels that the others have compiled.
python_test(fresh_root system/test_fresh_root.py SYSTEM)
set_tests_properties(fresh_root PROPERTIES COST -1 RUN_SERIAL ON TIMEOUT 4000)
