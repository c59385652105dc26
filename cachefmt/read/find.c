/* Starting searches, for any kind of key and index. */
#include "key/rules.h"
#include "read/paging.h"
#include "read/window.h"

enum { LARGE_BATCH = 64 };

static larder_status encode_parts(larder_cursor *cursor, const larder_text *parts, search *self, larder_error *why)
{
    const larder_index *index = cursor->index;
    size_t count = index->part_count;
    self->key_at = cursor->keys.size;
    if (count)
        LRD_TRY(lrd_key_append(&cursor->keys, parts, index->rules, cursor->notations, count, why));
    size_t key_end = cursor->keys.size;
    self->key_size = (uint32_t)(key_end - self->key_at);
    if (index->kind != LARDER_INDEX_EQUAL)
        LRD_TRY(lrd_key_append_ordered(&cursor->keys, parts[count], cursor->probe_rule, cursor->notations[count], why));
    self->probe_size = (uint32_t)(cursor->keys.size - key_end);
    return LARDER_OK;
}

larder_status lrd_start_encoded(window *self, size_t item)
{
    larder_cursor *cursor = self->cursor;
    const larder_text *parts = self->parts + item * cursor->stride;
    search *one = &self->searches[item];
    *one = (search){0};
    larder_status status = encode_parts(cursor, parts, one, NULL);
    if (status == LARDER_OK) {
        aim(cursor->view, one, key_of(self, item));
        self->each[item] = LARDER_MISS;
    } else if (status == LARDER_NULL_KEY || status == LARDER_INVALID_KEY || status == LARDER_LIMIT) {
        self->each[item] = status == LARDER_NULL_KEY ? status : LARDER_INVALID_KEY;
    } else {
        if (status == LARDER_NO_MEMORY || encode_parts(cursor, parts, one, &cursor->error) != status)
            return lrd_fail_memory(&cursor->error);
        return status;
    }
    return LARDER_OK;
}

static larder_status start_searches(window *self, size_t count)
{
    for (size_t item = 0; item < count; item++) {
        LRD_TRY(lrd_start_encoded(self, item));
        if (self->searches[item].bucket)
            enlist(&self->buckets, item);
    }
    return LARDER_OK;
}

ALWAYS_INLINE larder_status begin(larder_cursor *cursor, size_t count)
{
    lrd_cursor_rewind(cursor);
    if (!cursor->index)
        return lrd_fail(&cursor->error, LARDER_BAD_CALL, "%s has no index", cursor->cache->name.text);
    if (count > SIZE_MAX / sizeof(search) || !lrd_refill(&cursor->search_list, count * sizeof(search)))
        return lrd_fail_memory(&cursor->error);
    return LARDER_OK;
}

ALWAYS_INLINE void open_window(window *self, larder_cursor *cursor, size_t first, const larder_text *parts,
                               larder_status *each)
{
    self->cursor = cursor;
    self->searches = searches_of(cursor) + first;
    self->parts = parts ? parts + first * cursor->stride : NULL;
    self->each = each + first;
    self->is_cold = false;
    self->buckets.count = self->nodes.count = self->rows.count = 0;
}

static larder_status search_window(window *self, size_t count)
{
    LRD_TRY(self->cursor->has_usual_way && !self->is_cold ? lrd_search_usual_way(self, count)
                                                          : start_searches(self, count));
    return lrd_run_passes(self);
}

larder_status larder_find_many(larder_cursor *cursor, const larder_text *parts, size_t count, larder_status *each)
{
    LRD_TRY(begin(cursor, count));
    bool is_cold = count >= LARGE_BATCH && lrd_begin_cold_batch(cursor->cache, count);
    larder_status status = LARDER_OK;
    window self;
    for (size_t first = 0; first < count && status == LARDER_OK; first += WINDOW_SIZE) {
        open_window(&self, cursor, first, parts, each);
        self.is_cold = is_cold;
        status = search_window(&self, smaller(count - first, WINDOW_SIZE));
    }
    if (is_cold)
        lrd_end_cold_batch(cursor->cache);
    cursor->search_count = status == LARDER_OK ? count : 0;
    return status;
}

larder_status lrd_find_one(larder_cursor *cursor, const larder_text *parts, larder_row *row)
{
    larder_status found = LARDER_MISS;
    LRD_TRY(larder_find_many(cursor, parts, 1, &found));
    search *one = searches_of(cursor);
    if (found == LARDER_INVALID_KEY) {
        (void)encode_parts(cursor, parts, one, &cursor->error);
        cursor->error.status = found;
    }
    if (found != LARDER_OK)
        return found;
    larder_match match = {0, (larder_row)(uintptr_t)one->row};
    size_t count = 0;
    if (one->more)
        LRD_TRY(larder_next(cursor, &match, 1, &count));
    else
        cursor->next_search = 1;
    if (row)
        *row = match.row;
    return LARDER_OK;
}

larder_status lrd_find_places(larder_cursor *cursor, const row_key *places, size_t count, larder_status *each)
{
    LRD_TRY(begin(cursor, count));
    window self;
    open_window(&self, cursor, 0, NULL, each);
    for (size_t item = 0; item < count; item++) {
        const row_key *place = &places[item];
        self.searches[item] = (search){.key_at = cursor->keys.size,
                                       .key_size = (uint32_t)place->key.size,
                                       .probe_size = (uint32_t)place->start.size};
        if (key_put(&cursor->keys, place->key.data, place->key.size) != LARDER_OK ||
            key_put(&cursor->keys, place->start.data, place->start.size) != LARDER_OK)
            return lrd_fail_memory(&cursor->error);
        each[item] = LARDER_MISS;
        aim(cursor->view, &self.searches[item], place->key);
        enlist(&self.buckets, item);
    }
    return lrd_run_passes(&self);
}
