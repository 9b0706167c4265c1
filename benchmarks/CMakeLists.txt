find_package(CLI11 REQUIRED)

add_executable(topics_scale topics_scale.cpp)
target_link_libraries(topics_scale PRIVATE equirun CLI11::CLI11)
