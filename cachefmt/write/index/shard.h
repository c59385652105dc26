/*
 * Builds one shard after another, on one thread. A shard's entries are sorted, and flow through ties.c and, if they
 * have bounds, sweep.c and tree.c, into table.c.
 */
#ifndef CACHEFMT_WRITE_INDEX_SHARD_H
#define CACHEFMT_WRITE_INDEX_SHARD_H

#include "write/index/readback.h"

enum { NODE_FANOUT = 16, DEEPEST_LEVEL = 16, LONGEST_LIST_NODE = 64 };

typedef struct {
    uint64_t row;
    uint64_t line;
} row_origin;

/* Two rows that may not both stay. Of all such pairs, the one whose second row comes first is reported. */
typedef struct {
    row_origin first;
    row_origin second; /* its row is 0 while there is no conflict */
    bool overlap;      /* else they are duplicates */
    bool touching;     /* the one range ends just where the other starts */
} conflict;

/* The answer for one key and one pair of bounds. */
typedef struct {
    row_key place;
    uint64_t reference;
    row_origin origin; /* of its first row */
    uint64_t last_row;
} candidate;

/* A node in the making. */
typedef struct {
    size_t count;
    uint64_t references[NODE_FANOUT];
    uint64_t words[2 * NODE_FANOUT];
    uint8_t sizes[2 * NODE_FANOUT];
    lrd_buffer tails;
    lrd_buffer start; /* the first entry's */
    lrd_buffer end;   /* the latest of any entry */
    bool endless;
} tree_level;

typedef struct {
    lrd_buffer ranges; /* a heap, with the one that wins on top */
    lrd_buffer bounds; /* their bytes */
    lrd_buffer spare_bounds;
    size_t until_purge;
    uint64_t arrivals;
    lrd_buffer step_bound; /* a step is held back, since the next may be at the same bound */
    uint64_t step_reference;
    bool has_step;
    uint64_t last_reference;
} sweep;

typedef struct {
    larder_writer *writer;
    const larder_index *index;
    larder_ties duplicates;
    uint64_t place;
    conflict conflict;
    larder_error error;

    sorter sorted;
    lrd_buffer first_entry;
    lrd_buffer distinct_rows; /* with the digest at hand */
    sorter kept_rows;
    readback compared[2];
    sweep sweep;
    tree_level levels[DEEPEST_LEVEL];
    size_t top_level;

    spool slots; /* a hash and a reference for each key */
    uint64_t key_count;
    spool bytes; /* the shard */
    uint64_t nodes_size;
    uint64_t homes;
    uint64_t bucket_count;
    unsigned reference_size;
} shard_builder;

/* ties.c: takes all of `sorted`, and makes the nodes and the slots. */
larder_status lrd_settle_entries(shard_builder *self);

/* sweep.c: turns one key's ranges into steps. */
larder_status lrd_sweep_add(shard_builder *self, const candidate *range);
larder_status lrd_sweep_finish(shard_builder *self);
void lrd_sweep_release(shard_builder *self);

/* tree.c: `end` counts only in an index that keeps all overlaps. */
larder_status lrd_tree_add(shard_builder *self, larder_text start, larder_text end, uint64_t reference);
larder_status lrd_tree_finish(shard_builder *self, larder_text key, uint64_t *root);
larder_status lrd_put_list(shard_builder *self, const uint64_t *rows, size_t count, bool is_last);
void lrd_tree_release(shard_builder *self);

static inline uint64_t next_node_reference(const shard_builder *self)
{
    return self->writer->rows_end + spool_size(&self->bytes);
}

static inline bool keeps_overlaps(const larder_index *index)
{
    return index->kind == LARDER_INDEX_RANGE && index->overlaps == LARDER_TIES_ALL;
}

/* table.c */
typedef struct {
    uint64_t hash; /* as a sort_item has it */
    uint64_t reference;
} slot;

larder_status lrd_put_table(shard_builder *self, bool is_small);

/* conflict.c */
void lrd_note_conflict(conflict *earliest, conflict found);
larder_status lrd_report_conflict(larder_writer *writer, const larder_index *index, const conflict *pair,
                                  larder_error *error);

#endif
