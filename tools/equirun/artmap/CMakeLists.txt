add_subdirectory(page)
target_sources(equirun_command PRIVATE
  history.cpp learn_command.cpp outcome.cpp page_data.cpp predict_command.cpp predictions.cpp table_workload.cpp)
target_link_libraries(equirun_command PRIVATE equirun_artmap_page)
