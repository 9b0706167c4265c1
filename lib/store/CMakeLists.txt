add_library(equirun_store STATIC csv.cpp file_lock.cpp mapped_file.cpp output_file.cpp spill.cpp tensor_file.cpp)
target_link_libraries(equirun_store PUBLIC equirun_corpus PRIVATE nlohmann_json::nlohmann_json)
