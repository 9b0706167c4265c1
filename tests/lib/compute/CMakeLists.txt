find_package(rapidcheck REQUIRED)

equirun_test(primitives SECONDS 60 SOURCES primitives/primitives_test.cpp LIBRARIES test_devices rapidcheck)
if(TARGET equirun::boost_compute)
  equirun_test(boost_compute SOURCES primitives/boost_compute_test.cpp LIBRARIES test_devices equirun::boost_compute)
  target_compile_options(test_boost_compute PRIVATE -O0)
else()
  skipped_test(boost_compute "Boost is not installed")
endif()
equirun_test(matrix SECONDS 10 SOURCES primitives/product_test.cpp LIBRARIES test_devices)

equirun_test(distributed
  SOURCES distributed/assignment_test.cpp distributed/team_test.cpp opening_test.cpp
  LIBRARIES test_devices equirun_core)
