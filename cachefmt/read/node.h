/* Reading the buckets and the nodes of a shard. */
#ifndef CACHEFMT_READ_NODE_H
#define CACHEFMT_READ_NODE_H

#include "read/cursor.h"

/* Points a search at its key's first bucket. */
ALWAYS_INLINE void aim(const index_view *view, search *self, larder_text key)
{
    uint64_t hash = hash_key(key, view->seed);
    const shard_view *shard = &view->shards[hash_shard(hash) & view->shard_mask];
    self->shard = shard;
    self->bucket = shard->buckets + hash_home(hash, shard->homes) * BUCKET_SIZE;
    self->tag = hash_tag(hash);
}

ALWAYS_INLINE bool bucket_is_sealed(bool hardware, const shard_view *shard, const uint8_t *bucket)
{
    return is_sealed(hardware, bucket, BUCKET_SIZE, shard->place + (uint64_t)(bucket - shard->start));
}

/* One bit for each. */
ALWAYS_INLINE unsigned slots_with_tag(const shard_view *shard, const uint8_t *bucket, uint8_t tag)
{
    return vector_bits((byte_vector)(vector_load(bucket + SEAL_SIZE) == tag)) & shard->slot_mask;
}

/* Whether keys may have gone on to the next bucket. */
ALWAYS_INLINE bool may_overflow(const shard_view *shard, const uint8_t *bucket)
{
    return bucket[SEAL_SIZE + shard->slots - 1] &&
           bucket + BUCKET_SIZE < shard->buckets + shard->bucket_count * BUCKET_SIZE;
}

ALWAYS_INLINE larder_status check_bucket(larder_cursor *cursor, const shard_view *shard, const uint8_t *bucket)
{
    const larder_cache *cache = cursor->cache;
    if (LIKELY(bucket_is_sealed(cache->hardware_crc, shard, bucket)))
        return LARDER_OK;
    return lrd_damaged(cache, &cursor->error, "bucket", (uint64_t)(bucket - cache->bytes));
}

ALWAYS_INLINE uint64_t slot_reference(const shard_view *shard, const uint8_t *bucket, size_t slot)
{
    /* Loaded by its end, so as not to touch the next cache line. */
    const uint8_t *end = bucket + SEAL_SIZE + shard->slots + (slot + 1) * shard->reference_size;
    return load(end - 8, 8) >> (64 - 8 * shard->reference_size);
}

typedef struct {
    node_kind kind;
    size_t count;
    size_t size;
    size_t reference_size;
    const uint8_t *references;
    const uint8_t *words;
    const uint8_t *sizes;
    larder_text key;   /* in a group's root */
    byte_reader tails; /* of the bounds that have one, in order */
} node_view;

static inline larder_status node_damaged(larder_cursor *cursor, const shard_view *shard, uint64_t reference)
{
    const larder_cache *cache = cursor->cache;
    uint64_t offset = (uint64_t)(shard->start - cache->bytes) + reference - cache->rows_end;
    return lrd_damaged(cache, &cursor->error, "node", offset);
}

/* The checked node for an untrusted reference. */
ALWAYS_INLINE larder_status node_at(larder_cursor *cursor, const shard_view *shard, uint64_t reference, node_view *node)
{
    uint64_t offset = reference - cursor->cache->rows_end;
    if (UNLIKELY(offset >= shard->nodes_size))
        return node_damaged(cursor, shard, reference);
    const uint8_t *bytes = shard->start + offset;
    node->size = load(bytes + NODE_SIZE_AT, 4);
    node->kind = (node_kind)bytes[NODE_KIND_AT];
    node->count = bytes[NODE_COUNT_AT];
    node->reference_size = bytes[NODE_REFERENCE_SIZE_AT];
    size_t bounds = node->count * bounds_for_each(node->kind);
    size_t fixed_size = NODE_HEAD_SIZE + node->count * node->reference_size + bounds * (WORD_SIZE + 1);
    if (UNLIKELY(node->size > shard->nodes_size - offset || node->size < fixed_size || node->kind > NODE_SPANS ||
                 node->reference_size - 1 >= sizeof(uint64_t)))
        return node_damaged(cursor, shard, reference);
    const uint8_t **sound = &cursor->sound_nodes[(offset ^ shard->place) / CACHE_LINE % SOUND_NODES];
    if (*sound != bytes && UNLIKELY(!is_sealed(cursor->cache->hardware_crc, bytes, node->size, shard->place + offset)))
        return node_damaged(cursor, shard, reference);
    *sound = bytes;
    node->references = bytes + NODE_HEAD_SIZE;
    node->words = node->references + node->count * node->reference_size;
    node->sizes = node->words + bounds * WORD_SIZE;
    node->tails = (byte_reader){bytes + fixed_size, bytes + node->size, false};
    node->key = take_text(&node->tails);
    return LARDER_OK;
}

ALWAYS_INLINE uint64_t node_reference(const node_view *node, size_t entry)
{
    return load_low(node->references + entry * node->reference_size, node->reference_size);
}

ALWAYS_INLINE uint64_t node_word(const node_view *node, size_t bound)
{
    return load(node->words + bound * WORD_SIZE, WORD_SIZE);
}

larder_text lrd_node_tail(const node_view *node, size_t bound);

/* Whether a bound is at or before the probe, whose word is `word`. */
ALWAYS_INLINE bool bound_is_reached(const node_view *node, size_t bound, larder_text probe, uint64_t word)
{
    if (node_word(node, bound) != word)
        return node_word(node, bound) < word;
    if (node->sizes[bound] != BOUND_HAS_TAIL || probe.size <= WORD_SIZE)
        return node->sizes[bound] <= smaller(probe.size, BOUND_HAS_TAIL);
    return key_compare(lrd_node_tail(node, bound), (larder_text){probe.data + WORD_SIZE, probe.size - WORD_SIZE}) <= 0;
}

/* How many bounds of a NODE_STEPS are at or before the probe. */
ALWAYS_INLINE size_t steps_reached(const node_view *node, larder_text probe)
{
    uint64_t word = bound_word(probe);
    size_t reached = 0;
    for (size_t left = node->count; left > 1; left -= left / 2)
        reached += (left / 2) & -(size_t)(node_word(node, reached + left / 2 - 1) < word);
    reached += (reached < node->count) & (node_word(node, reached) < word);
    while (reached < node->count && bound_is_reached(node, reached, probe, word))
        reached++;
    return reached;
}

/* Whether the probe is within the cursor's limit after a bound. */
larder_status lrd_is_recent(larder_cursor *cursor, const node_view *node, size_t bound, larder_text probe,
                            bool *recent);

/* Adds a list node's rows to the cursor's `pending`, and sets `*next` to the node that goes on with them, or 0. */
larder_status lrd_take_list(larder_cursor *cursor, const shard_view *shard, uint64_t reference, uint64_t *next);

/* Adds to `pending`, in no order, the rows under a NODE_SPANS that hold the probe: all, or at least one. */
larder_status lrd_take_spans(larder_cursor *cursor, const shard_view *shard, uint64_t reference, larder_text probe,
                             bool all);

#endif
