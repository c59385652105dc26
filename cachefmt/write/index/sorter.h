/*
 * Sorts entries within a memory limit, by the key's hash, the key, the start, the end (latest first), the digest and
 * the row. No two entries are equal in that, so the order does not depend on the limit.
 */
#ifndef CACHEFMT_WRITE_INDEX_SORTER_H
#define CACHEFMT_WRITE_INDEX_SORTER_H

#include "write/file/spool.h"
#include "write/index/entry.h"

/* An entry, with what decides most comparisons. */
typedef struct {
    uint64_t hash;
    uint64_t rank;
    const uint8_t *bytes;
} sort_item;

/* An item's hash has the shard's bits last, so that the order is that of the homes however many shards there are. */
static inline uint64_t to_item_hash(uint64_t hash)
{
    return hash << SHARD_BITS | hash >> (64 - SHARD_BITS);
}

static inline uint64_t from_item_hash(uint64_t hash)
{
    return hash >> SHARD_BITS | hash << (64 - SHARD_BITS);
}

typedef struct {
    entry_shape shape;
    size_t limit;
    lrd_buffer entries; /* append here, and then settle */
    lrd_buffer items;
    lrd_buffer spare_items;
    size_t next_item;

    spool runs;
    lrd_buffer run_ends;
    lrd_buffer readers; /* a heap; empty unless runs are being merged */
    bool taken;         /* the first reader's entry was handed out */
} sorter;

sorter lrd_sorter_of(entry_shape shape, const larder_draft *beside, size_t memory);
larder_status lrd_sorter_settle(sorter *self, larder_error *error);
larder_status lrd_sorter_sort(sorter *self, larder_error *error);
larder_status lrd_sorter_next_merged(sorter *self, const sort_item **item, larder_error *error);

/* The item lives until the next call. After the last comes NULL. */
static inline larder_status sorter_next(sorter *self, const sort_item **item, larder_error *error)
{
    enum { AHEAD = 8 };
    if (self->run_ends.size)
        return lrd_sorter_next_merged(self, item, error);
    const sort_item *items = (const sort_item *)self->items.data;
    size_t left = self->items.size / sizeof *items - self->next_item;
    *item = left ? &items[self->next_item++] : NULL;
    if (left > AHEAD) {
        prefetch((*item)[AHEAD].bytes, 0);
        prefetch((*item)[AHEAD].bytes, CACHE_LINE / 2);
    }
    return LARDER_OK;
}

/*
 * Counts the items, from the one last handed out, whose hash the next does not share, and passes over them. They lie
 * side by side. Gives 0 while runs are being merged.
 */
static inline size_t sorter_take_lone(sorter *self)
{
    const sort_item *items = (const sort_item *)self->items.data;
    size_t count = self->run_ends.size ? 0 : self->items.size / sizeof *items;
    size_t end = self->next_item;
    while (end < count && items[end].hash != items[end - 1].hash)
        end++;
    size_t lone = end - self->next_item;
    self->next_item += lone ? lone - 1 : 0;
    return lone;
}

void lrd_sorter_empty(sorter *self);
void lrd_sorter_release(sorter *self);

/* In sort.c. `spare` has room for as many items. */

bool lrd_item_is_before(const sort_item *a, const sort_item *b, entry_shape shape);
void lrd_sort_items(sort_item *items, sort_item *spare, size_t count, entry_shape shape);

#endif
