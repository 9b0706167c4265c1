embed_files(equirun_artmap_files equirun::cli::artmap_page_files tools/equirun/artmap/page/files.hpp *.css *.html *.js)
