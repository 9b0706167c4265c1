equirun_test(team SECONDS 45 SOURCES deal_test.cpp team_test.cpp workloads_test.cpp LIBRARIES test_devices equirun_core)
