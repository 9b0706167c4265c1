# embed_files(TARGET FOLDER NAMESPACE FUNCTION GLOB...) makes a library that holds the text files under the folder that
# match. It defines NAMESPACE::FUNCTION(), which gives them, and runs this file as a script to write the table.
if(NOT CMAKE_SCRIPT_MODE_FILE)
  function(embed_files target folder namespace function)
    list(TRANSFORM ARGN PREPEND ${folder}/ OUTPUT_VARIABLE globs)
    file(GLOB_RECURSE paths CONFIGURE_DEPENDS ${globs})
    string(REPLACE "${folder}/" "" files "${paths}")
    set(table ${CMAKE_CURRENT_BINARY_DIR}/${target}/embedded.cpp)
    add_custom_command(
      OUTPUT ${table}
      COMMAND ${CMAKE_COMMAND} "-DFILES=${files}" -DNAMESPACE=${namespace} -DFUNCTION=${function} -DOUTPUT=${table}
              -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
      WORKING_DIRECTORY ${folder}
      DEPENDS ${CMAKE_CURRENT_FUNCTION_LIST_FILE} ${paths}
      COMMENT "Embedding the files of ${target}"
      VERBATIM)
    add_library(${target} STATIC ${table})
    target_include_directories(${target} PUBLIC ${PROJECT_SOURCE_DIR})
    set_target_properties(${target} PROPERTIES UNITY_BUILD OFF)
  endfunction()
  return()
endif()

set(entries "")
foreach(file IN LISTS FILES)
  file(READ ${file} text)
  string(APPEND entries "{\"${file}\", R\"equirun(${text})equirun\"},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"kernels_cl/embedded.hpp\"
namespace ${NAMESPACE} {
std::span<const EmbeddedFile> ${FUNCTION}() {
static constexpr EmbeddedFile table[] = {\n${entries}};
return table;
}
}
")
