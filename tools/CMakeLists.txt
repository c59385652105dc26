pkg_check_modules(TOOLS_DEPS REQUIRED IMPORTED_TARGET
  expat
  hiredis
  libisal
  libutf8proc
  libxxhash
  libzstd
  lmdb
  odbc
  yajl
  zlib)

# Everything but the command line: it runs plans, and leaves the terminal, exiting and signals to its caller.
file(GLOB_RECURSE engine_sources CONFIGURE_DEPENDS table/*.c lookup/*.c dtsx/*.c)
add_library(larder_engine STATIC ${engine_sources})
target_include_directories(larder_engine PUBLIC .)
target_link_libraries(larder_engine PUBLIC larder_static PkgConfig::TOOLS_DEPS Threads::Threads m ${CMAKE_DL_LIBS})

# libzip is loaded when a workbook is first used: with its libcrypto, it would double the time that `get` takes.
pkg_check_modules(LIBZIP REQUIRED libzip)
file(REAL_PATH ${LIBZIP_LINK_LIBRARIES} libzip_file)
string(REGEX REPLACE ".*\\.so\\.([0-9]+).*" "\\1" libzip_major ${libzip_file})
set(LIBZIP_MAJOR ${libzip_major} PARENT_SCOPE)
target_include_directories(larder_engine PRIVATE ${LIBZIP_INCLUDE_DIRS})
target_compile_definitions(larder_engine PRIVATE LIBZIP_SONAME="libzip.so.${libzip_major}")

# From named options to a plan. The command and the Python package share it.
file(GLOB option_sources CONFIGURE_DEPENDS options/*.c)
add_library(larder_options STATIC ${option_sources})
target_link_libraries(larder_options PUBLIC larder_engine)

file(GLOB_RECURSE cli_sources CONFIGURE_DEPENDS cli/*.c)
add_executable(larder ${cli_sources})
target_link_libraries(larder PRIVATE larder_options)
target_link_options(larder PRIVATE LINKER:--as-needed)
larder_optimise_whole(larder larder_engine larder_objects)

# Each shared library adds about 0.1 ms to every start, and a whole `get` is meant to take under 2 ms. An archive that
# comes first leaves its shared twin unneeded. The driver manager and the XML parser are always the system's.
if(LARDER_STATIC_DEPENDENCIES AND NOT LARDER_SANITIZE)
  target_link_libraries(larder PRIVATE larder_engine larder_static)
  foreach(name hiredis lmdb utf8proc xxhash yajl_s zstd)
    find_library(${name}_archive lib${name}.a HINTS ${TOOLS_DEPS_LIBRARY_DIRS})
    if(${name}_archive)
      target_link_libraries(larder PRIVATE ${${name}_archive})
    endif()
  endforeach()
endif()
