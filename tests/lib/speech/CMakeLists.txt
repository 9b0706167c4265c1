equirun_test(speech SECONDS 20
  SOURCES features_test.cpp network_test.cpp real_data_test.cpp speech_test.cpp
  LIBRARIES test_devices equirun_speech)
target_compile_definitions(test_speech PRIVATE EQUIRUN_STORED_DIR="${PROJECT_SOURCE_DIR}/tests/stored")
