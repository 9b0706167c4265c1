target_sources(equirun_command PRIVATE api.cpp http.cpp parameters.cpp serve_command.cpp)
target_link_libraries(equirun_command PRIVATE equirun_explorer PkgConfig::equirun_cpp-httplib)
