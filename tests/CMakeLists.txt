find_package(doctest REQUIRED)

add_library(test_main STATIC support/main.cpp support/files.cpp)
target_link_libraries(test_main PUBLIC doctest::doctest equirun_support)
target_compile_definitions(test_main PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS)

# equirun_test(NAME SOURCES file... LIBRARIES target...) builds one doctest program and registers it.
function(equirun_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(test_${name} ${arg_SOURCES})
  target_link_libraries(test_${name} PRIVATE test_main ${arg_LIBRARIES})
  add_test(NAME ${name} COMMAND test_${name})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()

add_subdirectory(lib/corpus)
