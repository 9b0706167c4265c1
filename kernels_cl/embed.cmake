# cmake -DFILES=a.cl;b.cl -DOUTPUT=file.cpp -P embed.cmake: writes the files into one table of string literals.
set(entries "")
foreach(file IN LISTS FILES)
  file(READ ${CMAKE_CURRENT_LIST_DIR}/${file} text)
  string(APPEND entries "{\"${file}\", R\"equirun(${text})equirun\"},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"kernels_cl/embedded.hpp\"
std::span<const equirun::kernels::File> equirun::kernels::files() {
static constexpr File table[] = {\n${entries}};
return table;
}
")
