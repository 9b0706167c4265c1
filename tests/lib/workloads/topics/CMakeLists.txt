equirun_test(topic_engine SECONDS 95 SOURCES engine_test.cpp LIBRARIES test_devices equirun_core)
equirun_test(topic_methods SECONDS 90
  SOURCES convergence_test.cpp memory_test.cpp methods_test.cpp model_use_test.cpp
          quality_test.cpp resume_test.cpp
  LIBRARIES test_devices equirun_topics)
equirun_test(topic_active SECONDS 60 SOURCES active_test.cpp LIBRARIES test_devices equirun_core)
equirun_test(topic_files SOURCES files_test.cpp LIBRARIES equirun_topics)
equirun_test(topic_views SOURCES views_test.cpp LIBRARIES equirun_topics)
equirun_test(topic_real_data SECONDS 50 SOURCES real_data_test.cpp LIBRARIES test_devices equirun_topics)
