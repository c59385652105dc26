/*
 * A location that takes rows. `encode` runs on many threads; the rest run on one at a time, in order. Nothing may
 * show at the location before `commit`, unless it is a pipe or a device.
 */
#ifndef TABLE_SINK_H
#define TABLE_SINK_H

#include "table/source.h"

/* Rows that were encoded and wait for their turn. Used again and again: `bytes` and `rows` are emptied after write. */
typedef struct {
    buffer bytes;
    size_t held;   /* bytes that the sink keeps in `state` instead */
    size_t rows;   /* counted by the caller of encode */
    size_t thread; /* that calls encode; below the request's `threads` */
    arena scratch; /* emptied before each encode */
    void *state;   /* the sink's own, for this part */
} sink_part;

typedef struct {
    /* Adds rows to a part. The caller checks `bytes` and `scratch` for lack of memory. */
    larder_status (*encode)(sink *self, const view *from, sink_part *part, larder_error *error);
    /* May be NULL. Called on many threads, after a part's last encode: the place to compress. */
    larder_status (*seal)(sink *self, sink_part *part, larder_error *error);
    larder_status (*write)(sink *self, sink_part *part, larder_error *error);
    larder_status (*flush)(sink *self, larder_error *error);   /* may be NULL; the input has paused */
    larder_status (*prepare)(sink *self, larder_error *error); /* all that can fail but the last step */
    larder_status (*commit)(sink *self, larder_error *error);
    void (*release_state)(void *state); /* may be NULL */
    void (*close)(sink *self);          /* frees the sink, and undoes whatever was not committed */
} sink_ops;

/* The first member of each format's own struct. */
struct sink {
    const sink_ops *ops;
    const char *name;   /* for messages; never holds a password */
    bool commits_first; /* a server, whose commit is likelier to fail than a rename */
    bool passes_input;  /* it gets the input's columns from the source itself, and needs none of their text */
    size_t part_bytes;  /* past which a part is written before its batch ends; 0 for the usual */
    uint64_t rows;      /* written so far; counted by the caller of write */
};

/* What `build` asks of an indexed table. */
typedef struct {
    int compression;
    size_t memory;
    int64_t built;
    bool has_built;
    double max_shrink; /* the share of the old table's rows, from 0 to 1, that may go */
    uint64_t min_rows;
} store_options;

/* Whatever this points to outlives the sink, apart from `earlier`. */
struct sink_request {
    const location *location;
    const schema *schema;
    const view_column *places; /* where each of its columns comes from; set by outputs_add */
    /* From `build` alone, else NULL: the same columns with their indexes, and how to store them. */
    const larder_layout *layout;
    const store_options *store;
    const source *input;  /* for messages about a row, and as the recorded source; may be NULL */
    sink *const *earlier; /* the run's other outputs, among which one database shares a transaction */
    size_t earlier_count;
    size_t threads;
    cancel_check cancel;
};

/* Checks the location's options against its format. --select is the caller's business: see outputs.h. */
larder_status sink_open(const sink_request *request, sink **opened, larder_error *error);
void sink_close(sink *self);

/* The gates --min-rows and --max-shrink, for a table of `old_rows` that is about to have `new_rows`. */
larder_status store_check_gates(const store_options *store, const char *name, uint64_t old_rows, uint64_t new_rows,
                                larder_error *error);

/* LARDER_INVALID_KEY. The caller puts the cell's place before the message. */
larder_status refuse_error_cell(const char *column, larder_text value, larder_error *error);

/* For an indexed table: an error cell in a key is a failure that names the cell. */
larder_status sink_check_key_cells(const sink_request *request, const view *from, larder_error *error);

#endif
