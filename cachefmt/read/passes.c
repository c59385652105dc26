/* A pass works through the searches that need its kind of piece, and puts each on the list for its next step. */
#include "read/paging.h"
#include "read/window.h"

enum { LONGEST_NODE_PREFETCH = 8 * CACHE_LINE };

/* ---- Buckets ---- */

ALWAYS_INLINE void follow(window *self, size_t item, uint64_t reference)
{
    self->searches[item].reference = reference;
    enlist(reference < self->cursor->cache->rows_end ? &self->rows : &self->nodes, item);
}

ALWAYS_INLINE larder_status step_bucket(window *self, size_t item)
{
    search *one = &self->searches[item];
    const shard_view *shard = one->shard;
    const uint8_t *bucket = one->bucket;
    LRD_TRY(check_bucket(self->cursor, shard, bucket));
    unsigned hits = slots_with_tag(shard, bucket, one->tag) >> one->next_slot << one->next_slot;
    if (LIKELY(hits)) {
        unsigned slot = (unsigned)__builtin_ctz(hits);
        one->next_slot = (uint8_t)(slot + 1);
        follow(self, item, slot_reference(shard, bucket, slot));
    } else if (may_overflow(shard, bucket) && ++one->buckets_seen < LONGEST_PROBE) {
        one->bucket += BUCKET_SIZE;
        one->next_slot = 0;
        enlist(&self->buckets, item);
    }
    return LARDER_OK;
}

ALWAYS_INLINE void prefetch_bucket(const window *self, size_t item)
{
    prefetch(self->searches[item].bucket, 0);
}

/* ---- Nodes ---- */

static larder_status step_spans(window *self, size_t item)
{
    larder_cursor *cursor = self->cursor;
    search *one = &self->searches[item];
    LRD_TRY(lrd_take_spans(cursor, one->shard, one->reference, probe_of(cursor, one), false));
    if (cursor->pending.size) {
        one->more = one->reference;
        self->each[item] = LARDER_OK;
    }
    cursor->pending.size = 0;
    return LARDER_OK;
}

ALWAYS_INLINE larder_status step_down(window *self, size_t item, const node_view *node)
{
    larder_cursor *cursor = self->cursor;
    search *one = &self->searches[item];
    larder_text probe = probe_of(cursor, one);
    size_t reached = steps_reached(node, probe);
    uint64_t reference = reached ? node_reference(node, reached - 1) : 0;
    if (UNLIKELY(reference >= one->reference)) /* children come first, so no search can go round in circles */
        return node_damaged(cursor, one->shard, one->reference);
    if (!reference)
        return LARDER_OK;
    if (cursor->has_within) {
        /* Only the last step is the row's own bound, so each replaces the verdict of the one above. */
        LRD_TRY(lrd_is_recent(cursor, node, reached - 1, probe, &one->recent));
    }
    follow(self, item, reference);
    return LARDER_OK;
}

ALWAYS_INLINE larder_status step_node(window *self, size_t item)
{
    larder_cursor *cursor = self->cursor;
    search *one = &self->searches[item];
    node_view node;
    LRD_TRY(node_at(cursor, one->shard, one->reference, &node));
    cursor->node_reach = (3 * cursor->node_reach + smaller(node.size + VECTOR_SIZE, LONGEST_NODE_PREFETCH)) / 4;
    bool has_probe = cursor->index->kind != LARDER_INDEX_EQUAL;
    if (node.kind <= NODE_LIST) {
        if (!node.count || has_probe != one->in_group)
            return node_damaged(cursor, one->shard, one->reference);
        one->more = one->reference;
        one->reference = node_reference(&node, 0);
        enlist(&self->rows, item);
        return LARDER_OK;
    }
    if (UNLIKELY(!has_probe))
        return node_damaged(cursor, one->shard, one->reference);
    if (!one->in_group) {
        if (!same_text(node.key, key_of(self, item))) {
            enlist(&self->buckets, item);
            return LARDER_OK;
        }
        one->in_group = true;
        self->each[item] = cursor->index->part_count ? LARDER_GAP : LARDER_MISS;
    }
    return node.kind == NODE_STEPS ? step_down(self, item, &node) : step_spans(self, item);
}

