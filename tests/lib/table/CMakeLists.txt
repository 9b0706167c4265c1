pkg_check_modules(packers REQUIRED IMPORTED_TARGET libzip libzstd)

equirun_test(table
  SOURCES formats_test.cpp pipe_test.cpp real_data_test.cpp schema_test.cpp sheet_test.cpp types_test.cpp
  LIBRARIES equirun_table PkgConfig::packers)
