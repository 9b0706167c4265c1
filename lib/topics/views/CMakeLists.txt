add_library(equirun_topic_views STATIC documents.cpp ldavis.cpp lexicon.cpp map.cpp pictures.cpp sheet.cpp)
target_link_libraries(equirun_topic_views PUBLIC equirun_topics PRIVATE nlohmann_json::nlohmann_json PkgConfig::equirun_stb)
