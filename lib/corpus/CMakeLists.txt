add_library(equirun_corpus STATIC
  ../io/decode.cpp
  ../io/decompress.cpp
  ../io/delimited.cpp
  ../io/diagnostics.cpp
  ../io/east_asian.cpp
  ../io/exif.cpp
  ../io/fields.cpp
  ../io/folder.cpp
  ../io/held.cpp
  ../io/image.cpp
  ../io/image_faults.cpp
  ../io/image_format.cpp
  ../io/json_lines.cpp
  ../io/lines.cpp
  ../io/normal_form.cpp
  ../io/pnm.cpp
  ../io/records.cpp
  ../io/sheet.cpp
  ../io/sniff.cpp
  ../io/stream.cpp
  ../io/table_layout.cpp
  ../io/text_file.cpp
  ../io/time_column.cpp
  ../io/time_text.cpp
  ../io/time_zone.cpp
  ../io/workbook.cpp
  ../io/xml_archive.cpp
  ../text/dictionary.cpp
  ../text/lexicon.cpp
  ../text/markup.cpp
  ../text/preview.cpp
  ../text/stemmer.cpp
  ../text/stop_words.cpp
  ../text/tokenizer.cpp
  budget.cpp
  collocations.cpp
  compressed_rows.cpp
  coordinate.cpp
  corpus.cpp
  file_kind.cpp
  format.cpp
  group_pairs.cpp
  image_corpus.cpp
  image_word.cpp
  ldac.cpp
  number_scanner.cpp
  phrases.cpp
  read_corpus.cpp
  rows.cpp
  source.cpp
  text_corpus.cpp
  vocabulary.cpp
  word_list.cpp)
target_include_directories(equirun_corpus PRIVATE ${PROJECT_SOURCE_DIR}/kernels_cl)  # For host_math.hpp.
set(modules libisal libzstd libutf8proc libxxhash libzip expat stb uchardet)
list(TRANSFORM modules PREPEND PkgConfig::equirun_)
target_link_libraries(equirun_corpus
  PUBLIC equirun_support
  PRIVATE ${modules} simdjson::simdjson ${EQUIRUN_CCTZ_LIBRARY} ${EQUIRUN_STEMMER_LIBRARY})
