# Headers that include another library's are kept apart, so that only their users need it.
add_library(equirun_opencl INTERFACE)
target_include_directories(equirun_opencl INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(equirun_opencl INTERFACE OpenCL::OpenCL)
set_target_properties(equirun_opencl PROPERTIES EXPORT_NAME opencl)
add_library(equirun::opencl ALIAS equirun_opencl)

# It can be installed without Boost, which its user's machine may have.
add_library(equirun_boost_compute INTERFACE)
target_compile_definitions(equirun_boost_compute INTERFACE
  BOOST_COMPUTE_THREAD_SAFE BOOST_COMPUTE_HAVE_THREAD_LOCAL BOOST_COMPUTE_USE_CPP11 CL_TARGET_OPENCL_VERSION=120)
target_link_libraries(equirun_boost_compute INTERFACE equirun_opencl Boost::headers)
set_target_properties(equirun_boost_compute PROPERTIES EXPORT_NAME boost_compute)
find_package(Boost 1.71 QUIET CONFIG)
if(Boost_FOUND)
  add_library(equirun::boost_compute ALIAS equirun_boost_compute)
endif()
