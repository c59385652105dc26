/* ISA-L, loaded on first use. */
#ifndef TABLE_BASE_LIBISAL_H
#define TABLE_BASE_LIBISAL_H

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>

#include "table/base/on_demand.h"

#define LIBISAL_FUNCTIONS(EACH)                                                                                        \
    EACH(crc32_gzip_refl)                                                                                              \
    EACH(isal_deflate)                                                                                                 \
    EACH(isal_deflate_init)                                                                                            \
    EACH(isal_inflate)                                                                                                 \
    EACH(isal_inflate_init)

extern const struct libisal_functions {
    LIBISAL_FUNCTIONS(ON_DEMAND_MEMBER)
} *const libisal;

/* Must succeed before `libisal` is used. */
larder_status libisal_load(larder_error *error);

#endif
