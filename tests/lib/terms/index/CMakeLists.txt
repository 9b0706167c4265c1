equirun_test(term_index
  SOURCES ../../io/time_test.cpp build_test.cpp file_test.cpp
  LIBRARIES equirun_index nlohmann_json::nlohmann_json)
target_compile_definitions(test_term_index PRIVATE EQUIRUN_STORED_DIR="${PROJECT_SOURCE_DIR}/tests/stored")
