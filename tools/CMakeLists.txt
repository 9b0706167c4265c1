# Neither this nor the command has a hot loop, and both compile much sooner with less optimisation.
add_library(equirun_flags STATIC equirun/flags.cpp)
target_link_libraries(equirun_flags PUBLIC equirun_corpus PRIVATE CLI11::CLI11)
target_compile_options(equirun_flags PRIVATE $<$<CONFIG:Release>:-O1>)

add_executable(equirun_command
  equirun/agreement.cpp equirun/device_report.cpp
  equirun/check_command.cpp equirun/commands.cpp equirun/compare_command.cpp equirun/confusion_report.cpp
  equirun/console.cpp equirun/devices_command.cpp equirun/interrupt.cpp equirun/main.cpp
  equirun/hot_command.cpp equirun/hot_report.cpp
  equirun/index_command.cpp equirun/index_report.cpp equirun/outputs.cpp
  equirun/profile_report.cpp equirun/shared_flags.cpp equirun/show_command.cpp equirun/topic_report.cpp
  equirun/topic_outputs.cpp equirun/topic_command.cpp equirun/topic_fit_command.cpp equirun/topic_infer_command.cpp equirun/workload.cpp)
target_link_libraries(equirun_command PRIVATE equirun_core equirun_flags nlohmann_json::nlohmann_json)
target_compile_options(equirun_command PRIVATE $<$<CONFIG:Release>:-O1>)
set_target_properties(equirun_command PROPERTIES OUTPUT_NAME equirun)

add_subdirectory(equirun/artmap)
add_subdirectory(equirun/bench)
add_subdirectory(equirun/explorer)
add_subdirectory(equirun/help)
add_subdirectory(equirun/page)
add_subdirectory(equirun/server)
add_subdirectory(equirun/speech)
add_subdirectory(equirun/topics)
