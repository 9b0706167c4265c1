add_library(equirun_terms STATIC
  clusters.cpp filter.cpp match.cpp phrases.cpp query.cpp ranking.cpp reference.cpp search.cpp synthetic.cpp
  word_filter.cpp
  device/device_counter.cpp device/pieces.cpp device/pipeline.cpp device/ranker.cpp device/split_counter.cpp
  device/workspace.cpp)
target_link_libraries(equirun_terms PUBLIC equirun_index equirun_primitives equirun_team)
