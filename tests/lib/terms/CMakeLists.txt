equirun_test(term_search SOURCES counter_test.cpp query_test.cpp real_data_test.cpp search_test.cpp
  LIBRARIES test_devices equirun)
target_compile_options(test_term_search PRIVATE -O1)
