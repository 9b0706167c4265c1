set(targets audio_target.cpp corpus_target.cpp image_target.cpp request_target.cpp stored_kinds.cpp stored_targets.cpp
            table_target.cpp target.cpp text_target.cpp workbook_target.cpp
            ${PROJECT_SOURCE_DIR}/tools/equirun/server/parameters.cpp)
set(libraries libisal libzip libzstd sndfile stb)
list(TRANSFORM libraries PREPEND PkgConfig::equirun_)
list(APPEND libraries equirun_bench equirun_flags)
add_compile_definitions(EQUIRUN_STORED_DIR="${PROJECT_SOURCE_DIR}/tests/stored")

equirun_test(mutations SOURCES ${targets} damage_test.cpp mutation_test.cpp LIBRARIES ${libraries})

if(EQUIRUN_SANITIZE MATCHES fuzzer)
  add_executable(fuzzer ${targets} libfuzzer_main.cpp ../support/files.cpp)
  target_link_libraries(fuzzer PRIVATE ${libraries})
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
endif()
