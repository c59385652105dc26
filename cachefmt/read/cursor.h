/* A cursor, and the checked access to rows that searches, scans and verification share. */
#ifndef CACHEFMT_READ_CURSOR_H
#define CACHEFMT_READ_CURSOR_H

#include "format/index.h"
#include "format/layout.h"
#include "read/blocks.h"

enum { SOUND_NODES = 512 };

#define KEY_IN_PLACE SIZE_MAX

/* The search for one key. */
typedef struct {
    const uint8_t *row; /* the first match; NULL if there is none, or if only `more` leads to it */
    uint64_t more;      /* the node that leads to all matches, where there may be several */
    uint64_t reference; /* what to look at next */
    const shard_view *shard;
    const uint8_t *bucket;
    size_t key_at; /* in the cursor's `keys`, where the probe's bytes follow; or KEY_IN_PLACE */
    uint32_t key_size;
    uint32_t probe_size;
    uint16_t buckets_seen;
    uint8_t tag;
    uint8_t next_slot;
    bool in_group; /* the key was found; the probe is being sought */
    bool recent;   /* the bound last passed is within the cursor's limit */
} search;

/* Copies of rows that stay where they are until the arena is emptied. */
typedef struct {
    struct arena_page *pages;
} row_arena;

/* All that the commonest kind of search needs, in one place, so that a loop can keep it in registers. */
typedef struct {
    const uint8_t *bytes;
    uint64_t rows_end;
    size_t row_reach;
    size_t columns;
    size_t key_column;
    larder_rule rule;
    index_view view;
} usual_way;

struct larder_cursor {
    usual_way usual;
    bool has_usual_way;
    larder_cache *cache;
    const larder_index *index; /* NULL if the cache has none */
    const index_view *view;
    size_t stride; /* the texts in `parts` for each key */
    larder_rule probe_rule;
    larder_notation notations[LARDER_MAX_KEY_PARTS + 1];
    bool spells_as_stored; /* so that equal parts are equal keys */
    bool has_within;
    uint64_t within;

    lrd_buffer search_list;
    size_t search_count;
    lrd_buffer keys;
    lrd_buffer stored_key;
    size_t node_reach; /* how much of a node to prefetch: about the size of the last few */
    const uint8_t
        *sound_nodes[SOUND_NODES]; /* every search of a tall tree passes the same few, so each is checked once */

    /* How far larder_next has come. */
    size_t next_search;
    lrd_buffer pending; /* references to rows of the search before it */
    size_t next_pending;
    uint64_t next_list; /* the node that has yet more of them */
    uint64_t scan_at;
    uint64_t scan_end;
    uint64_t scan_row;

    block_decoder decoder;
    row_arena found_rows;
    row_arena handed_rows;
    larder_error error;
};

static inline search *searches_of(const larder_cursor *cursor)
{
    return (search *)cursor->search_list.data;
}

static inline larder_text probe_of(const larder_cursor *cursor, const search *self)
{
    return lrd_buffer_part(&cursor->keys, self->key_at + self->key_size, self->probe_size);
}

/* Leaves larder_next nothing to hand out. */
static inline void cursor_stop(larder_cursor *cursor)
{
    cursor->search_count = cursor->next_search = 0;
    cursor->pending.size = cursor->next_pending = 0;
    cursor->next_list = 0;
    cursor->scan_at = cursor->scan_end = 0;
}

/* Likewise, and frees the room that the last search took. */
void lrd_cursor_rewind(larder_cursor *cursor);

larder_status lrd_unpack_row(larder_cursor *cursor, uint64_t offset, row_arena *arena, const uint8_t **row);

/* The checked row at an untrusted offset. If it must be decoded and cannot stay where it is, it goes in `arena`. */
ALWAYS_INLINE larder_status row_at(larder_cursor *cursor, uint64_t offset, row_arena *arena, const uint8_t **row)
{
    const larder_cache *cache = cursor->cache;
    if (UNLIKELY(offset >= cache->rows_end))
        return lrd_damaged(cache, &cursor->error, "row", offset);
    if (cache->blocks)
        return lrd_unpack_row(cursor, offset, arena, row);
    *row = cache->bytes + offset;
    size_t size = row_measure(*row, cache->rows_end - offset, cache->columns);
    if (UNLIKELY(!size || !is_sealed(cache->hardware_crc, *row, size, offset)))
        return lrd_damaged(cache, &cursor->error, "row", offset);
    return LARDER_OK;
}

ALWAYS_INLINE void prefetch_row(const larder_cache *cache, uint64_t offset)
{
    prefetch_lines(cache->row_base, offset, cache->row_reach);
    if (cache->blocks)
        prefetch((const void *)cache->blocks->states, offset >> cache->blocks->format.shift);
}

static inline const uint8_t *row_of_handle(larder_row handle)
{
    return (const uint8_t *)(uintptr_t)handle; // NOLINT(performance-no-int-to-ptr)
}

void lrd_arena_empty(row_arena *arena);

/* Like larder_find_many, for keys and probes that are encoded already. Each probe is a `start`. */
larder_status lrd_find_places(larder_cursor *cursor, const row_key *places, size_t count, larder_status *each);

#endif