ALWAYS_INLINE void prefetch_node(const window *self, size_t item)
{
    const search *one = &self->searches[item];
    prefetch_lines(one->shard->start, one->reference - self->cursor->cache->rows_end, self->cursor->node_reach);
}

/* ---- Rows ---- */

/* Canonical bytes are not stored. A row that spells its key as the caller does, as most do, needs none. */
larder_status lrd_compare_keys(window *self, size_t item, const uint8_t *row, bool *same)
{
    larder_cursor *cursor = self->cursor;
    const larder_index *index = cursor->index;
    row_view view = row_open(row, cursor->cache->columns);
    *same = self->parts && cursor->spells_as_stored;
    for (size_t i = 0; *same && i < index->part_count; i++)
        *same = same_text(row_value(view, index->columns[i]), self->parts[item * index->part_count + i]);
    if (*same)
        return LARDER_OK;
    larder_text key;
    larder_status status = lrd_key_of_row(&cursor->cache->info.layout, index, row, &cursor->stored_key, &key, NULL);
    if (status == LARDER_NO_MEMORY)
        return lrd_fail_memory(&cursor->error);
    if (status != LARDER_OK || index->kind != LARDER_INDEX_EQUAL)
        return lrd_damaged(cursor->cache, &cursor->error, "key of the row", self->searches[item].reference);
    *same = same_text(key, key_of(self, item));
    return LARDER_OK;
}

ALWAYS_INLINE larder_status step_row(window *self, size_t item)
{
    larder_cursor *cursor = self->cursor;
    search *one = &self->searches[item];
    const uint8_t *row = NULL;
    if (one->in_group && cursor->has_within && !one->recent) {
        one->more = 0;
        return LARDER_OK;
    }
    LRD_TRY(row_at(cursor, one->reference, &cursor->found_rows, &row));
    if (!one->in_group) {
        bool same = false;
        LRD_TRY(lrd_compare_keys(self, item, row, &same));
        if (UNLIKELY(!same)) {
            one->more = 0;
            enlist(&self->buckets, item);
            return LARDER_OK;
        }
    }
    one->row = row;
    self->each[item] = LARDER_OK;
    return LARDER_OK;
}

ALWAYS_INLINE void prefetch_next_row(const window *self, size_t item)
{
    prefetch_row(self->cursor->cache, self->searches[item].reference);
}

/* ---- Passes ---- */

__attribute__((cold, noinline)) static void ask_for_pieces(const window *self, const work_list *list)
{
    const larder_cache *cache = self->cursor->cache;
    for (size_t i = 0; i < list->count; i++) {
        const search *one = &self->searches[list->items[i]];
        uint64_t offset = one->reference;
        if (list == &self->buckets)
            offset = (uint64_t)(one->bucket - cache->bytes);
        else if (list == &self->nodes)
            offset += (uint64_t)(one->shard->start - cache->bytes) - cache->rows_end;
        lrd_ask_for_piece(cache, offset);
    }
}

/* A step may put its search back on the same list: it then lands in the part that the pass has left behind. */
ALWAYS_INLINE larder_status run_pass(window *self, work_list *list, void (*fetch)(const window *, size_t),
                                     larder_status (*step)(window *, size_t))
{
    if (UNLIKELY(self->is_cold))
        ask_for_pieces(self, list);
    size_t count = list->count;
    list->count = 0;
    for (size_t ahead = 0; count && ahead < count + LAG; ahead += BURST) {
        for (size_t i = ahead; i < smaller(ahead + BURST, count); i++)
            fetch(self, list->items[i]);
        for (size_t i = ahead - LAG; ahead >= LAG && i < smaller(ahead - LAG + BURST, count); i++)
            LRD_TRY(step(self, list->items[i]));
    }
    return LARDER_OK;
}

larder_status lrd_run_passes(window *self)
{
    while (self->buckets.count || self->nodes.count || self->rows.count) {
        while (self->buckets.count)
            LRD_TRY(run_pass(self, &self->buckets, prefetch_bucket, step_bucket));
        while (self->nodes.count)
            LRD_TRY(run_pass(self, &self->nodes, prefetch_node, step_node));
        LRD_TRY(run_pass(self, &self->rows, prefetch_next_row, step_row));
    }
    return LARDER_OK;
}
