pkg_check_modules(stb REQUIRED IMPORTED_TARGET stb)

add_library(equirun_topic_views OBJECT documents.cpp ldavis.cpp lexicon.cpp map.cpp pictures.cpp sheet.cpp)
target_link_libraries(equirun_topic_views PRIVATE equirun_support nlohmann_json::nlohmann_json PkgConfig::stb)
target_link_libraries(equirun PRIVATE equirun_topic_views)
