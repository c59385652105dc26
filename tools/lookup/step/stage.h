/* One thread's working state for one step, and the passes that it makes over a flow of rows. */
#ifndef LOOKUP_STAGE_H
#define LOOKUP_STAGE_H

#include "lookup/step/recall.h"
#include "table/base/key_set.h"

/* Rows in flight. Every origin that has a table has picks. */
typedef struct {
    size_t count;
    const view_origin *origins;
} flow;

static inline view flow_column(const flow *rows_in, const view_column *column)
{
    return (view){rows_in->count, 1, rows_in->origins, column};
}

static inline larder_text flow_value(const flow *rows_in, size_t row, const row_column *column, arena *scratch)
{
    view single = flow_column(rows_in, &column->place);
    return view_value(&single, row, 0, scratch);
}

static inline uint64_t flow_line(const flow *rows_in, size_t row)
{
    return rows_line(rows_in->origins[0].table, rows_in->origins[0].picks[row]);
}

/* One search of one cache. A fetched reference has two: among the answers at hand, and then among fetched ones. */
typedef struct {
    const bound_reference *of;
    bool is_known;
    larder_cache *cache;
    larder_cursor *cursor;
    size_t count;
    const uint32_t *rows; /* the flow's row for each probe */
    uint32_t own_rows[FLOW_ROWS];
    larder_text *parts;
    /* The matches in hand: those from `next` on are unused, and matches[i] lies at table row `base` + i. */
    larder_match matches[FLOW_ROWS];
    size_t next;
    size_t match_count;
    size_t base;
} search;

typedef struct {
    const step *step;
    worker *thread;
    bool has_spacers;         /* the input may have empty rows that are only there for the eye */
    const uint32_t *counting; /* 0, 1, 2... as far as FLOW_ROWS */
    search *searches;
    size_t search_count;
    larder_encoder *encoder;
    arena scratch; /* emptied for each flow */

    /* For each row of the flow. */
    uint8_t found[FLOW_ROWS];     /* an outcome */
    uint16_t found_by[FLOW_ROWS]; /* the search that gave it */

    /* For each entry: a row with one of its matches, or with none. */
    size_t entry_count;
    const uint32_t *entry_rows;
    uint32_t own_entry_rows[FLOW_ROWS];
    uint32_t entry_picks[FLOW_ROWS];    /* in `taken` */
    uint32_t entry_outcomes[FLOW_ROWS]; /* which are also the picks for --status */
    rows taken;
    recall recall;
} stage;

/* The reference that gave a row its outcome. */
static inline const bound_reference *stage_reference(const stage *self, size_t row)
{
    return self->searches[self->found_by[row]].of;
}

/* match.c */
larder_status stage_init(stage *self, const step *of, const uint32_t *counting, larder_error *error);
void stage_release(stage *self);

/* Finds each row's outcome, in each reference in turn, and inserts what is missing if the step says so. */
larder_status stage_match(stage *self, const flow *rows_in, larder_error *error);

/* The values that a row is searched by. Returns the part that is an error cell, or SIZE_MAX. */
size_t stage_row_parts(stage *self, const bound_reference *of, const flow *rows_in, size_t row, larder_text *parts);

/*
 * take.c: makes the next entries, from row `*next_row` on, and copies their values into `taken`. Advances
 * `*next_row` past the rows that have no more.
 */
larder_status stage_take(stage *self, const flow *rows_in, size_t *next_row, larder_error *error);

/* compare.c: turns matches that differ into OUTCOME_CHANGED. `*stop` is the entry that a failure is about. */
larder_status stage_compare(stage *self, const flow *rows_in, size_t *stop, larder_error *error);

/* The first compared column in which an entry differs, or SIZE_MAX. */
larder_status stage_find_change(stage *self, const flow *rows_in, size_t entry, size_t *column, larder_error *error);

/* distinct.c: turns each missing row whose key the run has seen before into OUTCOME_REPEATED. */
larder_status stage_drop_repeats(stage *self, const flow *rows_in, key_set *seen, larder_error *error);

/* verdict.c: the message for an entry whose action is `fail`. */
larder_status stage_refuse(stage *self, const flow *rows_in, size_t entry, const source *input, larder_error *error);

/* The row's column that is to blame for an entry's outcome; NULL where the whole key is. */
const row_column *stage_blame(stage *self, const flow *rows_in, size_t entry);

#endif
