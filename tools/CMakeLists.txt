pkg_check_modules(TOOLS_DEPS REQUIRED IMPORTED_TARGET hiredis libutf8proc libxxhash libzstd lmdb yajl zlib)

# Everything but the command line: it runs plans, and leaves the terminal, exiting and signals to its caller.
file(GLOB_RECURSE engine_sources CONFIGURE_DEPENDS table/*.c lookup/*.c dtsx/*.c)
add_library(larder_engine STATIC ${engine_sources})
target_include_directories(larder_engine PUBLIC .)
target_link_libraries(larder_engine PUBLIC larder_static PkgConfig::TOOLS_DEPS Threads::Threads m ${CMAKE_DL_LIBS})

# These are loaded on first use: see table/base/on_demand.h. Each is known to the code as LIB<NAME>_SONAME.
foreach(package expat libisal libzip odbc)
  string(REGEX REPLACE "^(lib)?(.+)" "lib\\2" name ${package})
  string(TOUPPER ${name} NAME)
  pkg_check_modules(${NAME} REQUIRED ${package})
  list(GET ${NAME}_LINK_LIBRARIES 0 link)
  file(REAL_PATH ${link} file)
  string(REGEX REPLACE ".*\\.so\\.([0-9]+).*" "\\1" major ${file})
  target_include_directories(larder_engine PUBLIC ${${NAME}_INCLUDE_DIRS})
  target_compile_definitions(larder_engine PRIVATE ${NAME}_SONAME="${name}.so.${major}")
  set_property(TARGET larder_engine APPEND PROPERTY ON_DEMAND_PACKAGES ${name}${major})
endforeach()

# From named options to a plan. The command and the Python package share it.
file(GLOB option_sources CONFIGURE_DEPENDS options/*.c)
add_library(larder_options STATIC ${option_sources})
target_link_libraries(larder_options PUBLIC larder_engine)

file(GLOB_RECURSE cli_sources CONFIGURE_DEPENDS cli/*.c)
add_executable(larder ${cli_sources})
target_link_libraries(larder PRIVATE larder_options)
target_link_options(larder PRIVATE LINKER:--as-needed)
larder_optimise_whole(larder larder_engine larder_objects)

# Each shared library adds about 0.1 ms to every start. An archive that comes first leaves its shared twin unneeded,
# and so does the C library for the few functions that it has in common with libm.
if(LARDER_STATIC_DEPENDENCIES AND NOT LARDER_SANITIZE)
  target_link_libraries(larder PRIVATE larder_engine larder_static)
  foreach(name hiredis lmdb utf8proc xxhash yajl_s z zstd)
    find_library(${name}_archive lib${name}.a HINTS ${TOOLS_DEPS_LIBRARY_DIRS})
    if(${name}_archive)
      target_link_libraries(larder PRIVATE ${${name}_archive})
      set_property(TARGET larder APPEND PROPERTY BUILT_IN_ARCHIVES ${${name}_archive})
    endif()
  endforeach()
  target_link_libraries(larder PRIVATE c)
endif()
