add_library(equirun_artmap STATIC
  artmap.cpp cohort.cpp files.cpp folds.cpp model.cpp orders.cpp reference.cpp reference_art.cpp
  score.cpp search.cpp synthetic.cpp trials.cpp
  device/arena.cpp device/device_bank.cpp device/device_engine.cpp device/device_forecaster.cpp device/stage.cpp
  split/split_bank.cpp split/split_engine.cpp split/split_forecaster.cpp)
target_link_libraries(equirun_artmap PUBLIC equirun_table equirun_store equirun_primitives equirun_team)
