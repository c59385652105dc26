/* Cuts text into chunks of whole rows, and counts their lines. */
#ifndef TABLE_FILE_CHUNKER_H
#define TABLE_FILE_CHUNKER_H

#include "table/file/input.h"
#include "table/source.h"

typedef struct {
    input *input;
    const char *name;
    /* The size of the whole rows at the start of `text`, or 0 if the first is unfinished. */
    size_t (*whole_rows)(void *context, const char *text, size_t size);
    void *context;
    const char *overlong_hint; /* the likely cause of a row past the limit, such as an unclosed quote */
    buffer pending;            /* read and not yet cut; it begins with a row */
    uint64_t line;             /* of the first pending byte */
    bool has_cut;
    bool pause_told; /* the last chunk said that the input had paused */
    bool at_end;     /* `pending` is all that is left */
} chunker;

/* The caller sets whole_rows, and what goes with it, before the first cut. `keeps_pipe` is input_open's. */
larder_status chunker_open(chunker *self, const source_request *request, bool keeps_pipe, larder_error *error);
larder_status chunker_rewind(chunker *self, larder_error *error);
void chunker_release(chunker *self);

/* For finding a header: reads more into `pending`, and drops bytes from its start. */
larder_status chunker_read_more(chunker *self, larder_error *error);
void chunker_skip(chunker *self, size_t size);

/* A source's cut: fills raw, first_line and paused, and the owner's progress. The last chunk may lack a line end. */
larder_status chunker_cut(chunker *self, source *owner, batch *into, bool *done, larder_error *error);

#endif
