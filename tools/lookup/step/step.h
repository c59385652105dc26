/*
 * One lookup with its names resolved. It does not change while rows flow.
 *
 * A step copies what it wants of each match into a table of its own: the taken columns, then those for --replace,
 * then those for --compare. So every column of a row in flight is (origin, column), where origin 0 is the input,
 * and each step adds two: that table, and a table of the outcomes' names for --status.
 */
#ifndef LOOKUP_STEP_H
#define LOOKUP_STEP_H

#include "lookup/reference.h"

/* The most rows that go through a step at once: enough to hide memory's delay, few enough to stay in cache. */
enum { FLOW_ROWS = 1024 };

static inline uint32_t taken_origin(size_t step)
{
    return (uint32_t)(2 * step + 1);
}

static inline uint32_t status_origin(size_t step)
{
    return (uint32_t)(2 * step + 2);
}

/* The columns of a row at some point of the run. All zeros is empty. */
typedef struct {
    schema schema;
    buffer places; /* view_column */
} row_shape;

static inline view_column *shape_places(const row_shape *self)
{
    return (view_column *)(void *)self->places.data;
}

/* `places` may be NULL, for origin 0 in order. */
larder_status shape_copy(row_shape *self, const schema *columns, const view_column *places, larder_error *error);
void shape_release(row_shape *self);

/* A column of the row that a step reads. */
typedef struct {
    view_column place;
    const char *name;
    larder_notation notation;
} row_column;

typedef struct {
    const reference_plan *plan;
    reference *table;
    const larder_index *index;
    size_t arity;
    row_column parts[LARDER_MAX_KEY_PARTS + 1];
    size_t *columns; /* the reference's column for each of the step's table */
    larder_span *spans;
    size_t span_count;
} bound_reference;

typedef struct {
    const char *name; /* in the output, if taken; else the row's column that it replaces or is compared with */
    bool is_renamed;
    larder_rule rule;
    row_column in_row;
    larder_text defaults[2]; /* for no match, and for an empty key */
    bool has_default[2];
    bool is_default_written[2]; /* the second is otherwise a copy of the first */
} step_column;

/* Special cases of an outcome, with routes of their own. */
enum {
    OUTCOME_REPEATED = OUTCOME_COUNT, /* missing, and dropped by --distinct */
    OUTCOME_EMPTY_ROW,                /* null, but kept where that would fail or be rejected, and left out of gates */
    ROUTE_COUNT
};

static inline outcome outcome_of_route(unsigned found)
{
    return found == OUTCOME_REPEATED ? OUTCOME_MISSING : found == OUTCOME_EMPTY_ROW ? OUTCOME_NULL : (outcome)found;
}

#define NO_OUTPUT SIZE_MAX

typedef struct {
    action_kind kind;
    const location *to;
    size_t output;
} route;

typedef struct {
    const step_plan *plan;
    size_t number;
    bool is_alone; /* the run has no other step */
    bound_reference *references;
    size_t reference_count;
    size_t inserts_into; /* a reference, or SIZE_MAX */
    bool has_many_matches;
    bool has_lasting_answers; /* a key's match in the first reference is one row, and the same all through the run */
    size_t row_bytes;         /* the mean, in the reference where it is greatest */
    size_t flow_rows;         /* fewer than FLOW_ROWS where the references' rows are long */
    step_column *columns;
    size_t take_count;
    size_t replace_count;
    size_t width;
    route routes[ROUTE_COUNT];
    row_shape before;
    row_shape after;
    arena memory;
} step;

/* Settles the actions, opens the references and finds the columns that are wanted of them. `self` is all zeros. */
larder_status step_open(step *self, const lookup_plan *run, size_t number, larder_error *error);
void step_release(step *self);

/* Marks the columns that the step wants of reference number `which`, before that is opened. */
larder_status step_choose_columns(const step *self, size_t which, const schema *columns, const larder_index *index,
                                  bool *keep, larder_error *error);
larder_status step_bind_columns(step *self, size_t which, larder_error *error);

/*
 * Finds the columns that the step reads in rows of `shape`, and adds its own. A trial only asks whether the columns
 * are there: it lets a name be used twice, and keeps nothing.
 */
larder_status step_bind_row(step *self, row_shape *shape, const char *input, bool trial, larder_error *error);

static inline bool is_match(unsigned found)
{
    return found == OUTCOME_MATCH || found == OUTCOME_CHANGED || found == OUTCOME_INSERTED;
}

/* What the search gave, for an outcome that is no match. */
static inline larder_status outcome_status(unsigned found)
{
    static const larder_status statuses[OUTCOME_COUNT] = {[OUTCOME_MISSING] = LARDER_MISS,
                                                          [OUTCOME_GAP] = LARDER_GAP,
                                                          [OUTCOME_NULL] = LARDER_NULL_KEY,
                                                          [OUTCOME_INVALID] = LARDER_INVALID_KEY};
    return statuses[found];
}

#endif
