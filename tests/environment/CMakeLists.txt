# These are loaded before the sanitizers' run-time is ready, or by a driver's loader.
foreach(name failing_disk fake_cuda fake_driver late_writes user_locale)
  add_library(${name} MODULE ${name}.cpp)
  target_compile_options(${name} PRIVATE -fno-sanitize=all)
  target_link_options(${name} PRIVATE -fno-sanitize=all)
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/fakes)
endforeach()
target_include_directories(fake_driver SYSTEM PRIVATE ${OpenCL_INCLUDE_DIRS})
target_include_directories(late_writes SYSTEM PRIVATE ${OpenCL_INCLUDE_DIRS})

foreach(name broken_drivers cuda_releases odd_outputs pocl_cache surroundings vendor_libraries)
  python_test(${name} test_${name}.py)
endforeach()
python_test(disk_faults test_disk_faults.py SYSTEM SECONDS 15)
