/* What became of the rows that reached a lookup, in words, for the summary and the report. */
#ifndef LOOKUP_FATES_H
#define LOOKUP_FATES_H

#include "lookup/result.h"

/* Some rows with one outcome that went one way. A lookup's fates add up to its rows_in. */
typedef struct {
    outcome outcome;
    uint64_t rows;
    action_kind action;
    const char *what;  /* "matched", "in a gap" */
    const char *went;  /* "kept", "sent to " */
    const char *where; /* the location that ends `went`, or "" */
} fate;

enum { MAX_FATES = OUTCOME_COUNT + 2 };

/* Leaves out those with no rows, and returns the number of the others. */
size_t step_fates(const step_plan *plan, const step_result *step, fate fates[MAX_FATES]);

#endif
