/*
 * A search waits for memory two times or more: for a bucket, any nodes, and a row. So a window of searches take each
 * step together, and prefetch for one another. usual.c takes the usual way straight through, and leaves any other to
 * the passes of passes.c.
 */
#ifndef CACHEFMT_READ_WINDOW_H
#define CACHEFMT_READ_WINDOW_H

#include "read/node.h"

enum { WINDOW_SIZE = 2048 };

/*
 * Prefetches go out for BURST searches together, LAG searches before they are needed. One holds up the processor until
 * its address is translated, so they must be close to overlap; but many more would take every slot for a cache miss.
 */
#define BURST ((size_t)6)
#define LAG (2 * BURST)

typedef struct {
    size_t count;
    uint16_t items[WINDOW_SIZE];
} work_list;

typedef struct {
    larder_cursor *cursor;
    search *searches;
    const larder_text *parts; /* NULL if the keys came encoded */
    larder_status *each;
    bool is_cold;      /* the pieces are likely on the disk */
    work_list buckets; /* the searches that need each kind of piece next */
    work_list nodes;
    work_list rows;
} window;

ALWAYS_INLINE void enlist(work_list *list, size_t item)
{
    list->items[list->count++] = (uint16_t)item;
}

ALWAYS_INLINE larder_text key_of(const window *self, size_t item)
{
    const search *one = &self->searches[item];
    if (self->parts && one->key_at == KEY_IN_PLACE)
        return self->parts[item];
    return lrd_buffer_part(&self->cursor->keys, one->key_at, one->key_size);
}

/* Encodes a key that cannot be used in place. One that cannot be searched for gets its answer, and no bucket. */
larder_status lrd_start_encoded(window *self, size_t item);

/* Starts all the searches of a window, finishes the usual ones, and puts the rest on a list. */
larder_status lrd_search_usual_way(window *self, size_t count);

/* larder_find, as a batch of one. */
larder_status lrd_find_one(larder_cursor *cursor, const larder_text *parts, larder_row *row);

/* Whether a row has the key of a search, however the two spell it. */
larder_status lrd_compare_keys(window *self, size_t item, const uint8_t *row, bool *same);

/* Finishes all the searches that are on a list. */
larder_status lrd_run_passes(window *self);

#endif
