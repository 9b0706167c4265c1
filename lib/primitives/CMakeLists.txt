add_library(equirun_primitives STATIC
  ../kernels/source.cpp histogram.cpp launcher.cpp programs.cpp scan.cpp select.cpp sort.cpp)
target_link_libraries(equirun_primitives PUBLIC equirun_runtime equirun_kernels equirun_support PRIVATE equirun_corpus)
