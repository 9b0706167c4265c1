equirun_test(faults SECONDS 40 SOURCES faulty_device.cpp workloads.cpp failures_test.cpp limits_test.cpp
  LIBRARIES test_devices equirun_core)
equirun_test(nvrtc SOURCES nvrtc_test.cpp LIBRARIES equirun_core)

add_executable(test_oclgrind oclgrind_test.cpp)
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
