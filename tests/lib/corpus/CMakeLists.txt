pkg_check_modules(compressors REQUIRED IMPORTED_TARGET libisal libzstd stb)

equirun_test(readers
  SOURCES ../io/io_test.cpp ../text/text_test.cpp counts_test.cpp disk_test.cpp image_test.cpp known_test.cpp phrases_test.cpp
          raw_text_test.cpp
  LIBRARIES equirun_corpus PkgConfig::compressors)
