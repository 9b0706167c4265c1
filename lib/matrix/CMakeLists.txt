add_library(equirun_matrix STATIC matrix_product.cpp multiplier.cpp own_product.cpp plan.cpp vendors.cpp)
target_link_libraries(equirun_matrix PUBLIC equirun_primitives PRIVATE ${CMAKE_DL_LIBS})
