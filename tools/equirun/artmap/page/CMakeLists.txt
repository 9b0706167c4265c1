embed_files(equirun_artmap_files equirun::cli::artmap_page_files tools/equirun/artmap/page/files.hpp *.css *.html *.js)

add_library(equirun_artmap_page STATIC page.cpp)
target_link_libraries(equirun_artmap_page PRIVATE equirun_artmap_files equirun_store equirun_support)
