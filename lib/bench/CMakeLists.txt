add_library(equirun_bench STATIC
  artmap_cases.cpp comparison.cpp duel.cpp limits.cpp measure.cpp primitive_cases.cpp profile.cpp results.cpp
  search.cpp speech_cases.cpp statistics.cpp suite.cpp term_cases.cpp topic_cases.cpp)
target_link_libraries(equirun_bench PUBLIC equirun_core nlohmann_json::nlohmann_json)
# Nothing here is timed, and it compiles much sooner so.
target_compile_options(equirun_bench PRIVATE $<$<CONFIG:Release>:-O1>)
