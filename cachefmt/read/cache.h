/* An open cache. Nothing here changes after opening, except what is atomic or has a mutex. */
#ifndef CACHEFMT_READ_CACHE_H
#define CACHEFMT_READ_CACHE_H

#include <stdatomic.h>

#include "buffer.h"
#include "error.h"
#include "os.h"

typedef struct {
    const uint8_t *start;
    const uint8_t *buckets;
    uint64_t homes; /* the buckets that a hash can lead to; those after them take only overflow */
    uint64_t bucket_count;
    uint64_t nodes_size;
    uint32_t place;
    uint16_t slot_mask;
    uint8_t reference_size;
    uint8_t slots;
} shard_view;

typedef struct {
    shard_view *shards;
    size_t shard_mask;
    uint64_t seed;
} index_view;

struct larder_cache {
    const uint8_t *bytes;
    uint64_t size;
    const uint8_t *row_base; /* a row's reference counts from here */
    uint64_t rows_end;       /* as they are when not compressed */
    uint64_t stored_rows_end;
    size_t row_reach; /* how much of a row to prefetch */
    size_t columns;
    bool hardware_crc;
    struct lrd_blocks *blocks; /* NULL unless the rows are compressed */
    uint64_t slices_at;
    uint64_t slice_count;
    index_view views[LARDER_MAX_INDEXES];

    larder_info info;
    lrd_buffer directory; /* a copy, which the strings of `info` point into */
    const uint8_t *id;    /* in it too */
    lrd_buffer column_list;
    lrd_buffer index_list;
    uint64_t index_sizes[LARDER_MAX_INDEXES];
    uint64_t index_keys[LARDER_MAX_INDEXES];

    lrd_shown name;
    int file; /* only while it is mapped */
    lrd_file_facts facts;
    lrd_buffer owned; /* the bytes, if they are neither mapped nor the caller's */
    size_t decoded_limit;
    atomic_bool advised;
    lrd_mutex paging;
    size_t keys_sought; /* under that mutex */
    int opener;         /* the process */
    atomic_size_t holders;
};

/* These two take over `file` and `bytes`, even when they fail. */
larder_status lrd_open_file(int file, const lrd_shown *name, const larder_open_options *options, larder_cache **cache,
                            larder_error *error);
larder_status lrd_open_buffer(lrd_buffer *bytes, larder_cache **cache, larder_error *error);

/* Checks the header and the directory of `bytes`, and fills in the rest. */
larder_status lrd_read_directory(larder_cache *cache, larder_error *error);

void lrd_set_damaged(const larder_cache *cache, larder_error *error, const char *piece, uint64_t offset);
#define lrd_damaged(cache, error, piece, offset) (lrd_set_damaged(cache, error, piece, offset), LARDER_DAMAGED)

#endif
