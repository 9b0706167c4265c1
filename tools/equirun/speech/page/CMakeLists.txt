embed_files(equirun_speech_files equirun::cli::speech_page_files tools/equirun/speech/page/files.hpp *.css *.html *.js)
