# What `cmake --install` puts in a prefix. Nothing in it names the prefix, so it may be moved.
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME main)

if(TARGET equirun_cuda)
  install(TARGETS equirun_cuda DESTINATION ${CMAKE_INSTALL_LIBDIR}/equirun)
endif()
if(TARGET equirun_mpi)
  install(TARGETS equirun_mpi DESTINATION ${CMAKE_INSTALL_LIBDIR}/equirun COMPONENT mpi)
endif()
if(EQUIRUN_COMMAND)
  install(TARGETS equirun_command)
  install_command_help(${CMAKE_INSTALL_DATADIR})
endif()
if(NOT PROJECT_IS_TOP_LEVEL)
  install(TARGETS equirun LIBRARY NAMELINK_SKIP)  # Another project's programs need only this to run.
  return()
endif()

install(TARGETS equirun equirun_opencl equirun_boost_compute EXPORT equirun-targets
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY runtime/include/ lib/include/ lib/bindings/adapters/include/ TYPE INCLUDE)

include(CMakePackageConfigHelpers)
set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/equirun)
install(EXPORT equirun-targets NAMESPACE equirun:: DESTINATION ${config_folder})
write_basic_package_version_file(equirun-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES tools/packaging/equirun-config.cmake ${PROJECT_BINARY_DIR}/equirun-config-version.cmake
  DESTINATION ${config_folder})

set(doc_folder ${CMAKE_INSTALL_DATADIR}/doc/equirun)
install(FILES README.md CHANGELOG.md DESTINATION ${doc_folder})
install(FILES LICENSE DESTINATION ${doc_folder} RENAME copyright)
if(TARGET equirun_mpi)
  install(FILES LICENSE DESTINATION ${doc_folder}-mpi RENAME copyright COMPONENT mpi)
endif()
install(DIRECTORY docs DESTINATION ${doc_folder})

include(tools/packaging/debian.cmake)
