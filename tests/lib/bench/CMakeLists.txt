equirun_test(bench SECONDS 10 SOURCES comparison_test.cpp search_test.cpp suite_test.cpp LIBRARIES test_devices equirun_bench)
target_compile_definitions(test_bench PRIVATE EQUIRUN_STORED_DIR="${PROJECT_SOURCE_DIR}/tests/stored")
