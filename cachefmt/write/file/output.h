/* The new cache's bytes, on their way to a draft or staying in memory. */
#ifndef CACHEFMT_WRITE_FILE_OUTPUT_H
#define CACHEFMT_WRITE_FILE_OUTPUT_H

#include "os.h"
#include "write/file/spool.h"

typedef struct {
    larder_draft *draft; /* NULL for a cache in memory */
    lrd_buffer tail;
    uint64_t written;
    lrd_mutex mutex; /* rows are read back while another thread adds a shard */
} output;

static inline uint64_t output_size(const output *self)
{
    return self->written + self->tail.size;
}

larder_status lrd_output_put(output *self, const void *bytes, size_t size, larder_error *error);
larder_status lrd_output_put_spool(output *self, const spool *bytes, larder_error *error);
larder_status lrd_output_read(output *self, uint64_t offset, void *bytes, size_t size, larder_error *error);

/* Puts `header` over the first bytes, and syncs. */
larder_status lrd_output_finish(output *self, const void *header, size_t size, larder_error *error);

#endif
