/* Bytes that are appended and read back. They move to a temporary file whenever they outgrow their memory. */
#ifndef CACHEFMT_WRITE_FILE_SPOOL_H
#define CACHEFMT_WRITE_FILE_SPOOL_H

#include "buffer.h"
#include "write/file/draft.h"

typedef struct {
    lrd_buffer tail;  /* what is not in the file; append here, and then settle */
    uint64_t spilled; /* what is */
    size_t limit;
    const larder_draft *beside; /* NULL to stay in memory */
    int file;
} spool;

static inline spool spool_of(const larder_draft *beside, size_t limit)
{
    return (spool){.limit = beside ? limit : SIZE_MAX, .beside = beside, .file = -1};
}

static inline uint64_t spool_size(const spool *self)
{
    return self->spilled + self->tail.size;
}

larder_status lrd_spool_spill(spool *self, larder_error *error);

static inline larder_status spool_settle(spool *self, larder_error *error)
{
    if (UNLIKELY(self->tail.failed))
        return lrd_fail_memory(error);
    return self->tail.size < self->limit ? LARDER_OK : lrd_spool_spill(self, error);
}

static inline larder_status spool_put(spool *self, const void *bytes, size_t size, larder_error *error)
{
    lrd_put(&self->tail, bytes, size);
    return spool_settle(self, error);
}

/* Threads may read together, while none appends. */
larder_status lrd_spool_read(const spool *self, uint64_t offset, void *bytes, size_t size, larder_error *error);

void lrd_spool_empty(spool *self);
void lrd_spool_release(spool *self);

#endif
