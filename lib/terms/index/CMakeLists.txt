add_library(equirun_index STATIC
  ../postings.cpp
  analyzer.cpp
  build.cpp
  draft.cpp
  header.cpp
  inversion.cpp
  posts_input.cpp
  seen_posts.cpp
  sorted_strings.cpp
  stored_index.cpp
  term_index.cpp
  write_index.cpp)
target_link_libraries(equirun_index PUBLIC equirun_store)
