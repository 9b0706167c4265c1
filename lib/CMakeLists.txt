include(layers.cmake)

# The layers, from the lowest. Each may use only those that it names, and what they use; tests/test_layers.py checks.
equirun_layer(base USES runtime kernels
  PUBLIC fmt::fmt Threads::Threads PRIVATE PkgConfig::equirun_libutf8proc PkgConfig::equirun_libxxhash)

equirun_layer(data/io USES base
  PRIVATE PkgConfig::equirun_expat PkgConfig::equirun_libisal PkgConfig::equirun_libzip PkgConfig::equirun_libzstd
          simdjson::simdjson ${EQUIRUN_CCTZ_LIBRARY})
equirun_layer(data/store USES io PRIVATE nlohmann_json::nlohmann_json)
equirun_layer(data/text USES io PRIVATE ${EQUIRUN_STEMMER_LIBRARY})
equirun_layer(data/image USES io PUBLIC PkgConfig::equirun_libjpeg PRIVATE PkgConfig::equirun_libpng PkgConfig::equirun_stb)
equirun_layer(data/corpus USES text image)
equirun_layer(data/table USES io PRIVATE nlohmann_json::nlohmann_json)
equirun_layer(data/sound USES io PRIVATE PkgConfig::equirun_sndfile)

equirun_layer(compute USES base)
equirun_layer(compute/opening USES compute)
equirun_layer(compute/primitives USES compute PRIVATE ${CMAKE_DL_LIBS})
equirun_layer(compute/distributed USES opening primitives PRIVATE ${CMAKE_DL_LIBS})
add_subdirectory(compute/distributed/mpi)

equirun_layer(report USES store distributed PUBLIC nlohmann_json::nlohmann_json)

# What a workload is, and what all of them may use.
equirun_layer(workloads USES corpus table sound report)
# The one list of workloads. Each is a folder, whose cases.cpp defines NAME_workload().
set(workloads topics terms artmap speech)
foreach(workload IN LISTS workloads)
  equirun_layer(workloads/${workload} USES workloads)
endforeach()
list_workloads(equirun_workload_list STATIC ${workloads})
set(EQUIRUN_WORKLOADS ${workloads} PARENT_SCOPE)

equirun_layer(study USES ${workloads} PUBLIC equirun_workload_list)

set_source_files_properties(base/version.cpp PROPERTIES COMPILE_DEFINITIONS EQUIRUN_VERSION="${PROJECT_VERSION}")
target_include_directories(equirun_base PUBLIC include)
# Nothing in these is hot, and they compile much sooner so.
foreach(layer report study)
  target_compile_options(equirun_${layer} PRIVATE $<$<CONFIG:Release>:-O1>)
endforeach()

# The command, the Python module and the tests link to this.
add_library(equirun_core INTERFACE)
target_link_libraries(equirun_core INTERFACE equirun_study)

# Users link to this. It has the same objects, exports what the public headers declare, and keeps our dependencies
# out of their builds.
add_library(equirun SHARED)
foreach(part runtime ${layer_names})
  target_sources(equirun PRIVATE $<TARGET_OBJECTS:equirun_${part}>)
endforeach()
target_link_libraries(equirun PRIVATE equirun_core)
target_link_options(equirun PRIVATE LINKER:--gc-sections LINKER:-Bsymbolic-functions)
target_compile_features(equirun INTERFACE cxx_std_20)
target_include_directories(equirun INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/runtime/include>)
# Programs keep compiling, but structs gain fields, so each minor version has a library of its own.
set_target_properties(equirun PROPERTIES
  LINKER_LANGUAGE CXX VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
add_library(equirun::equirun ALIAS equirun)

add_subdirectory(bindings/adapters)
if(EQUIRUN_PYTHON)
  add_subdirectory(bindings/python)
endif()
