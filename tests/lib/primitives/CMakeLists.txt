find_package(rapidcheck REQUIRED)

equirun_test(primitives SECONDS 60 SOURCES primitives_test.cpp LIBRARIES test_devices rapidcheck)
if(TARGET equirun::boost_compute)
  equirun_test(boost_compute SOURCES boost_compute_test.cpp LIBRARIES test_devices equirun::boost_compute)
  target_compile_options(test_boost_compute PRIVATE -O0)
else()
  skipped_test(boost_compute "Boost is not installed")
endif()
