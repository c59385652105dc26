/*
 * Most inputs ask for the same few keys again and again. So a thread keeps the rows that it has taken for the first
 * reference's matches, under the very bytes that asked for them. Such a key then needs no search and no copy.
 *
 * Nothing is decided here: what is recalled is the cursor's own answer, and any other key goes to the cursor.
 */
#ifndef LOOKUP_RECALL_H
#define LOOKUP_RECALL_H

#include "lookup/step/step.h"

/* Rows of a step's table before this one are never recalled, so a pick of 0 is free to mean "not known". */
enum { FIRST_RECALLED = 2 };

typedef struct {
    bool is_used; /* for this flow, and then only these rows of it need a search: */
    uint32_t unknown[FLOW_ROWS];
    size_t unknown_count;

    size_t key_size; /* 0 until it starts */
    size_t most_bytes;
    buffer buckets;
    buffer keys;      /* for each lasting row of the step's table */
    buffer flow_keys; /* for each row of the flow */
    uint64_t hashes[FLOW_ROWS];
    rows joined; /* the flow's keys, where their parts are not neighbours */

    /* Whether it pays, in rows. */
    bool is_on;
    uint64_t asked;
    uint64_t repaid;
    uint64_t rest;
    bool expects_all; /* the reference is so small that every row of it will fit */
} recall;

void recall_release(recall *self);

/* Sets `is_used`, and if so gives each row of the flow its lasting row in `taken`, or 0. */
larder_status recall_picks(recall *self, const step *of, const view_origin *origins, size_t count, rows *taken,
                           uint32_t *picks, larder_error *error);

/* Offers row `pick` of `taken` as the answer for a row of the flow. Picks must rise. */
void recall_keep(recall *self, size_t row, rows *taken, size_t pick);

#endif
