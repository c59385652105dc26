# The benchmarks' own programs. The harness builds each when it needs it.
add_executable(bench_generate generate.c)
target_link_libraries(bench_generate PRIVATE m)

add_executable(bench_nothing nothing.c)

add_executable(bench_digest digest.c)
target_include_directories(bench_digest PRIVATE ${CACHEFMT_DEPS_INCLUDE_DIRS})

pkg_check_modules(BENCH_PEERS QUIET IMPORTED_TARGET libcdb lmdb sqlite3)
if(BENCH_PEERS_FOUND)
  add_executable(bench_find find.c find_stores.c)
  target_link_libraries(bench_find PRIVATE larder_static PkgConfig::BENCH_PEERS)
endif()

pkg_check_modules(BENCH_REDIS QUIET IMPORTED_TARGET hiredis)
if(BENCH_REDIS_FOUND)
  add_executable(bench_redis_rows redis_rows.c)
  target_link_libraries(bench_redis_rows PRIVATE PkgConfig::BENCH_REDIS)
endif()

pkg_check_modules(BENCH_ODBC REQUIRED IMPORTED_TARGET odbc)
add_executable(bench_odbc odbc.c)
target_link_libraries(bench_odbc PRIVATE PkgConfig::BENCH_ODBC)
