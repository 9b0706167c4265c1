equirun_test(audio
  SOURCES bands_test.cpp decoder_test.cpp set_test.cpp sounds.cpp
  LIBRARIES test_devices equirun_audio PkgConfig::equirun_sndfile)
set_tests_properties(audio PROPERTIES TIMEOUT 400)  # It waits on pipes.
