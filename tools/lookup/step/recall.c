#include "lookup/step/recall.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "table/base/simd.h"

enum {
    PIECE = 16,
    LONGEST_KEY = 4 * PIECE,
    PICK_BITS = 18,
    MOST_ROWS = 1 << PICK_BITS,
    MOST_BYTES = 4 << 20,
    MOST_BYTES_FOR_ALL = 16 << 20,
    MOST_BUCKETS = 1 << 15,
    FEW_ROWS = 1 << 16,
    WARM_UP = 8 * FLOW_ROWS, /* a shorter run would not repay the memory */
    TRIAL = 32 * FLOW_ROWS,
    FIRST_REST = 1024 * FLOW_ROWS
};

typedef uint8_t piece __attribute__((vector_size(PIECE), aligned(1), may_alias));
typedef uint64_t piece_words __attribute__((vector_size(PIECE)));

/* Four slots, each a tag above a pick. No two have the same tag, and a free one is 0. */
typedef uint32_t bucket __attribute__((vector_size(16)));

#define ONES_16 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255

static inline uint32_t tag_of(uint64_t hash)
{
    return (uint32_t)(hash >> (32 + PICK_BITS));
}

/* 0 if no slot has the tag. */
KERNEL uint32_t find_pick(const bucket *home, uint32_t tag)
{
    piece_words found = (piece_words)(*home & (bucket)(*home >> PICK_BITS == tag));
    uint64_t halves = found[0] | found[1];
    return (uint32_t)(halves | halves >> 32) % MOST_ROWS;
}

static inline bucket *bucket_of(const buffer *buckets, uint64_t hash)
{
    return (bucket *)(void *)(buckets->data + (hash & (buckets->size - sizeof(bucket))));
}

void recall_release(recall *self)
{
    buffer_release(&self->buckets);
    buffer_release(&self->keys);
    buffer_release(&self->flow_keys);
    rows_release(&self->joined);
}

/* Where a flow's keys lie: each is `span` neighbouring fields, in output form. */
typedef struct {
    const char *text;
    const uint32_t *starts;
    const uint32_t *picks;
    size_t width;
    size_t span;
} key_source;

static inline larder_text key_at(key_source from, size_t row)
{
    const uint32_t *starts = from.starts + (from.picks ? from.picks[row] : row) * from.width;
    return (larder_text){from.text + starts[0], starts[from.span] - starts[0] - 1};
}

static key_source gather_keys(recall *self, const bound_reference *of, const view_origin *origins, size_t count)
{
    view_column places[LARDER_MAX_KEY_PARTS + 1] = {0};
    bool are_neighbours = true;
    for (size_t i = 0; i < of->arity; i++) {
        places[i] = of->parts[i].place;
        are_neighbours &= places[i].origin == places[0].origin && places[i].column == places[0].column + i;
    }
    view_origin origin = origins[places[0].origin];
    if (!are_neighbours) {
        rows_reset(&self->joined, of->arity, 0);
        rows_add_view(&self->joined, &(view){count, of->arity, origins, places});
        origin = (view_origin){&self->joined, NULL};
        places[0].column = 0;
    }
    return (key_source){origin.table->text.data, rows_starts(origin.table, 0) + places[0].column, origin.picks,
                        origin.table->width, of->arity};
}

/*
 * Commas fill a key up, which keeps any two apart, since they have as many fields. One that is too long becomes all
 * commas, which is never kept.
 */
KERNEL void put_key(piece *out, larder_text key, size_t key_size)
{
    static const uint8_t masks[2 * LONGEST_KEY] = {ONES_16, ONES_16, ONES_16, ONES_16};
    const uint8_t *mask = masks + LONGEST_KEY - (key.size <= key_size ? key.size : 0);
    for (size_t at = 0; at < key_size; at += PIECE)
        *out++ = ((*(const piece *)(key.data + at) ^ ',') & *(const piece *)(mask + at)) ^ ',';
}

KERNEL bool same_key(const piece *a, const piece *b, size_t key_size)
{
    piece_words unlike = {0};
    for (size_t i = 0; i < key_size / PIECE; i++)
        unlike |= (piece_words)(a[i] ^ b[i]);
    return !(unlike[0] | unlike[1]);
}

/* Each pass is short and has no branch, so that many rows wait for memory at once. */
KERNEL size_t pick_kernel(recall *self, key_source from, size_t count, size_t key_size, uint32_t *restrict picks)
{
    char *asked = self->flow_keys.data;
    const char *kept = self->keys.data;
    const buffer buckets = self->buckets;
    uint64_t *hashes = self->hashes;
    for (size_t row = 0; row < count; row++)
        put_key((piece *)(asked + row * key_size), key_at(from, row), key_size);
    for (size_t row = 0; row < count; row++) {
        hashes[row] = XXH3_64bits(asked + row * key_size, key_size);
        __builtin_prefetch(bucket_of(&buckets, hashes[row]));
    }
    for (size_t row = 0; row < count; row++) {
        picks[row] = find_pick(bucket_of(&buckets, hashes[row]), tag_of(hashes[row]));
        __builtin_prefetch(kept + picks[row] * key_size);
    }
    size_t unknown_count = 0;
    for (size_t row = 0; row < count; row++) {
        uint32_t pick = picks[row];
        pick &= -(uint32_t)same_key((piece *)(asked + row * key_size), (piece *)(kept + pick * key_size), key_size);
        picks[row] = pick;
        self->unknown[unknown_count] = (uint32_t)row;
        unknown_count += !pick;
    }
    return unknown_count;
}

