/* The entries of one index, kept by shard until it is built. */
#ifndef CACHEFMT_WRITE_INDEX_SHELF_H
#define CACHEFMT_WRITE_INDEX_SHELF_H

#include "write/index/sorter.h"

/* Entries gather in `loose`, and then go to a spool as one batch that is in the order of their shards. */
typedef struct {
    lrd_buffer loose;
    size_t loose_sizes[SHARD_COUNT];
    lrd_buffer batches;
    uint64_t count;
} shelf;

/* Takes a pack's entries, whose rows count from `base`. */
larder_status lrd_shelf_add(shelf *self, const lrd_buffer *entries, uint64_t base, larder_error *error);

larder_status lrd_shelf_stow(shelf *self, spool *store, larder_error *error);

/* Gives the sorter what was stowed for `count` neighbouring shards. */
larder_status lrd_shelf_fetch(const shelf *self, const spool *store, size_t first, size_t count, sorter *out,
                              larder_error *error);

void lrd_shelf_release(shelf *self);

#endif
