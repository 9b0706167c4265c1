equirun_test(artmap
  SOURCES files_test.cpp learn_test.cpp predict_test.cpp real_data_test.cpp search_test.cpp tables_test.cpp
  LIBRARIES test_devices equirun_artmap)
