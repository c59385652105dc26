#include "write/index/shelf.h"

typedef struct {
    uint64_t at;
    uint64_t starts[SHARD_COUNT + 1];
} batch;

larder_status lrd_shelf_add(shelf *self, const lrd_buffer *entries, uint64_t base, larder_error *error)
{
    uint8_t *copy = lrd_extend(&self->loose, entries->size);
    if (!copy)
        return lrd_fail_memory(error);
    for (size_t at = 0, size = 0; at < entries->size; at += size) {
        const uint8_t *bytes = entries->data + at;
        size = entry_size(bytes);
        copy_short(copy + at, bytes, size);
        store(copy + at + ENTRY_ROW_AT, base + load(bytes + ENTRY_ROW_AT, 8), 8);
        self->loose_sizes[entry_shard(bytes)] += size;
        self->count++;
    }
    return LARDER_OK;
}

/* An exact copy of at least 8 bytes. */
ALWAYS_INLINE void copy_entry(uint8_t *out, const uint8_t *bytes, size_t size)
{
    if (size < VECTOR_SIZE) {
        memcpy(out, bytes, 8);
        memcpy(out + size - 8, bytes + size - 8, 8);
        return;
    }
    for (size_t at = 0; at + VECTOR_SIZE < size; at += VECTOR_SIZE)
        memcpy(out + at, bytes + at, VECTOR_SIZE);
    memcpy(out + size - VECTOR_SIZE, bytes + size - VECTOR_SIZE, VECTOR_SIZE);
}

larder_status lrd_shelf_stow(shelf *self, spool *store, larder_error *error)
{
    if (!self->loose.size)
        return LARDER_OK;
    uint64_t at = spool_size(store);
    batch *added = lrd_extend(&self->batches, sizeof *added);
    uint8_t *out = lrd_extend(&store->tail, self->loose.size);
    if (!added || !out)
        return lrd_fail_memory(error);
    *added = (batch){.at = at};
    const uint8_t *end = self->loose.data + self->loose.size;

    uint8_t *next[SHARD_COUNT];
    for (size_t shard = 0; shard < SHARD_COUNT; shard++) {
        next[shard] = out + added->starts[shard];
        added->starts[shard + 1] = added->starts[shard] + self->loose_sizes[shard];
        self->loose_sizes[shard] = 0;
    }
    for (const uint8_t *bytes = self->loose.data; bytes < end;) {
        size_t size = entry_size(bytes);
        uint8_t *place = next[entry_shard(bytes)];
        next[entry_shard(bytes)] = place + size;
        prefetch(place, 2 * (uint64_t)CACHE_LINE);
        copy_entry(place, bytes, size);
        bytes += size;
    }
    self->loose.size = 0;
    return spool_settle(store, error);
}

larder_status lrd_shelf_fetch(const shelf *self, const spool *store, size_t first, size_t count, sorter *out,
                              larder_error *error)
{
    const batch *batches = (const batch *)self->batches.data;
    for (size_t i = 0; i < self->batches.size / sizeof *batches; i++) {
        uint64_t start = batches[i].starts[first];
        size_t size = batches[i].starts[first + count] - start;
        void *room = lrd_extend(&out->entries, size);
        if (!room)
            return lrd_fail_memory(error);
        LRD_TRY(lrd_spool_read(store, batches[i].at + start, room, size, error));
        LRD_TRY(lrd_sorter_settle(out, error));
    }
    return LARDER_OK;
}

void lrd_shelf_release(shelf *self)
{
    lrd_buffer_release(&self->loose);
    lrd_buffer_release(&self->batches);
}
