# What pip gets from CMake. The command is the program itself and not a script, so it starts without Python.
install(TARGETS equirun_python DESTINATION equirun)
install(TARGETS equirun_command DESTINATION ${SKBUILD_SCRIPTS_DIR})
install_command_help(${SKBUILD_DATA_DIR}/share)

# The module has copies of its own, since installers differ in where they put the rest.
foreach(plugin equirun_cuda equirun_mpi)
  if(TARGET ${plugin})
    install(TARGETS ${plugin} DESTINATION ${SKBUILD_DATA_DIR}/lib/equirun)
    install(TARGETS ${plugin} DESTINATION equirun)
  endif()
endforeach()
