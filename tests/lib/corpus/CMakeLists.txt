pkg_check_modules(compressors REQUIRED IMPORTED_TARGET libisal libzstd)

equirun_test(readers
  SOURCES ../io/io_test.cpp ../text/text_test.cpp counts_test.cpp disk_test.cpp known_test.cpp raw_text_test.cpp
  LIBRARIES equirun_corpus PkgConfig::compressors)
