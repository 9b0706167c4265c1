embed_files(equirun_page_files equirun::cli::shared_page_files tools/equirun/page/files.hpp *.css *.html *.js)
target_sources(equirun_command PRIVATE page.cpp)
target_link_libraries(equirun_command PRIVATE equirun_page_files)
