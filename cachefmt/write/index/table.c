/* Writes a shard's hash table. Keys come in the order of their homes, so buckets fill from first to last. */
#include "write/index/shard.h"

/* How full a table is. A small one is sparser, since it costs little and fewer keys overflow. */
enum { PERCENT_FULL = 65, SMALL_PERCENT_FULL = 40, SLOTS_AT_A_TIME = 256 };

typedef struct {
    uint8_t bytes[BUCKET_SIZE + WORD_SIZE];
    unsigned used;
    unsigned slots;
} open_bucket;

static larder_status close_bucket(shard_builder *self, open_bucket *bucket)
{
    seal(self->writer->hardware_crc, bucket->bytes, BUCKET_SIZE, self->place + spool_size(&self->bytes));
    lrd_put(&self->bytes.tail, bucket->bytes, BUCKET_SIZE);
    *bucket = (open_bucket){.slots = bucket->slots};
    self->bucket_count++;
    return spool_settle(&self->bytes, &self->error);
}

static larder_status put_slot(shard_builder *self, open_bucket *bucket, slot key)
{
    uint64_t hash = from_item_hash(key.hash);
    uint64_t home = hash_home(hash, self->homes);
    while (self->bucket_count < home || bucket->used == bucket->slots)
        LRD_TRY(close_bucket(self, bucket));
    if (UNLIKELY(self->bucket_count - home >= LONGEST_PROBE)) {
        lrd_blame_source(self->writer, LARDER_LIMIT, &self->error);
        lrd_error_append(&self->error, "thousands of different keys have nearly one hash, which chance does not do");
        return LARDER_LIMIT;
    }
    bucket->bytes[SEAL_SIZE + bucket->used] = hash_tag(hash);
    store(bucket->bytes + SEAL_SIZE + bucket->slots + (size_t)bucket->used++ * self->reference_size, key.reference, 8);
    return LARDER_OK;
}

larder_status lrd_put_table(shard_builder *self, bool is_small)
{
    static const uint8_t zeros[BUCKET_SIZE];
    self->nodes_size = spool_size(&self->bytes);
    self->reference_size = (unsigned)larger(bytes_needed(next_node_reference(self)), SMALLEST_SLOT_REFERENCE);
    LRD_TRY(spool_put(&self->bytes, zeros, -self->nodes_size % BUCKET_SIZE, &self->error));

    open_bucket bucket = {.slots = slots_for(self->reference_size)};
    uint64_t percent = is_small ? SMALL_PERCENT_FULL : PERCENT_FULL;
    self->homes = self->key_count * 100 / (bucket.slots * percent) + 1;
    self->bucket_count = 0;
    for (uint64_t first = 0; first < self->key_count; first += SLOTS_AT_A_TIME) {
        slot keys[SLOTS_AT_A_TIME];
        size_t count = smaller(self->key_count - first, SLOTS_AT_A_TIME);
        LRD_TRY(lrd_spool_read(&self->slots, first * sizeof *keys, keys, count * sizeof *keys, &self->error));
        for (size_t i = 0; i < count; i++)
            LRD_TRY(put_slot(self, &bucket, keys[i]));
    }
    do
        LRD_TRY(close_bucket(self, &bucket));
    while (self->bucket_count < self->homes);
    return LARDER_OK;
}
