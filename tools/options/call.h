/* A command with its operands and options read. Its strings are those that the front end gave. */
#ifndef OPTIONS_CALL_H
#define OPTIONS_CALL_H

#include "lookup/change/update.h"
#include "lookup/plan.h"

typedef struct call call;

/* One bit for each command, so that an option can name those that take it. */
enum {
    FOR_BUILD = 1 << 0,
    FOR_LOOKUP = 1 << 1,
    FOR_GET = 1 << 2,
    FOR_DUMP = 1 << 3,
    FOR_INFO = 1 << 4,
    FOR_VERIFY = 1 << 5,
    FOR_DIFF = 1 << 6,
    FOR_UPDATE = 1 << 7,
    FOR_FROM_DTSX = 1 << 8
};

typedef struct {
    const char *name;
    unsigned bit;
    const char *operands[2]; /* the names of those that it needs, which are locations */
    const char *usage;       /* what follows them */
    const char *summary;     /* one line */
    const char *about;       /* paragraphs, each on one line */
    const char *examples;    /* a comment line and then its commands, with an empty line between examples */
    /* The status decides the exit code. A failure with an empty message prints nothing. */
    larder_status (*run)(call *self, larder_error *error);
} command;

typedef struct {
    double amount; /* rows, or a share from 0 to 1 */
    bool is_share;
} rows_or_share;

struct call {
    const command *command;
    reference_plan table; /* the first operand, with the options that describe it */
    location second;      /* the second operand */
    string_list parts;    /* the further operands of `get` */
    location *outputs;    /* each -o, or else standard output */
    size_t output_count;
    bool has_output; /* -o was given */
    step_plan *steps;
    size_t step_count;
    location rejects;
    rows_or_share max_rejects;
    bool has_max_rejects;
    uint64_t preview;
    const char *stats;
    const char *report;
    store_options store;
    bool deletes;
    bool json;
    bool quiet;
    bool help;
    run_control control;
    arena memory;
};

/* The plans point into the call. */
larder_status call_plan_build(const call *self, build_plan *plan, larder_error *error);
larder_status call_plan_lookup(const call *self, lookup_plan *plan, larder_error *error);
larder_status call_plan_update(const call *self, update_plan *plan, larder_error *error);

/* The format of a cache file, a live table or a Redis table; NULL for any other location. */
const table_format *stored_table_format(const location *where);

/* Takes the time to record from SOURCE_DATE_EPOCH, if that is set. */
larder_status read_build_time(store_options *store, larder_error *error);

#endif
