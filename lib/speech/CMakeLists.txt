add_subdirectory(features)

add_library(equirun_speech STATIC
  band_store.cpp detect.cpp engine.cpp files.cpp fit.cpp lbfgs.cpp model.cpp predict.cpp
  reference.cpp score.cpp suppression.cpp sweep.cpp syllabus.cpp synthetic.cpp topology.cpp
  device/device_networks.cpp device/kernels.cpp device/slice.cpp device/split_networks.cpp device/stack.cpp device/units.cpp)
target_link_libraries(equirun_speech PUBLIC equirun_audio equirun_features equirun_matrix equirun_store)
