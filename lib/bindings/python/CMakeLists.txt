find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module OPTIONAL_COMPONENTS Development.SABIModule)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)
set(Python_EXECUTABLE ${Python_EXECUTABLE} CACHE FILEPATH "The interpreter to build and test the package for")

file(GLOB bindings CONFIGURE_DEPENDS *.cpp)
# With nanobind's library in a package of its own, the module needs only the stable ABI of Python 3.10.
nanobind_add_module(equirun_python BACKEND_MODULE nanobind_backend BACKEND_PYPI nanobind_backend NB_SUPPRESS_WARNINGS
  ${bindings})
target_link_libraries(equirun_python PRIVATE equirun_core)
# Nothing but its entry is exported, so that a process may load libequirun too.
target_link_options(equirun_python PRIVATE LINKER:--exclude-libs,ALL)

# The build folder's python is a place to import the package from.
set(package ${PROJECT_BINARY_DIR}/python/equirun)
set_target_properties(equirun_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})
file(GLOB sources RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/equirun CONFIGURE_DEPENDS equirun/*.py equirun/*.pyi equirun/py.typed)
file(MAKE_DIRECTORY ${package})
foreach(source IN LISTS sources)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/equirun/${source} ${package}/${source} SYMBOLIC)
endforeach()
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/_equirun_launcher.py ${package}/../_equirun_launcher.py SYMBOLIC)
file(CREATE_LINK ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/equirun ${package}/equirun SYMBOLIC)
file(CREATE_LINK ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} ${package}/bin SYMBOLIC)

# The stub is kept among the sources, for editors and mypy. This writes it again after a change to the bindings,
# for `tools/lint --fix` to tidy.
add_custom_target(equirun_stub
  COMMAND ${Python_EXECUTABLE} -m nanobind.stubgen -q -D -i ${PROJECT_BINARY_DIR}/python -m equirun._core
          -o ${CMAKE_CURRENT_SOURCE_DIR}/equirun/_core.pyi
  DEPENDS equirun_python
  VERBATIM)
