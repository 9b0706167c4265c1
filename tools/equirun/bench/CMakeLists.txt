add_subdirectory(page)
target_sources(equirun_command PRIVATE
  apart.cpp bench_command.cpp report_command.cpp report_files.cpp sheets.cpp tune_command.cpp)
target_link_libraries(equirun_command PRIVATE equirun_bench equirun_bench_files)
