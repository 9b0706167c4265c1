find_package(simdjson REQUIRED)
pkg_check_modules(readers REQUIRED IMPORTED_TARGET libisal libzstd libutf8proc uchardet)

add_library(equirun_corpus STATIC
  ../io/decode.cpp
  ../io/decompress.cpp
  ../io/diagnostics.cpp
  ../io/sniff.cpp
  ../io/stream.cpp
  ../io/text_file.cpp
  coordinate.cpp
  corpus.cpp
  format.cpp
  ldac.cpp
  number_scanner.cpp
  read_corpus.cpp
  rows.cpp
  word_list.cpp)
target_link_libraries(equirun_corpus PUBLIC equirun_support PRIVATE PkgConfig::readers simdjson::simdjson)
