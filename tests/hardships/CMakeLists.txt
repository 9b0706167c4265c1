# These are loaded before the sanitizers' run-time is ready, or by a driver's loader.
foreach(name failing_disk fake_driver user_locale)
  add_library(${name} MODULE ${name}.cpp)
  target_compile_options(${name} PRIVATE -fno-sanitize=all)
  target_link_options(${name} PRIVATE -fno-sanitize=all)
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/fakes)
endforeach()
target_include_directories(fake_driver SYSTEM PRIVATE ${OpenCL_INCLUDE_DIRS})

if(Python3_FOUND)
  foreach(name disk_faults odd_outputs surroundings broken_drivers)
    add_test(NAME ${name} COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/test_${name}.py
                                  $<TARGET_FILE:equirun_command>)
    set_property(TEST ${name} PROPERTY ENVIRONMENT_MODIFICATION PYTHONPATH=path_list_prepend:${PROJECT_SOURCE_DIR}/tests/tools)
    isolate_tests(${name})
  endforeach()
else()
  skipped_test(hardships "Python 3.10 is not installed")
endif()
