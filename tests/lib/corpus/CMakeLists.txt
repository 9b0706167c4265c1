pkg_check_modules(compressors REQUIRED IMPORTED_TARGET libisal libzstd stb)

equirun_test(readers
  SOURCES ../io/io_test.cpp ../text/text_test.cpp counts_test.cpp disk_test.cpp image_test.cpp known_test.cpp phrases_test.cpp
          raw_text_test.cpp
  LIBRARIES equirun_corpus PkgConfig::compressors)

find_package(Python3 3.10 COMPONENTS Interpreter)
if(Python3_FOUND)
  add_test(NAME input_limits COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/../io/test_limits.py
                                     $<TARGET_FILE:equirun_command>)
  isolate_tests(input_limits)
  set_property(TEST input_limits APPEND PROPERTY ENVIRONMENT EQUIRUN_SANITIZE=${EQUIRUN_SANITIZE})
endif()
