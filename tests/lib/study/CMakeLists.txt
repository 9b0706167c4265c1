equirun_test(study SOURCES comparison_test.cpp search_test.cpp suite_test.cpp LIBRARIES test_devices equirun_study)
python_test(python_bench_report test_bench_report.py PACKAGE)