KERNEL size_t pick_by_size(recall *self, key_source from, size_t count, uint32_t *picks)
{
    return self->key_size == PIECE ? pick_kernel(self, from, count, PIECE, picks)
                                   : pick_kernel(self, from, count, self->key_size, picks);
}

__attribute__((flatten)) WITH_VECTORS static size_t pick_with_vectors(recall *self, key_source from, size_t count,
                                                                      uint32_t *picks)
{
    return pick_by_size(self, from, count, picks);
}

static size_t pick_all(recall *self, key_source from, size_t count, uint32_t *picks)
{
    return use_vectors() ? pick_with_vectors(self, from, count, picks) : pick_by_size(self, from, count, picks);
}

static void fill_with_zeros(buffer *self, size_t size)
{
    if (buffer_array(self, size, 1))
        memset(self->data, 0, self->size = size);
}

static const larder_info *info_of(const step *of)
{
    return larder_cache_info(of->references[0].table->cache);
}

/* The other lookups of a chain would push so many rows out of the processor's caches. */
static bool may_hold_all(const step *of)
{
    const larder_info *info = info_of(of);
    return info->rows < (of->is_alone ? MOST_ROWS : FEW_ROWS) && info->rows_size < MOST_BYTES_FOR_ALL;
}

/* Starts with nothing known, and with room for keys as long as this flow's. */
static void start(recall *self, const step *of, key_source from, size_t count)
{
    const larder_info *info = info_of(of);
    self->key_size = PIECE;
    for (size_t row = 0; row < count; row++)
        while (self->key_size < LONGEST_KEY && self->key_size < key_at(from, row).size)
            self->key_size += PIECE;
    size_t buckets = 256;
    self->expects_all = info->rows < FEW_ROWS || (may_hold_all(of) && self->rest);
    self->most_bytes = self->expects_all && may_hold_all(of) ? MOST_BYTES_FOR_ALL : MOST_BYTES;
    while ((buckets < MOST_BUCKETS || self->expects_all) && buckets < info->rows - info->rows / 4)
        buckets *= 2;
    fill_with_zeros(&self->buckets, buckets * sizeof(bucket));
    fill_with_zeros(&self->keys, FIRST_RECALLED * self->key_size);
    buffer_array(&self->flow_keys, FLOW_ROWS, self->key_size);
}

/* A middling reference is learned whole only after a first rest of as many rows, which shows that the run is long. */
static uint64_t next_rest(const recall *self, const step *of)
{
    if (self->rest)
        return 2 * self->rest;
    return may_hold_all(of) && info_of(of)->rows >= FEW_ROWS ? info_of(of)->rows : FIRST_REST;
}

/*
 * After a trial in which under half of the rows gained, it forgets all and rests, each time for longer. So keys that
 * never repeat cost next to nothing, and keys that drift are learned anew.
 */
static void review(recall *self, const step *of, rows *taken)
{
    if (self->asked < (self->is_on ? TRIAL : WARM_UP + self->rest))
        return;
    if (!self->is_on) {
        self->is_on = true;
    } else if (self->repaid >= self->asked / 2) {
        self->rest = 0;
    } else {
        self->is_on = false;
        self->rest = next_rest(self, of);
        self->key_size = taken->lasting = 0;
    }
    self->asked = self->repaid = 0;
}

larder_status recall_picks(recall *self, const step *of, const view_origin *origins, size_t count, rows *taken,
                           uint32_t *picks, larder_error *error)
{
    self->is_used = false;
    if (!of->has_lasting_answers || rows_have_error_cells(origins[0].table))
        return LARDER_OK;
    review(self, of, taken);
    self->asked += count;
    if (!self->is_on)
        return LARDER_OK;
    key_source from = gather_keys(self, &of->references[0], origins, count);
    if (!self->key_size && !rows_failed(&self->joined))
        start(self, of, from, count);
    if (rows_failed(&self->joined) || self->buckets.failed || self->keys.failed || self->flow_keys.failed)
        return fail_memory(error);
    self->is_used = true;
    self->unknown_count = pick_all(self, from, count, picks);
    self->repaid += count - self->unknown_count;
    return LARDER_OK;
}

void recall_keep(recall *self, size_t row, rows *taken, size_t pick)
{
    size_t keys_end = (pick + 1) * self->key_size;
    size_t starts_end = (pick + 1) * taken->width * sizeof(uint32_t);
    if (pick >= MOST_ROWS || keys_end + starts_end + *rows_starts(taken, pick + 1) > self->most_bytes)
        return;
    bucket *home = bucket_of(&self->buckets, self->hashes[row]);
    uint32_t tag = tag_of(self->hashes[row]);
    size_t slot = 0;
    while (slot < 4 && (*home)[slot])
        slot++;
    const char *key = self->flow_keys.data + row * self->key_size;
    piece blank[LONGEST_KEY / PIECE];
    memset(blank, ',', sizeof blank);
    if (slot == 4 || find_pick(home, tag) || same_key((const piece *)key, blank, self->key_size) ||
        !buffer_reserve(&self->keys, keys_end - self->keys.size))
        return;
    memcpy(self->keys.data + pick * self->key_size, key, self->key_size);
    self->keys.size = keys_end;
    (*home)[slot] = tag << PICK_BITS | (uint32_t)pick;
    taken->lasting = pick + 1;
    self->repaid += self->expects_all;
}
