add_library(equirun_team STATIC
  choice.cpp crew.cpp deal.cpp exchange.cpp gauge.cpp group.cpp links.cpp ranks.cpp roster.cpp team.cpp
  mpi/mpi_world.cpp mpi/watch.cpp)
target_link_libraries(equirun_team PUBLIC equirun_primitives equirun_store PRIVATE ${CMAKE_DL_LIBS})

if(EQUIRUN_MPI)
  find_package(MPI 3.0 QUIET COMPONENTS C)
endif()
if(EQUIRUN_MPI AND MPI_C_FOUND)  # CMake makes the target MPI::MPI_C even where there is no MPI.
  message(STATUS "MPI plugin: MPI ${MPI_C_VERSION}")
  add_library(equirun_mpi MODULE mpi/plugin.cpp)
  target_include_directories(equirun_mpi PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_definitions(equirun_mpi PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
  target_link_libraries(equirun_mpi PRIVATE MPI::MPI_C)
  set_target_properties(equirun_mpi PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/equirun)
  add_dependencies(equirun_team equirun_mpi)
else()
  message(STATUS "MPI plugin: not built")
endif()
