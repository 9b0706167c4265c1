add_library(equirun_table STATIC
  arff.cpp
  binding.cpp
  cell.cpp
  column_survey.cpp
  costs.cpp
  encoder.cpp
  head.cpp
  held.cpp
  infer_start.cpp
  layout.cpp
  libsvm.cpp
  lookalikes.cpp
  notation.cpp
  npy.cpp
  reader.cpp
  recognise_start.cpp
  schema.cpp
  schema_text.cpp
  separated.cpp
  source.cpp
  survey.cpp)
target_link_libraries(equirun_table PUBLIC equirun_corpus PRIVATE nlohmann_json::nlohmann_json)
