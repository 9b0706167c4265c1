add_library(equirun_support STATIC support/parallel.cpp)
target_include_directories(equirun_support PUBLIC include ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/runtime/include)
target_link_libraries(equirun_support PUBLIC fmt::fmt Threads::Threads)

add_subdirectory(corpus)
