add_library(equirun_browse STATIC browse.cpp marks.cpp origins.cpp)
target_link_libraries(equirun_browse PUBLIC equirun_terms)
