/*
 * An entry says where a row belongs in one index. It carries the whole key, so that an index is built from its
 * entries alone, whether or not the rows fit in memory. Entries never reach the cache file.
 */
#ifndef CACHEFMT_WRITE_INDEX_ENTRY_H
#define CACHEFMT_WRITE_INDEX_ENTRY_H

#include "buffer.h"
#include "format/index.h"
#include "format/layout.h"

/* The shard (1 byte), the entry's size (3), the row's offset (8), and then what entry_put writes. */
enum { ENTRY_ROW_AT = 4, ENTRY_HEAD_SIZE = 12, LARGEST_ENTRY = (1 << 24) - 1 };

/* Fixed, so that builds are reproducible. Keys that were made to collide under it are refused. */
#define INDEX_SEED UINT64_C(0x6c61726465720001)

/* What entries of one index hold beyond a key. */
typedef struct {
    bool bounds;
    bool digest; /* of the row: where all duplicates are kept, it brings identical rows together */
} entry_shape;

typedef struct {
    row_key place;
    uint64_t row;
    uint64_t line;
    uint64_t digest;
} entry;

/* The way to settle different rows with one key and the same bounds. */
static inline larder_ties duplicates_of(const larder_index *index)
{
    bool as_overlaps = index->kind == LARDER_INDEX_RANGE && index->duplicates == LARDER_TIES_FAIL &&
                       index->overlaps != LARDER_TIES_NARROWEST;
    return as_overlaps ? index->overlaps : index->duplicates;
}

static inline entry_shape shape_of(const larder_index *index)
{
    return (entry_shape){index->kind != LARDER_INDEX_EQUAL, duplicates_of(index) == LARDER_TIES_ALL};
}

static inline size_t entry_shard(const uint8_t *bytes)
{
    return bytes[0];
}

static inline size_t entry_size(const uint8_t *bytes)
{
    return load(bytes, 4) >> 8;
}

/* False if memory ran out. The texts are far below LARGEST_ENTRY, since the rules limit what they take. */
ALWAYS_INLINE bool entry_put(lrd_buffer *out, entry_shape shape, const entry *self)
{
    const row_key *place = &self->place;
    uint8_t *bytes =
        lrd_reserve(out, ENTRY_HEAD_SIZE + 5 * LONGEST_VARINT + place->key.size + place->start.size + place->end.size);
    if (!bytes)
        return false;
    store(bytes + ENTRY_ROW_AT, self->row, 8);
    uint8_t *at = text_put(bytes + ENTRY_HEAD_SIZE, place->key);
    if (shape.bounds)
        at = text_put(text_put(at, place->start), place->end);
    if (shape.digest) {
        store(at, self->digest, 8);
        at += 8;
    }
    size_t size = (size_t)(varint_put(at, self->line) - bytes);
    store(bytes, size << 8 | hash_shard(hash_key(place->key, INDEX_SEED)), 4);
    out->size += size;
    return true;
}

ALWAYS_INLINE byte_reader entry_body(const uint8_t *bytes)
{
    return (byte_reader){bytes + ENTRY_HEAD_SIZE, bytes + entry_size(bytes), false};
}

ALWAYS_INLINE larder_text entry_key(const uint8_t *bytes)
{
    byte_reader body = entry_body(bytes);
    return take_text(&body);
}

ALWAYS_INLINE entry entry_open(const uint8_t *bytes, entry_shape shape)
{
    byte_reader body = entry_body(bytes);
    entry self = {.place = {.key = take_text(&body), .start = {"", 0}}, .row = load(bytes + ENTRY_ROW_AT, 8)};
    if (shape.bounds) {
        self.place.start = take_text(&body);
        self.place.end = take_text(&body);
    }
    if (shape.digest) {
        self.digest = load(body.at, 8);
        body.at += 8;
    }
    self.line = take_varint(&body);
    return self;
}

#endif
