foreach(source artmap/artmap_speed longest_launch speech/audio_dump speech/speech_speed terms/terms_scale terms/terms_speed
               topics/topics_methods topics/topics_scale)
  cmake_path(GET source FILENAME name)
  add_executable(${name} ${source}.cpp)
  target_link_libraries(${name} PRIVATE equirun_core equirun_flags nlohmann_json::nlohmann_json)
endforeach()

add_executable(matrix_speed primitives/matrix_speed.cpp)
target_link_libraries(matrix_speed PRIVATE equirun_opening equirun_primitives equirun_flags ${CMAKE_DL_LIBS})

if(TARGET equirun::boost_compute)
  add_executable(primitives_speed primitives/primitives_speed.cpp)
  target_link_libraries(primitives_speed PRIVATE equirun_opening equirun_primitives equirun::boost_compute equirun_flags)
endif()

# Built only on request, since nvcc takes long over CUB.
find_program(NVCC nvcc)
set(EQUIRUN_CUB_ARCHITECTURE native CACHE STRING "nvcc's -arch for the CUB benchmark")
if(NVCC)
  set(cub_program ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/primitives_cub)
  add_custom_command(
    OUTPUT ${cub_program}
    COMMAND ${NVCC} -O3 -std=c++17 -arch=${EQUIRUN_CUB_ARCHITECTURE} -I${PROJECT_SOURCE_DIR} -o ${cub_program}
            ${CMAKE_CURRENT_SOURCE_DIR}/primitives/primitives_cub.cu
    DEPENDS primitives/primitives_cub.cu timing.hpp
    VERBATIM)
  add_custom_target(cub_peer DEPENDS ${cub_program})
endif()
