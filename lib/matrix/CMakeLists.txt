add_library(equirun_matrix STATIC matrix_product.cpp own_product.cpp plan.cpp)
target_link_libraries(equirun_matrix PUBLIC equirun_primitives)
