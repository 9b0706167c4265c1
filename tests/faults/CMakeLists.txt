equirun_test(faults SOURCES faulty_device.cpp workloads.cpp failures_test.cpp limits_test.cpp
  LIBRARIES test_devices equirun_core)
