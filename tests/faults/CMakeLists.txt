equirun_test(faults SECONDS 40 SOURCES faulty_device.cpp workloads.cpp failures_test.cpp limits_test.cpp
  LIBRARIES test_devices equirun_core)
