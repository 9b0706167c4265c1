add_library(equirun_topics STATIC
  checkpoint.cpp clusters.cpp coherence.cpp difference.cpp files.cpp model.cpp priors.cpp problem.cpp reference.cpp
  seed_words.cpp settings.cpp start.cpp synthetic.cpp topics.cpp training.cpp
  device/batches.cpp device/collapsed_engine.cpp device/dense_engine.cpp device/engine.cpp device/geometry.cpp
  device/kernels.cpp device/layout.cpp device/plan.cpp device/sparse_engine.cpp device/split_engine.cpp device/stints.cpp)
target_link_libraries(equirun_topics PUBLIC equirun_matrix equirun_primitives equirun_store equirun_team)
