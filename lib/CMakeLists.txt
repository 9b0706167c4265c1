add_library(equirun_support STATIC support/digest.cpp support/host_array.cpp support/host_memory.cpp support/parallel.cpp support/version.cpp)
target_include_directories(equirun_support PUBLIC include ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/runtime/include)
target_link_libraries(equirun_support PUBLIC fmt::fmt Threads::Threads PRIVATE PkgConfig::xxhash)
set_source_files_properties(support/version.cpp PROPERTIES COMPILE_DEFINITIONS EQUIRUN_VERSION="${PROJECT_VERSION}")

add_subdirectory(adapters)
add_subdirectory(corpus)
add_subdirectory(store)
add_subdirectory(table)
add_subdirectory(terms/index)
add_subdirectory(primitives)
add_subdirectory(terms)
add_subdirectory(terms/browse)
add_subdirectory(artmap)
add_subdirectory(matrix)
add_subdirectory(audio)
add_subdirectory(speech)

add_library(equirun STATIC
  checks/probe.cpp checks/self_test.cpp
  topics/coherence.cpp topics/difference.cpp topics/engine.cpp topics/files.cpp topics/kernels.cpp topics/layout.cpp
  topics/model.cpp topics/plan.cpp topics/problem.cpp topics/reference.cpp topics/start.cpp
  topics/synthetic.cpp topics/trainer.cpp)
target_link_libraries(equirun
  PUBLIC equirun_speech equirun_audio equirun_matrix equirun_artmap equirun_browse equirun_terms equirun_index equirun_store equirun_corpus equirun_primitives equirun_support
  PRIVATE nlohmann_json::nlohmann_json)
add_library(equirun::equirun ALIAS equirun)
add_subdirectory(topics/views)
