# The command's own objects, linked so that their calls to the system pass through inject.c.
add_executable(larder_faulty inject.c $<TARGET_OBJECTS:larder>)
add_dependencies(larder_faulty larder)
target_link_libraries(larder_faulty PRIVATE larder_options larder_engine larder_static)

# Only what is linked statically can be wrapped, and these libraries allocate on our behalf.
# hiredis 0.14 is left out: it aborts, or follows a null pointer, when some of its own small allocations fail.
foreach(name lmdb utf8proc xxhash yajl_s zstd)
  find_library(${name}_archive lib${name}.a HINTS ${TOOLS_DEPS_LIBRARY_DIRS})
  if(${name}_archive)
    target_link_libraries(larder_faulty PRIVATE ${${name}_archive})
  endif()
endforeach()

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS inject.c)
file(STRINGS inject.c wrappers REGEX "^(WRAP|FAIL)\\(")
list(TRANSFORM wrappers REPLACE "^[A-Z]+\\([^,]+, ([A-Za-z0-9_]+),.*" "LINKER:--wrap=\\1")
target_link_options(larder_faulty PRIVATE ${wrappers})
