pkg_check_modules(sndfile REQUIRED IMPORTED_TARGET sndfile)

equirun_test(audio
  SOURCES bands_test.cpp decoder_test.cpp set_test.cpp sounds.cpp
  LIBRARIES test_devices equirun_audio PkgConfig::sndfile)
set_tests_properties(audio PROPERTIES TIMEOUT 400)  # It waits on pipes.
