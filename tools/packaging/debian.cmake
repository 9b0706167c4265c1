# `cpack` in the build folder makes the package equirun, and equirun-mpi, so that only a cluster need install MPI.
set(CPACK_GENERATOR DEB)
set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_PACKAGE_CONTACT "The equirun authors" CACHE STRING "The Debian package's maintainer")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

set(CPACK_DEBIAN_MAIN_PACKAGE_NAME equirun)
set(CPACK_DEBIAN_MAIN_DESCRIPTION "The command, and the C++ library with its headers. The workloads are LDA,
PLSA, Bayesian ARTMAP, hot terms and a spoken-word detector. They run through
OpenCL, or through CUDA where NVIDIA's driver and NVRTC are installed.")
set(CPACK_DEBIAN_MAIN_PACKAGE_DEPENDS "pocl-opencl-icd | opencl-icd, tzdata")
set(CPACK_DEBIAN_MAIN_PACKAGE_SUGGESTS "equirun-mpi, libclblast1")
# CPack's own versions of these would take the plugins for libraries.
set(control ${PROJECT_BINARY_DIR}/debian)
file(WRITE ${control}/triggers "activate-noawait ldconfig\n")
file(WRITE ${control}/shlibs
  "libequirun ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR} equirun (= ${PROJECT_VERSION})\n")
set(CPACK_DEBIAN_MAIN_PACKAGE_CONTROL_EXTRA ${control}/triggers ${control}/shlibs)

set(CPACK_DEBIAN_MPI_PACKAGE_NAME equirun-mpi)
set(CPACK_DEBIAN_MPI_DESCRIPTION "The plugin that shares a workload among the ranks of an MPI job.")
set(CPACK_DEBIAN_MPI_PACKAGE_DEPENDS "equirun (= ${PROJECT_VERSION})")
set(CPACK_DEBIAN_MPI_PACKAGE_RECOMMENDS openmpi-bin)
include(CPack)
