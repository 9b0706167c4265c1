include(embed.cmake)
embed_files(equirun_kernels ${CMAKE_CURRENT_SOURCE_DIR} equirun::kernels files *.cl)
target_include_directories(equirun_kernels PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
