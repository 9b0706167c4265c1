# What pip gets from CMake. The package's folder is the command's prefix, so that both share the plugins, and the
# libraries that auditwheel bundles, wherever an installer puts scripts. _equirun_launcher starts the command.
install(TARGETS equirun_python DESTINATION equirun)
install(TARGETS equirun_command DESTINATION equirun/bin)
install(FILES lib/bindings/python/_equirun_launcher.py DESTINATION .)
install_command_help(${SKBUILD_DATA_DIR}/share)

foreach(plugin equirun_cuda equirun_mpi)
  if(TARGET ${plugin})
    install(TARGETS ${plugin} DESTINATION equirun/equirun)
  endif()
endforeach()

# For tools/wheel. auditwheel counts on the system for expat, which slim containers lack.
if(EQUIRUN_STATIC_EXPAT)
  add_library(equirun_arc4random STATIC tools/packaging/arc4random.cpp)
  set_target_properties(PkgConfig::equirun_expat PROPERTIES INTERFACE_LINK_LIBRARIES "-l:libexpat.a;equirun_arc4random")
endif()
