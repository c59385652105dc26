/* Reads rows back from the output, to compare them or to show them. Nothing is mapped, so nothing stays resident. */
#ifndef CACHEFMT_WRITE_INDEX_READBACK_H
#define CACHEFMT_WRITE_INDEX_READBACK_H

#include "read/blocks.h"
#include "write/writer.h"

/* Zero is a new one. */
typedef struct {
    uint64_t offset; /* of `row`, or 0 */
    const uint8_t *row;
    lrd_buffer bytes;
    block_decoder decoder;
} readback;

larder_status lrd_read_back(readback *self, larder_writer *writer, uint64_t offset, larder_error *error);
void lrd_readback_release(readback *self);

#endif
