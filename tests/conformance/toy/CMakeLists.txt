add_library(equirun_toy STATIC cases.cpp)
embed_files(equirun_toy_kernels ${CMAKE_CURRENT_SOURCE_DIR} equirun::toy kernel_files *.cl)
target_link_libraries(equirun_toy PUBLIC equirun_workloads PRIVATE equirun_toy_kernels)
