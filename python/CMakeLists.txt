# The extension. Outside pip, it lands with links to the package's modules in python/ of the build folder, which can
# go on PYTHONPATH.
if(SKBUILD)
  set(needed REQUIRED)
endif()
find_package(Python 3.11 QUIET ${needed} COMPONENTS Interpreter Development.Module)
if(NOT Python_FOUND)
  message(STATUS "There are no headers of Python 3.11 or later, so the Python package is left out")
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS extension/*.c)
python_add_library(larder_python MODULE WITH_SOABI ${sources})
set_target_properties(larder_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY larder EXCLUDE_FROM_ALL ON)
target_compile_definitions(larder_python PRIVATE PY_SSIZE_T_CLEAN)
target_link_libraries(larder_python PRIVATE larder_options)
# The host may have loaded other builds of zstd and the rest, so none of ours is exported.
target_link_options(larder_python PRIVATE LINKER:--as-needed LINKER:--exclude-libs,ALL)

if(SKBUILD)
  install(TARGETS larder_python DESTINATION larder COMPONENT python)
  return()
endif()
file(GLOB_RECURSE modules RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS larder/*.py)
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/larder/spark)
foreach(module ${modules})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${module} ${CMAKE_CURRENT_BINARY_DIR}/${module} SYMBOLIC)
endforeach()
