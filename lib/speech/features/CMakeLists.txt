add_library(equirun_features STATIC
  background.cpp device_featurizer.cpp palette.cpp reference_featurizer.cpp script.cpp split_featurizer.cpp)
target_link_libraries(equirun_features PUBLIC equirun_primitives equirun_team)
