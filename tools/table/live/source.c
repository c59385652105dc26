/* A live table's rows in source order. They are copied from one state first, so a slow reader holds up no writer. */
#include <stdlib.h>

#include "table/live/sink.h"
#include "table/live/sorter.h"
#include "table/live/table.h"

typedef struct {
    source base;
    live_table table;
    sorter by_number;
    uint64_t copied;
    uint64_t last_number;
    bool is_read;
} live_source;

static larder_status copy_row(void *context, live_row row, larder_error *error)
{
    live_source *self = context;
    char number[NUMBER_SIZE];
    self->copied++;
    return sorter_add(&self->by_number, number_put(number, row.number), (larder_text){0}, row.record, error);
}

static larder_status copy_rows(void *context, larder_error *error)
{
    live_source *self = context;
    sorter_release(&self->by_number);
    self->copied = 0;
    return live_visit_rows(&self->table, copy_row, self, error);
}

static larder_status read_table(live_source *self, larder_error *error)
{
    live_table *table = &self->table;
    larder_status status = table->kv->ops->view(table->kv, copy_rows, self, error);
    /* A loss should show before any row is written. Too many may be only repeats, which `cut` leaves out. */
    if (!status && self->copied < table->state.rows)
        status = live_check_count(table, self->copied, error);
    self->is_read = true;
    self->base.total = table->state.rows;
    return status ? status : sorter_rewind(&self->by_number, error);
}

static larder_status cut(source *base, batch *into, bool *done, larder_error *error)
{
    live_source *self = (live_source *)base;
    larder_status status = self->is_read ? LARDER_OK : read_table(self, error);
    into->first_line = base->position + 1;
    into->raw.size = 0;
    for (kv_entry row; !status && into->raw.size < BATCH_BYTES;) {
        if ((status = sorter_next(&self->by_number, &row, error)) || !row.name.data)
            break;
        if (number_get(row.name) == self->last_number)
            continue;
        self->last_number = number_get(row.name);
        buffer_append(&into->raw, row.value.data, row.value.size);
        base->position++;
    }
    *done = base->position < into->first_line;
    return !status && *done ? live_check_count(&self->table, base->position, error) : status;
}

static larder_status parse(source *base, batch *chunk, larder_error *error)
{
    larder_text *values = arena_alloc(&chunk->scratch, base->schema.count * sizeof *values);
    if (!values)
        return fail_memory(error);
    rows_reset(&chunk->rows, base->schema.count, chunk->first_line);
    return live_add_rows(&((const live_source *)base)->table, buffer_text(&chunk->raw), &chunk->rows, values, error);
}

static void close_source(source *base)
{
    live_source *self = (live_source *)base;
    live_close(&self->table);
    sorter_release(&self->by_number);
    free(self);
}

static larder_status open_source(const source_request *request, source **opened, larder_error *error)
{
    static const source_ops ops = {.cut = cut, .parse = parse, .close = close_source};
    live_source *self = calloc(1, sizeof *self);
    if (!self)
        return fail_memory(error);
    const char *name = request->location->text;
    self->base = (source){.ops = &ops, .name = name, .line_name = "row", .layout = &self->table.layout};
    self->by_number.memory = SORTER_MEMORY;
    *opened = &self->base;
    larder_status status = live_open(&self->table, name, request->cancel, error);
    return status ? status : schema_from_layout(&self->base.schema, &self->table.layout, error);
}

#define LIVE_FORMAT(format_name, start)                                                                                \
    {                                                                                                                  \
        .name = (format_name), .prefix = (start), .is_indexed = true, .open_source = open_source,                      \
        .open_sink = live_open_sink                                                                                    \
    }

const table_format live_format = LIVE_FORMAT("a live table", "live:");
const table_format redis_format = LIVE_FORMAT("a Redis table", "redis://");
const table_format rediss_format = LIVE_FORMAT("a Redis table", "rediss://"); /* only to be refused */
