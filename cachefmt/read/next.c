/* Handing out the rows of a search or a scan. */
#include <stdlib.h>

#include "format/file.h"
#include "read/node.h"
#include "read/paging.h"

enum { ROWS_AHEAD = 8 };

larder_status larder_scan(larder_cursor *cursor, size_t slice)
{
    larder_cache *cache = cursor->cache;
    lrd_cursor_rewind(cursor);
    if (slice >= cache->slice_count)
        return lrd_fail(&cursor->error, LARDER_BAD_CALL, "%s has no slice number %zu", cache->name.text, slice);
    uint64_t entry_at = cache->slices_at + slice * SLICE_ENTRY_SIZE;
    const uint8_t *entry = cache->bytes + entry_at;
    uint64_t start = load(entry + SLICE_START_AT, 8);
    uint64_t end = load(entry + SLICE_END_AT, 8);
    if (!is_sealed(cache->hardware_crc, entry, SLICE_ENTRY_SIZE, entry_at) || start >= end || end > cache->rows_end)
        return lrd_damaged(cache, &cursor->error, "slice table", entry_at);
    if (slice)
        lrd_expect_long_run(cache);
    cursor->scan_at = start;
    cursor->scan_end = end;
    cursor->scan_row = load(entry + SLICE_FIRST_ROW_AT, 8);
    return LARDER_OK;
}

static larder_status next_scanned(larder_cursor *cursor, larder_match *matches, size_t capacity, size_t *count)
{
    for (; *count < capacity && cursor->scan_at < cursor->scan_end; ++*count) {
        const uint8_t *row = NULL;
        LRD_TRY(row_at(cursor, cursor->scan_at, &cursor->handed_rows, &row));
        matches[*count] = (larder_match){cursor->scan_row++, (larder_row)(uintptr_t)row};
        cursor->scan_at += row_size(row, cursor->cache->columns);
    }
    return LARDER_OK;
}

static int compare_references(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left;
    uint64_t b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

/* Starts on a search that may have several matches. */
static larder_status open_matches(larder_cursor *cursor, const search *one)
{
    cursor->pending.size = cursor->next_pending = 0;
    if (one->row) {
        cursor->next_list = one->more;
        return LARDER_OK;
    }
    LRD_TRY(lrd_take_spans(cursor, one->shard, one->more, probe_of(cursor, one), true));
    if (cursor->pending.size > sizeof(uint64_t))
        qsort(cursor->pending.data, cursor->pending.size / sizeof(uint64_t), sizeof(uint64_t), compare_references);
    return LARDER_OK;
}

/* Goes on with the search before `next_search`, until it or the room runs out. */
static larder_status next_pending(larder_cursor *cursor, larder_match *matches, size_t capacity, size_t *count)
{
    while (*count < capacity) {
        size_t pending_count = cursor->pending.size / sizeof(uint64_t);
        if (cursor->next_pending == pending_count) {
            if (!cursor->next_list)
                break;
            cursor->pending.size = cursor->next_pending = 0;
            const shard_view *shard = searches_of(cursor)[cursor->next_search - 1].shard;
            LRD_TRY(lrd_take_list(cursor, shard, cursor->next_list, &cursor->next_list));
            continue;
        }
        const uint64_t *pending = (const uint64_t *)cursor->pending.data;
        size_t at = cursor->next_pending++;
        for (size_t i = at ? at + ROWS_AHEAD : 0; i <= at + ROWS_AHEAD && i < pending_count; i++)
            prefetch_row(cursor->cache, pending[i]);
        const uint8_t *row = NULL;
        LRD_TRY(row_at(cursor, pending[at], &cursor->handed_rows, &row));
        matches[(*count)++] = (larder_match){cursor->next_search - 1, (larder_row)(uintptr_t)row};
    }
    return LARDER_OK;
}

/* Hands out single matches up to the first search that may have several, with no branch on whether one missed. */
static void next_singles(larder_cursor *cursor, larder_match *matches, size_t capacity, size_t *count)
{
    const search *searches = searches_of(cursor);
    const size_t search_count = cursor->search_count;
    size_t at = cursor->next_search;
    size_t made = *count;
    for (; at < search_count && made < capacity && !searches[at].more; at++) {
        matches[made] = (larder_match){at, (larder_row)(uintptr_t)searches[at].row};
        made += searches[at].row != NULL;
    }
    cursor->next_search = at;
    *count = made;
}

static larder_status next_found(larder_cursor *cursor, larder_match *matches, size_t capacity, size_t *count)
{
    for (;;) {
        LRD_TRY(next_pending(cursor, matches, capacity, count));
        next_singles(cursor, matches, capacity, count);
        if (*count == capacity || cursor->next_search == cursor->search_count)
            return LARDER_OK;
        LRD_TRY(open_matches(cursor, &searches_of(cursor)[cursor->next_search++]));
    }
}

larder_status larder_next(larder_cursor *cursor, larder_match *matches, size_t capacity, size_t *count)
{
    *count = 0;
    lrd_arena_empty(&cursor->handed_rows);
    larder_status status = (cursor->scan_end ? next_scanned : next_found)(cursor, matches, capacity, count);
    if (status != LARDER_OK) {
        *count = 0;
        lrd_cursor_rewind(cursor);
    }
    return status;
}
