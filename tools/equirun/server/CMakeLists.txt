pkg_check_modules(httplib REQUIRED IMPORTED_TARGET cpp-httplib)

target_sources(equirun_command PRIVATE api.cpp http.cpp parameters.cpp serve_command.cpp)
target_link_libraries(equirun_command PRIVATE equirun_explorer PkgConfig::httplib)
