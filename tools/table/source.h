/* A location as a stream of batches. `cut` runs on one thread at a time, in order; `parse` runs on many. */
#ifndef TABLE_SOURCE_H
#define TABLE_SOURCE_H

#include "table/base/cancel.h"
#include "table/location.h"
#include "table/rows.h"
#include "table/schema.h"

/* About what a batch should hold: its text and its output then stay in a core's own cache. */
enum { BATCH_BYTES = 128 << 10 };

/* The rows that are searched for a header. */
enum { HEADER_SEARCH_ROWS = 1000 };

/* Room for a copy of a source's remark. */
enum { REMARK_SIZE = 512 };

/* A malformed row. It stops the run, unless the run has somewhere to put rejects. */
typedef struct {
    size_t before_row; /* the number of good rows before it in its batch */
    uint64_t line;
    const char *cause; /* what was found and what to do, without the place */
    larder_text raw;
} bad_row;

/* One for each worker, used again and again. */
typedef struct {
    buffer raw;          /* for what cut took */
    uint64_t first_line; /* set by cut */
    bool paused;         /* set by cut: no more input is ready yet, so outputs should be flushed after this */
    rows rows;           /* parse fills it, starting with rows_reset; a source with little to parse may do so in cut */
    size_t empty_rows;   /* that parse left out: separators with no values, as a spreadsheet saves a blank row */
    buffer bad;          /* bad_row, in order; emptied before each cut */
    arena scratch;       /* emptied before each cut */
    void *state;         /* the source's own, for this worker */
} batch;

static inline const bad_row *batch_bad_rows(const batch *self)
{
    return (const bad_row *)(const void *)self->bad.data;
}

static inline size_t batch_bad_count(const batch *self)
{
    return self->bad.size / sizeof(bad_row);
}

/* Notes a malformed row after the good rows so far. Copies `raw`. */
void batch_add_bad(batch *self, uint64_t line, larder_text raw, const char *format, ...) PRINTF_LIKE(4);

typedef struct {
    char text[400];
} place;

typedef struct {
    /* Takes the next chunk, or sets `*done` and takes none. A chunk may turn out to hold no rows. */
    larder_status (*cut)(source *self, batch *into, bool *done, larder_error *error);
    larder_status (*parse)(source *self, batch *chunk, larder_error *error); /* may be NULL */
    void (*release_state)(void *state);                                      /* may be NULL */
    /* May be NULL, for "NAME, line 7". `column` is SIZE_MAX for the whole row. */
    place (*locate)(const source *self, uint64_t line, size_t column);
    /*
     * May be NULL. A source that has this fills only the fields of the columns that were named to it before `cut`.
     * Unless that is all of them, the `width` of its rows is merely the distance from one row's starts to the next's.
     */
    larder_status (*want)(const source *self, size_t column, larder_error *error);
    void (*close)(source *self); /* frees the source; source_close has released the schema */
} source_ops;

/* The first member of each format's own struct. */
struct source {
    const source_ops *ops;
    const char *name;      /* for messages; never holds a password */
    const char *line_name; /* "line", or "row" */
    schema schema;
    const larder_layout *layout; /* the keys that the table has of its own: a cache, a live table, a map; or NULL */
    uint64_t skipped_rows;       /* titles above the header, notes below the table, and each batch's empty rows */
    const char *remark;          /* NULL, or a sentence for the summary; read after the last batch */
    /*
     * Set by a format in which people space rows out with empty ones. Such a row is all NULLs, unless it pads the
     * table's end. To have them all skipped, the caller clears this before the first cut.
     */
    bool keeps_empty_rows;
    bool marks_values; /* a value with no mark is known to be text, whatever it spells */
    uint64_t total;    /* progress, in any unit; 0 if unknown */
    uint64_t position; /* kept up by cut */
};

struct source_request {
    const location *location; /* outlives the source */
    /*
     * Says whether a row would do as the header: LARDER_OK if it holds the columns that the command names, else
     * LARDER_BAD_CALL with a message about a column that it lacks. NULL if the command names none.
     */
    larder_status (*accepts)(void *context, const schema *candidate, larder_error *error);
    void *context;
    cancel_check cancel;
    size_t threads;     /* for a pass of the source's own; 0 for one on each processor */
    size_t added_bytes; /* about what the run adds to each row, for a source whose batches have many */
    bool waits_for_end; /* nothing comes of a row before the last is read, so a pipe's rows may be held back */
};

/* Checks the location's options against its format, and reads as far as the header. */
larder_status source_open(const source_request *request, source **opened, larder_error *error);
void source_close(source *self);

/* For a format: whether the request accepts these columns. If a name is missing from them, `lacking` holds it. */
larder_status source_offer(const source_request *request, const schema *candidate, buffer *lacking,
                           larder_error *error);
place source_locate(const source *self, uint64_t line, size_t column);

/* Says that the run will read a column's text. outputs_add does so for the columns of an output. */
larder_status source_want(const source *self, size_t column, larder_error *error);

/* The two ops, with the emptying before and the check for lack of memory after. */
larder_status source_cut(source *self, batch *into, bool *done, larder_error *error);
larder_status source_parse(source *self, batch *chunk, larder_error *error);

/* Fails with the batch's first malformed row, if it has one. */
larder_status batch_check(const batch *self, const source *from, larder_error *error);
void batch_release(batch *self, const source *from);

#endif
