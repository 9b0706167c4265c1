foreach(name artmap_speed longest_launch speech_speed topics_methods topics_scale terms_scale terms_speed)
  add_executable(${name} ${name}.cpp)
  target_link_libraries(${name} PRIVATE equirun_core equirun_flags nlohmann_json::nlohmann_json)
endforeach()

add_executable(matrix_speed matrix_speed.cpp)
target_link_libraries(matrix_speed PRIVATE equirun_matrix equirun_flags ${CMAKE_DL_LIBS})

add_executable(audio_dump audio_dump.cpp)
target_link_libraries(audio_dump PRIVATE equirun_audio equirun_features)

if(TARGET equirun::boost_compute)
  add_executable(primitives_speed primitives_speed.cpp)
  target_link_libraries(primitives_speed PRIVATE equirun_primitives equirun::boost_compute equirun_flags)
endif()

# Built only on request, since nvcc takes long over CUB.
find_program(NVCC nvcc)
set(EQUIRUN_CUB_ARCHITECTURE native CACHE STRING "nvcc's -arch for the CUB benchmark")
if(NVCC)
  set(cub_program ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/primitives_cub)
  add_custom_command(
    OUTPUT ${cub_program}
    COMMAND ${NVCC} -O3 -std=c++17 -arch=${EQUIRUN_CUB_ARCHITECTURE} -I${PROJECT_SOURCE_DIR} -o ${cub_program}
            ${CMAKE_CURRENT_SOURCE_DIR}/primitives_cub.cu
    DEPENDS primitives_cub.cu timing.hpp
    VERBATIM)
  add_custom_target(cub_peer DEPENDS ${cub_program})
endif()
