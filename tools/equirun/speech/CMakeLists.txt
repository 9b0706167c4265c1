add_subdirectory(page)
target_sources(equirun_command PRIVATE
  detect_command.cpp fit_command.cpp heard_set.cpp predict_command.cpp speech_workload.cpp summaries.cpp)
target_link_libraries(equirun_command PRIVATE equirun_speech_files)
