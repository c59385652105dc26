/* From the indexes to the rows. */
#include "verify/checker.h"

larder_status lrd_check_padding(const larder_cache *cache, uint64_t offset, larder_error *error)
{
    for (; offset % BUCKET_SIZE; offset++)
        if (cache->bytes[offset])
            return lrd_damaged(cache, error, "padding", offset);
    return LARDER_OK;
}

static larder_status check_reference(larder_cursor *cursor, const shard_view *shard, uint64_t reference)
{
    node_view node;
    const uint8_t *row = NULL;
    if (reference >= cursor->cache->rows_end)
        return node_at(cursor, shard, reference, &node);
    lrd_arena_empty(&cursor->handed_rows);
    return row_at(cursor, reference, &cursor->handed_rows, &row);
}

static bool node_is_in_order(const node_view *node)
{
    size_t each = bounds_for_each(node->kind);
    for (size_t i = 1; i < node->count; i++)
        if (each ? node_word(node, i * each) < node_word(node, (i - 1) * each)
                 : node_reference(node, i) <= node_reference(node, i - 1))
            return false;
    return true;
}

static larder_status check_nodes(larder_cursor *cursor, const shard_view *shard)
{
    const larder_cache *cache = cursor->cache;
    node_view node;
    for (uint64_t at = cache->rows_end; at < cache->rows_end + shard->nodes_size; at += node.size) {
        LRD_TRY(node_at(cursor, shard, at, &node));
        if (!node_is_in_order(&node))
            return node_damaged(cursor, shard, at);
        for (size_t i = 0; i < node.count; i++)
            prefetch_row(cache, node_reference(&node, i));
        for (size_t i = 0; i < node.count; i++) {
            uint64_t reference = node_reference(&node, i);
            if (reference >= (node.kind <= NODE_LIST ? cache->rows_end : at))
                return node_damaged(cursor, shard, at);
            if (reference || node.kind != NODE_STEPS)
                LRD_TRY(check_reference(cursor, shard, reference));
        }
    }
    return lrd_check_padding(cache, (uint64_t)(shard->start - cache->bytes) + shard->nodes_size, &cursor->error);
}

static larder_status check_buckets(larder_cursor *cursor, const shard_view *shard, tally *counts)
{
    const uint64_t direct_below = cursor->index->kind == LARDER_INDEX_EQUAL ? cursor->cache->rows_end : 0;
    uint64_t used = 0;
    uint64_t followed = 0;
    for (uint64_t number = 0; number < shard->bucket_count; number++) {
        const uint8_t *bucket = shard->buckets + number * BUCKET_SIZE;
        LRD_TRY(check_bucket(cursor, shard, bucket));
        for (size_t slot = 0; slot < shard->slots; slot++) {
            uint64_t reference = slot_reference(shard, bucket, slot);
            bool is_used = bucket[SEAL_SIZE + slot];
            used += is_used;
            if (UNLIKELY(reference >= direct_below) && is_used) {
                LRD_TRY(check_reference(cursor, shard, reference));
                followed++;
            }
        }
    }
    counts->keys += used;
    counts->direct_slots += used - followed;
    return LARDER_OK;
}

larder_status lrd_check_shard(checker *self, size_t index, size_t shard)
{
    larder_cursor *finder = self->finders[index];
    const shard_view *view = &finder->view->shards[shard];
    LRD_TRY(relay(self, finder, check_nodes(finder, view)));
    return relay(self, finder, check_buckets(finder, view, &self->tallies[index]));
}
