/* What became of a run's rows. The steps count into it, and reports read it. */
#ifndef LOOKUP_RESULT_H
#define LOOKUP_RESULT_H

#include "lookup/reference.h"

/* Rows that reached one lookup, by outcome and by where they went. Each list adds up to `rows_in`. */
typedef struct {
    uint64_t rows_in;
    uint64_t outcomes[OUTCOME_COUNT];
    uint64_t kept;
    uint64_t dropped;
    uint64_t repeated; /* dropped by --distinct */
    uint64_t routed;   /* sent to: a location */
    uint64_t rejected;
    uint64_t failed;   /* the row that stopped the run */
    uint64_t empty;    /* rows that have no values at all; their outcome is null */
    uint64_t rows_out; /* kept rows, with one for each match */
} step_counts;

/* An empty row is no fault in the data, so it is kept where a null key would count as one. */
static inline bool spares_empty_rows(action_kind if_null)
{
    return if_null == ACTION_FAIL || if_null == ACTION_REJECT;
}

/* The rows that found a match, changed and inserted ones included. */
static inline uint64_t step_matches(const step_counts *counts)
{
    return counts->outcomes[OUTCOME_MATCH] + counts->outcomes[OUTCOME_CHANGED] + counts->outcomes[OUTCOME_INSERTED];
}

typedef struct {
    const char *name;
    bool has_info; /* it is a cache file */
    char id[LARDER_ID_SIZE];
    int64_t built;
    uint64_t rows;
    uint64_t skipped_rows;
    const char *remark; /* the source's, or NULL */
    uint64_t matches;   /* input rows that this reference answered */
    bool is_fetched;
    fetch_counts fetched;
} reference_result;

typedef struct {
    step_counts counts;
    action_kind actions[OUTCOME_COUNT]; /* with the defaults filled in */
    reference_result *references;
    size_t reference_count;
} step_result;

typedef struct {
    const char *name;
    uint64_t rows;
    bool published;
} output_result;

typedef struct {
    uint64_t rows_in;             /* malformed ones included */
    uint64_t rows_out;            /* that passed every lookup */
    uint64_t malformed;           /* rejected before the first lookup */
    uint64_t rejected;            /* in all */
    uint64_t rejected_input_rows; /* fewer, where a row with several matches was rejected for each */
    uint64_t skipped_rows;        /* titles and notes, which are not among rows_in */
    const char *remark;           /* the input's, or NULL */
    step_result *steps;
    size_t step_count;
    output_result *outputs; /* every -o, to: and --rejects */
    size_t output_count;
    struct run_samples *samples; /* with plan->keep_samples, once rows are read */
    arena memory;
} lookup_result;

#endif
