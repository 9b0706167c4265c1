equirun_test(speech SECONDS 25
  SOURCES bands_test.cpp features_test.cpp network_test.cpp real_data_test.cpp speech_test.cpp ../../data/sound/sounds.cpp
  LIBRARIES test_devices equirun_speech PkgConfig::equirun_sndfile)
