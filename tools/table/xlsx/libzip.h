/* libzip, loaded on first use. */
#ifndef TABLE_XLSX_LIBZIP_H
#define TABLE_XLSX_LIBZIP_H

#include <zip.h>

#include "table/base/on_demand.h"

#define LIBZIP_FUNCTIONS(EACH)                                                                                         \
    EACH(close)                                                                                                        \
    EACH(discard)                                                                                                      \
    EACH(error_code_zip)                                                                                               \
    EACH(error_fini)                                                                                                   \
    EACH(error_init)                                                                                                   \
    EACH(error_init_with_code)                                                                                         \
    EACH(error_strerror)                                                                                               \
    EACH(error_to_data)                                                                                                \
    EACH(fclose)                                                                                                       \
    EACH(fdopen)                                                                                                       \
    EACH(file_add)                                                                                                     \
    EACH(file_get_error)                                                                                               \
    EACH(file_set_mtime)                                                                                               \
    EACH(fopen_index)                                                                                                  \
    EACH(fread)                                                                                                        \
    EACH(get_error)                                                                                                    \
    EACH(get_num_entries)                                                                                              \
    EACH(open_from_source)                                                                                             \
    EACH(source_buffer)                                                                                                \
    EACH(source_free)                                                                                                  \
    EACH(source_function)                                                                                              \
    EACH(source_function_create)                                                                                       \
    EACH(source_seek_compute_offset)                                                                                   \
    EACH(stat_index)

#define LIBZIP_MEMBER(name) __typeof__(zip_##name) *(name);

/* libzip->close is zip_close, and so on. */
extern const struct libzip_functions {
    LIBZIP_FUNCTIONS(LIBZIP_MEMBER)
} *const libzip;

/* Must succeed before `libzip` is used. */
larder_status libzip_load(larder_error *error);

#endif
