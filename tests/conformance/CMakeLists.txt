# These tests take the product's list of workloads, with a toy added.
add_subdirectory(toy)
list_workloads(listed_with_toy OBJECT ${EQUIRUN_WORKLOADS} toy)
set(listed listed_with_toy test_devices equirun_core)

add_executable(equirun_with_toy $<TARGET_OBJECTS:equirun_command>)
target_link_libraries(equirun_with_toy PRIVATE listed_with_toy $<TARGET_PROPERTY:equirun_command,LINK_LIBRARIES>)
python_test(toy test_toy.py)

equirun_test(results SECONDS 20 SOURCES results_test.cpp LIBRARIES ${listed})
equirun_test(teams SECONDS 45 SOURCES team_test.cpp LIBRARIES ${listed})
equirun_test(faults SECONDS 40 SOURCES faulty_device.cpp faults.cpp failures_test.cpp limits_test.cpp LIBRARIES ${listed})
equirun_test(nvrtc SOURCES nvrtc_test.cpp LIBRARIES ${listed})
equirun_test(arithmetic SECONDS 40 SOURCES inexact_driver.cpp inexact_test.cpp division_test.cpp
  LIBRARIES ${listed} OpenCL::OpenCL ${CMAKE_DL_LIBS})

add_executable(test_oclgrind oclgrind_test.cpp)
target_link_libraries(test_oclgrind PRIVATE ${listed})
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
