equirun_test(study SECONDS 10 SOURCES comparison_test.cpp search_test.cpp suite_test.cpp LIBRARIES test_devices equirun_study)
