embed_files(equirun_topic_files equirun::cli::topic_page_files tools/equirun/topics/page/files.hpp *.css *.html *.js)
