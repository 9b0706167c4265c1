embed_files(equirun_explorer equirun::cli::explorer_files tools/equirun/explorer/files.hpp *.css *.html *.js *.svg)
