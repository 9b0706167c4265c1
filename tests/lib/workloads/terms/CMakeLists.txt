equirun_test(term_index SOURCES index/build_test.cpp index/file_test.cpp browse/browse_test.cpp LIBRARIES equirun_terms)
equirun_test(term_search SECONDS 30 SOURCES counter_test.cpp query_test.cpp real_data_test.cpp search_test.cpp
  LIBRARIES test_devices equirun_terms equirun_topics)
