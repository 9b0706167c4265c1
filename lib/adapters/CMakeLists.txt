# Headers that include another library's are kept apart, so that only their users need it.
find_package(Boost 1.71 QUIET CONFIG)
if(Boost_FOUND)
  find_package(OpenCL REQUIRED)
  add_library(equirun_boost_compute INTERFACE)
  target_include_directories(equirun_boost_compute INTERFACE include)
  target_compile_definitions(equirun_boost_compute INTERFACE
    BOOST_COMPUTE_THREAD_SAFE BOOST_COMPUTE_HAVE_THREAD_LOCAL BOOST_COMPUTE_USE_CPP11 CL_TARGET_OPENCL_VERSION=120)
  target_link_libraries(equirun_boost_compute INTERFACE equirun_runtime Boost::headers OpenCL::OpenCL)
  add_library(equirun::boost_compute ALIAS equirun_boost_compute)
endif()
