pkg_check_modules(packers REQUIRED IMPORTED_TARGET libisal libzip libzstd stb)

equirun_test(readers
  SOURCES io/io_test.cpp io/time_test.cpp text/text_test.cpp image/image_test.cpp corpus/counts_test.cpp
          corpus/disk_test.cpp corpus/known_test.cpp corpus/phrases_test.cpp corpus/raw_text_test.cpp
  LIBRARIES equirun_corpus PkgConfig::packers)

equirun_test(table
  SOURCES table/formats_test.cpp table/pipe_test.cpp table/real_data_test.cpp table/schema_test.cpp
          table/sheet_test.cpp table/types_test.cpp
  LIBRARIES equirun_table equirun_corpus PkgConfig::packers)

equirun_test(sound SOURCES sound/decoder_test.cpp sound/set_test.cpp sound/sounds.cpp
  LIBRARIES equirun_sound PkgConfig::equirun_sndfile)
set_tests_properties(sound PROPERTIES TIMEOUT 400)  # It waits on pipes.
