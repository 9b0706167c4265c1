embed_files(equirun_bench_files equirun::cli::bench_page_files tools/equirun/bench/page/files.hpp *.css *.html *.js)
