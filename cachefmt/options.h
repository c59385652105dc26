/* The options structs of larder.h, which begin with their own size. */
#ifndef CACHEFMT_OPTIONS_H
#define CACHEFMT_OPTIONS_H

#include "format/bytes.h"

/* Copies the fields of an options struct that the caller's version of larder.h has. */
static inline void copy_options(void *out, size_t size, const void *options)
{
    memset(out, 0, size);
    if (options)
        memcpy(out, options, smaller(size, *(const size_t *)options));
}

#endif
