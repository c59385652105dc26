/* From the rows to the indexes. */
#include "verify/checker.h"

/* Rows, by where they belong in one index. */
typedef struct {
    size_t count;
    row_key places[CHECK_BATCH];
    uint64_t offsets[CHECK_BATCH];
} placed_rows;

/* Leaves out the rows that have no key. `offset` is the first row's. */
static larder_status place_rows(checker *self, const larder_index *index, const larder_match *rows, size_t count,
                                uint64_t offset, placed_rows *out)
{
    const larder_layout *layout = &self->cache->info.layout;
    size_t placed = 0;
    for (size_t i = 0; i < count; i++) {
        const uint8_t *row = row_of_handle(rows[i].row);
        larder_status status = place_row(layout, index, row, &self->keys[i], &out->places[placed]);
        if (status == LARDER_NO_MEMORY)
            return lrd_fail_memory(self->error);
        if (status != LARDER_OK && status != LARDER_NULL_KEY)
            return lrd_damaged(self->cache, self->error, "key of the row", offset);
        out->offsets[placed] = offset;
        placed += status == LARDER_OK;
        offset += row_size(row, layout->column_count);
    }
    out->count = placed;
    return LARDER_OK;
}

/*
 * Drops the rows that the first slot tried for their key leads straight to, as it does for most, and returns how many.
 * The buckets' seals are left to the check of their shards.
 */
__attribute__((flatten)) static size_t drop_direct_rows(const index_view *view, placed_rows *rows)
{
    const size_t count = rows->count;
    search searches[CHECK_BATCH];
    for (size_t i = 0; i < count; i++) {
        aim(view, &searches[i], rows->places[i].key);
        prefetch(searches[i].bucket, 0);
    }
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        const search *one = &searches[i];
        unsigned hits = slots_with_tag(one->shard, one->bucket, one->tag);
        if (LIKELY(hits && slot_reference(one->shard, one->bucket, (unsigned)__builtin_ctz(hits)) == rows->offsets[i]))
            continue;
        rows->places[kept] = rows->places[i];
        rows->offsets[kept++] = rows->offsets[i];
    }
    rows->count = kept;
    return count - kept;
}

/* Whether the answer for a row's own key and start is what the index promises. */
static bool answer_fits(const larder_index *index, const row_key *place, uint64_t offset, const search *found,
                        larder_status status)
{
    if (bound_compare(place->start, place->end) >= 0)
        return status == LARDER_OK || found->in_group;
    if (status != LARDER_OK || (index->kind != LARDER_INDEX_EQUAL && index->kind != LARDER_INDEX_AS_OF))
        return status == LARDER_OK;
    return index->duplicates == LARDER_TIES_LAST ? found->reference >= offset : found->reference <= offset;
}

static larder_status check_indexed(checker *self, size_t number, const larder_match *matches, size_t count,
                                   uint64_t offset)
{
    const larder_index *index = &self->cache->info.layout.indexes[number];
    larder_cursor *finder = self->finders[number];
    uint64_t *direct_rows = &self->tallies[number].direct_rows;
    bool is_equal = index->kind == LARDER_INDEX_EQUAL;
    placed_rows rows;
    LRD_TRY(place_rows(self, index, matches, count, offset, &rows));
    if (is_equal)
        *direct_rows += drop_direct_rows(finder->view, &rows);
    larder_status each[CHECK_BATCH];
    LRD_TRY(relay(self, finder, lrd_find_places(finder, rows.places, rows.count, each)));
    for (size_t i = 0; i < rows.count; i++) {
        const search *found = &searches_of(finder)[i];
        if (!answer_fits(index, &rows.places[i], rows.offsets[i], found, each[i]))
            return lrd_damaged(self->cache, self->error, "index entry for the row", rows.offsets[i]);
        *direct_rows += is_equal && !found->more && found->reference == rows.offsets[i];
    }
    return LARDER_OK;
}

/* Blocks leave the rows' seals out, but the content id covers them. */
static larder_status keep_decoded(checker *self, const larder_match *rows, size_t count, uint64_t offset)
{
    for (size_t i = 0, size = 0; i < count; i++, offset += size) {
        const uint8_t *row = row_of_handle(rows[i].row);
        size = row_size(row, self->cache->columns);
        uint8_t *copy = lrd_extend(&self->decoded, size);
        if (!copy)
            return lrd_fail_memory(self->error);
        seal(self->cache->hardware_crc, memcpy(copy, row, size), size, offset);
    }
    return LARDER_OK;
}

static larder_status check_rows(checker *self)
{
    for (size_t count = CHECK_BATCH; count == CHECK_BATCH;) {
        larder_match rows[CHECK_BATCH];
        uint64_t offset = self->scanner->scan_at;
        LRD_TRY(larder_next(self->scanner, rows, CHECK_BATCH, &count));
        for (size_t i = 0; i < self->cache->info.layout.index_count; i++)
            LRD_TRY(check_indexed(self, i, rows, count, offset));
        if (self->cache->blocks)
            LRD_TRY(keep_decoded(self, rows, count, offset));
    }
    return LARDER_OK;
}

larder_status lrd_check_slice(checker *self, uint64_t slice, larder_text *rows)
{
    const larder_cache *cache = self->cache;
    larder_cursor *scanner = self->scanner;
    LRD_TRY(larder_scan(scanner, slice));
    uint64_t start = scanner->scan_at;
    bool joins = slice || (start == HEADER_SIZE && !scanner->scan_row);
    self->decoded.size = 0;
    LRD_TRY(check_rows(self));
    uint64_t end = scanner->scan_at;
    *rows = cache->blocks ? lrd_buffer_text(&self->decoded)
                          : (larder_text){(const char *)cache->bytes + start, end - start};
    uint64_t end_row = scanner->scan_row;
    joins = joins && end == scanner->scan_end;
    if (slice + 1 < cache->slice_count) {
        LRD_TRY(larder_scan(scanner, slice + 1));
        joins = joins && scanner->scan_at == end && scanner->scan_row == end_row;
    } else {
        joins = joins && cache->rows_end == end && cache->info.rows == end_row;
    }
    return joins ? LARDER_OK
                 : lrd_damaged(cache, self->error, "slice table", cache->slices_at + slice * SLICE_ENTRY_SIZE);
}
