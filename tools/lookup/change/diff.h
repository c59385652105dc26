/* The rows that were added, removed and changed between two tables. */
#ifndef LOOKUP_DIFF_H
#define LOOKUP_DIFF_H

#include "lookup/build.h"

typedef struct {
    location old;
    location new;
    layout_plan keys;  /* for both; if there are none, a table that is not a cache takes the other's */
    const char *index; /* of the new cache, which gives a row's identity; NULL for the first */
    const location *outputs;
    size_t output_count;
    size_t memory; /* for digests: past it, the caches are read several times. 0 for the default */
    run_control control;
} diff_plan;

typedef struct {
    uint64_t added;
    uint64_t removed;
    uint64_t changed;
    uint64_t same;
    schema added_columns;
    schema removed_columns;
    copy_result compiled[2]; /* of the old table and the new, where they were not cache files */
    bool ids_differ;         /* which they also do for another order of rows or columns, or other keys */
} diff_result;

/* A difference is no failure. The caller releases `result`, whatever the status. */
larder_status diff_run(const diff_plan *plan, diff_result *result, larder_error *error);
void diff_result_release(diff_result *result);

#endif
