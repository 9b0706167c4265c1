add_library(equirun_support STATIC support/digest.cpp support/host_array.cpp support/host_memory.cpp support/parallel.cpp support/version.cpp)
target_include_directories(equirun_support PUBLIC include ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/runtime/include)
target_link_libraries(equirun_support PUBLIC fmt::fmt Threads::Threads PRIVATE PkgConfig::equirun_libxxhash)
set_source_files_properties(support/version.cpp PROPERTIES COMPILE_DEFINITIONS EQUIRUN_VERSION="${PROJECT_VERSION}")

add_subdirectory(adapters)
add_subdirectory(corpus)
add_subdirectory(store)
add_subdirectory(table)
add_subdirectory(terms/index)
add_subdirectory(primitives)
add_subdirectory(team)
add_subdirectory(terms)
add_subdirectory(terms/browse)
add_subdirectory(artmap)
add_subdirectory(matrix)
add_subdirectory(topics)
add_subdirectory(topics/views)
add_subdirectory(audio)
add_subdirectory(speech)

# The command, the Python module and the tests link to this, and may use what is not public.
set(parts topic_views topics speech features audio matrix artmap table browse terms index team store corpus primitives
          kernels runtime support)
list(TRANSFORM parts PREPEND equirun_)
add_library(equirun_core STATIC checks/probe.cpp checks/self_test.cpp kernels/user_files.cpp)
target_link_libraries(equirun_core PUBLIC ${parts} PRIVATE nlohmann_json::nlohmann_json)

# Users link to this. It has the same objects, exports what the public headers declare, and keeps our dependencies
# out of their builds.
add_library(equirun SHARED)
foreach(part equirun_core ${parts})
  target_sources(equirun PRIVATE $<TARGET_OBJECTS:${part}>)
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

if(EQUIRUN_COMMAND)
  add_subdirectory(bench)
endif()
if(EQUIRUN_PYTHON)
  add_subdirectory(python)
endif()
