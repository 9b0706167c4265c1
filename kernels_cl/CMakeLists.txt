include(embed.cmake)
embed_files(equirun_kernels equirun::kernels::files kernels_cl/embedded.hpp *.cl)
target_include_directories(equirun_kernels PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
