equirun_test(matrix SECONDS 10 SOURCES product_test.cpp LIBRARIES test_devices equirun_matrix)
