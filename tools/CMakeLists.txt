# The benchmarks use this too.
add_library(equirun_flags STATIC equirun/cli/flags.cpp)
target_link_libraries(equirun_flags PUBLIC equirun_base PRIVATE CLI11::CLI11)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS equirun/*.cpp)
list(FILTER sources EXCLUDE REGEX /cli/flags.cpp$)
add_executable(equirun_command ${sources})
target_link_libraries(equirun_command PRIVATE equirun_core equirun_flags PkgConfig::equirun_cpp-httplib)
set_target_properties(equirun_command PROPERTIES OUTPUT_NAME equirun)

# Neither has a hot loop, and both compile much sooner with less optimisation.
foreach(target equirun_flags equirun_command)
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O1>)
endforeach()

add_subdirectory(equirun/cli/help)
