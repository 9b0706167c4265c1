set(layer_names "")
set(EQUIRUN_LAYERS_FILE ${PROJECT_BINARY_DIR}/layers.txt CACHE INTERNAL "Each layer's folder, and the layers that it uses")
file(WRITE ${EQUIRUN_LAYERS_FILE} "")

# equirun_layer(FOLDER USES layer... [PUBLIC library...] [PRIVATE library...]) makes the target equirun_NAME, where NAME
# is the folder's last part. It has the sources under the folder, but for those of other layers and of plugins.
# The files of a folder `page` are embedded, and given by equirun::NAME::page_files().
function(equirun_layer folder)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES;PUBLIC;PRIVATE")
  cmake_path(GET folder FILENAME name)
  if(folder MATCHES "^(compute|workloads)$")
    file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  else()
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  endif()
  list(FILTER sources EXCLUDE REGEX /plugin.cpp$)
  list(JOIN arg_USES " " uses)
  file(APPEND ${EQUIRUN_LAYERS_FILE} "${folder} ${uses}\n")

  add_library(equirun_${name} STATIC ${sources})
  list(TRANSFORM arg_USES PREPEND equirun_)
  target_link_libraries(equirun_${name} PUBLIC ${arg_USES} ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
  cmake_path(ABSOLUTE_PATH folder)
  if(IS_DIRECTORY ${folder}/page)
    embed_files(equirun_${name}_page ${folder}/page equirun::${name} page_files *.css *.html *.js *.svg)
    target_link_libraries(equirun_${name} PRIVATE equirun_${name}_page)
  endif()
  set(layer_names ${layer_names} ${name} PARENT_SCOPE)
endfunction()

# list_workloads(TARGET STATIC|OBJECT NAME...) makes a library that defines equirun::workloads::all(), with those
# workloads and then the primitives. A program that links an OBJECT one takes it in place of the usual list.
function(list_workloads target type)
  set(declarations "")
  set(calls "")
  foreach(name ${ARGN} primitives)
    string(APPEND declarations "Workload ${name}_workload();\n")
    string(APPEND calls "${name}_workload(), ")
  endforeach()
  file(CONFIGURE OUTPUT ${target}.cpp CONTENT [[
#include "lib/workloads/workload.hpp"
namespace equirun::workloads {
${declarations}std::span<const Workload> all() {
  static const std::array listed{${calls}};
  return listed;
}
}
]])
  add_library(${target} ${type} ${CMAKE_CURRENT_BINARY_DIR}/${target}.cpp)
  list(TRANSFORM ARGN PREPEND equirun_)
  target_link_libraries(${target} PUBLIC ${ARGN})
endfunction()
