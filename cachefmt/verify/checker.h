/*
 * Each slice's rows are looked up by their own keys, so none is missing from an index. Each shard's pieces are walked,
 * so none leads anywhere but to a sound row or node. A slot of an equal index that leads straight to a row is only
 * counted: the rows that were found that way must be as many, and then each such slot is one of theirs.
 */
#ifndef CACHEFMT_VERIFY_CHECKER_H
#define CACHEFMT_VERIFY_CHECKER_H

#include "format/file.h"
#include "read/node.h"

enum { CHECK_BATCH = 256 };

/* What was counted in one index. */
typedef struct {
    uint64_t keys;
    uint64_t direct_slots;
    uint64_t direct_rows;
} tally;

/* What one thread needs. */
typedef struct {
    larder_cache *cache;
    larder_cursor *scanner;
    larder_cursor *finders[LARDER_MAX_INDEXES];
    tally tallies[LARDER_MAX_INDEXES];
    lrd_buffer keys[CHECK_BATCH];
    lrd_buffer decoded;
    larder_error *error; /* the scanner's */
} checker;

/* `rows` gets the slice's bytes as they are when not compressed. They live until the next call. */
larder_status lrd_check_slice(checker *self, uint64_t slice, larder_text *rows);

larder_status lrd_check_shard(checker *self, size_t index, size_t shard);

/* The zeros from `offset` to the next multiple of a bucket's size. */
larder_status lrd_check_padding(const larder_cache *cache, uint64_t offset, larder_error *error);

/* Makes a finder's failure the checker's. */
static inline larder_status relay(checker *self, const larder_cursor *finder, larder_status status)
{
    if (status != LARDER_OK)
        *self->error = finder->error;
    return status;
}

#endif
