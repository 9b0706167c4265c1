add_subdirectory(page)
target_sources(equirun_command PRIVATE
  fit_command.cpp history.cpp learn_command.cpp model_report.cpp outcome.cpp page_data.cpp predict_command.cpp
  predictions.cpp score_report.cpp table_workload.cpp update_command.cpp)
target_link_libraries(equirun_command PRIVATE equirun_artmap_files)
