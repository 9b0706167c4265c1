equirun_test(matrix SOURCES product_test.cpp LIBRARIES test_devices equirun_matrix)
