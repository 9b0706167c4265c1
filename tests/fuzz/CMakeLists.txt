set(targets audio_targets.cpp corpus_targets.cpp image_targets.cpp request_targets.cpp stored_kinds.cpp stored_targets.cpp
            table_targets.cpp target.cpp text_targets.cpp workbook_targets.cpp
            ${PROJECT_SOURCE_DIR}/tools/equirun/terms/api.cpp)
set(libraries libisal libzip libzstd sndfile stb)
list(TRANSFORM libraries PREPEND PkgConfig::equirun_)
list(APPEND libraries equirun_core equirun_flags)

equirun_test(mutations SOURCES ${targets} damage_test.cpp mutation_test.cpp LIBRARIES ${libraries})

if(EQUIRUN_SANITIZE MATCHES fuzzer)
  add_executable(fuzzer ${targets} libfuzzer_main.cpp ../support/files.cpp)
  target_link_libraries(fuzzer PRIVATE ${libraries})
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
endif()
