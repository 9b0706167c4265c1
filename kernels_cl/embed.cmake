# embed_files(TARGET FUNCTION HEADER GLOB...) makes a library that holds the text files under the current folder that
# match. It defines FUNCTION, which HEADER declares, and runs this file as a script to write the table.
if(NOT CMAKE_SCRIPT_MODE_FILE)
  function(embed_files target function header)
    file(GLOB_RECURSE files RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS ${ARGN})
    set(table ${CMAKE_CURRENT_BINARY_DIR}/embedded.cpp)
    add_custom_command(
      OUTPUT ${table}
      COMMAND ${CMAKE_COMMAND} "-DFILES=${files}" -DFUNCTION=${function} -DHEADER=${header} -DOUTPUT=${table}
              -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
      WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
      DEPENDS ${CMAKE_CURRENT_FUNCTION_LIST_FILE} ${files}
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
file(WRITE ${OUTPUT} "#include \"${HEADER}\"
std::span<const equirun::EmbeddedFile> ${FUNCTION}() {
static constexpr EmbeddedFile table[] = {\n${entries}};
return table;
}
")
