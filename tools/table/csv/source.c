#include "table/csv/csv.h"

#include <stdlib.h>

#include "table/csv/dialect.h"

typedef struct {
    source base;
    chunker text;
    csv_dialect dialect;
} csv_source;

/* Empty rows wait for the next chunk: only a row after them shows that they lie between rows. */
static size_t whole_rows(void *context, const char *text, size_t size)
{
    const csv_dialect *dialect = context;
    size_t whole = csv_whole_rows(text, size, dialect->separator);
    size_t end = csv_without_empty_end(dialect, text, whole);
    if (end == 0)
        return 0;
    return end + (end + 1 < whole && text[end] == '\r' && text[end + 1] == '\n' ? 2 : 1);
}

static larder_status cut(source *base, batch *into, bool *done, larder_error *error)
{
    return chunker_cut(&((csv_source *)base)->text, base, into, done, error);
}

static larder_status parse(source *base, batch *chunk, larder_error *error)
{
    if (!chunk->state)
        chunk->state = calloc(1, sizeof(csv_scan));
    return chunk->state ? csv_parse(&((csv_source *)base)->dialect, chunk->state, chunk, error) : fail_memory(error);
}

static void release_state(void *state)
{
    csv_scan_release(state);
    free(state);
}

static void close_source(source *base)
{
    chunker_release(&((csv_source *)base)->text);
    free(base);
}

larder_status csv_open_source(const source_request *request, char usual, source **opened, larder_error *error)
{
    static const source_ops ops = {.cut = cut, .parse = parse, .release_state = release_state, .close = close_source};
    csv_source *self = calloc(1, sizeof *self);
    if (!self)
        return fail_memory(error);
    self->base = (source){.ops = &ops, .name = location_name(request->location, false), .line_name = "line"};
    *opened = &self->base;
    self->text =
        (chunker){.whole_rows = whole_rows, .context = &self->dialect, .overlong_hint = "is a quote unclosed?"};
    larder_status status = chunker_open(&self->text, request, false, error);
    return status ? status : csv_find_dialect(request, usual, &self->text, &self->base, &self->dialect, error);
}
