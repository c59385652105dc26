# One Debian package with all that `cmake --install` installs.
if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The larder authors" CACHE STRING "The package's Maintainer field")
set(CPACK_PACKAGE_DESCRIPTION "larder compiles reference data into a cache file once, and adds its columns to
rows from any number of processes. This package holds the command, the C library
and its header.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
# dpkg-shlibdeps cannot see a library that is loaded at run time.
get_target_property(on_demand larder_engine ON_DEMAND_PACKAGES)
list(JOIN on_demand ", " CPACK_DEBIAN_PACKAGE_DEPENDS)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libsqliteodbc, odbc-mariadb, odbc-postgresql")
include(CPack)
