#include <stdlib.h>

#include "table/base/os.h"
#include "table/cache/cache.h"
#include "table/cache/kinds.h"
#include "table/layout.h"

typedef struct {
    sink base;
    sink_request request;
    larder_writer *writer;
    larder_cache **compiled; /* NULL for a file */
    value_kinds saw[];
} cache_sink;

typedef struct {
    larder_pack *pack;
    value_kinds saw[];
} part_state;

static larder_status pack_values(const view *from, larder_pack *pack, arena *scratch, larder_error *error)
{
    enum { VALUES_AT_ONCE = 1024 };
    size_t width = from->width;
    size_t most = VALUES_AT_ONCE / width + 1;
    larder_text *values = arena_alloc(scratch, most * width * sizeof *values);
    uint64_t *lines = arena_alloc(scratch, most * sizeof *lines);
    if (!values || !lines)
        return fail_memory(error);
    larder_status status = LARDER_OK;
    for (size_t first = 0; !status && first < from->count; first += most) {
        size_t count = from->count - first < most ? from->count - first : most;
        for (size_t column = 0; column < width; column++)
            view_column_values(from, column, first, count, values + column, width, scratch);
        for (size_t row = 0; row < count; row++)
            lines[row] = view_line(from, first + row);
        status = larder_pack_add(pack, values, lines, count, error);
    }
    return status;
}

/* Whether the view's rows are those of its input, whole, and side by side. */
static bool is_plain_run(const view *from)
{
    bool is_run = from->width == from->origins[0].table->width;
    for (size_t column = 0; is_run && column < from->width; column++)
        is_run = from->columns[column].origin == 0 && from->columns[column].column == column;
    for (size_t row = 1; is_run && from->origins[0].picks && row < from->count; row++)
        is_run = from->origins[0].picks[row] == from->origins[0].picks[0] + row;
    return is_run;
}

static larder_status pack_run(const view *from, larder_pack *pack, arena *scratch, larder_error *error)
{
    const rows *table = from->origins[0].table;
    size_t first = origin_row(from->origins, 0);
    uint64_t *lines = arena_alloc(scratch, from->count * sizeof *lines);
    if (!lines)
        return fail_memory(error);
    for (size_t row = 0; row < from->count; row++)
        lines[row] = rows_line(table, first + row);
    return larder_pack_add_csv(pack, table->text.data, rows_starts(table, first), lines, from->count, error);
}

static larder_status encode(sink *base, const view *from, sink_part *part, larder_error *error)
{
    const cache_sink *self = (const cache_sink *)base;
    if (!part->state)
        part->state = calloc(1, sizeof(part_state) + from->width);
    part_state *state = part->state;
    if (!state)
        return fail_memory(error);
    larder_status status = state->pack ? LARDER_OK : larder_pack_open(self->writer, &state->pack, error);
    if (!status)
        status = sink_check_key_cells(&self->request, from, error);
    if (status)
        return status;
    kinds_note(from, self->request.input, state->saw, &part->scratch);
    return (is_plain_run(from) ? pack_run : pack_values)(from, state->pack, &part->scratch, error);
}

static larder_status write_part(sink *base, sink_part *part, larder_error *error)
{
    cache_sink *self = (cache_sink *)base;
    part_state *state = part->state;
    for (size_t column = 0; column < self->request.layout->column_count; column++)
        self->saw[column] |= state->saw[column];
    return larder_writer_append(self->writer, state->pack, error);
}

/* A target that is missing or damaged has no rows to protect. One that we only failed to open may have many. */
static larder_status check_gates(const cache_sink *self, larder_error *error)
{
    larder_cache *old = NULL;
    uint64_t old_rows = 0;
    larder_status status = larder_open(self->base.name, NULL, &old, error);
    if (status == LARDER_NO_MEMORY || (status == LARDER_SYSTEM && os_is_regular_file(self->base.name)))
        return status;
    if (!status) {
        old_rows = larder_cache_info(old)->rows;
        larder_close(old);
    }
    return store_check_gates(self->request.store, self->base.name, old_rows, self->base.rows, error);
}

static larder_status prepare(sink *base, larder_error *error)
{
    cache_sink *self = (cache_sink *)base;
    const larder_layout *layout = self->request.layout;
    for (size_t column = 0; column < layout->column_count; column++)
        if (layout->columns[column].type == LARDER_TYPE_TEXT)
            larder_writer_set_type(self->writer, column, kinds_type(self->saw[column]));
    larder_status status = self->compiled ? LARDER_OK : check_gates(self, error);
    return status ? status : larder_writer_finish(self->writer, error);
}

static larder_status commit(sink *base, larder_error *error)
{
    cache_sink *self = (cache_sink *)base;
    return self->compiled ? larder_writer_cache(self->writer, self->compiled, error)
                          : larder_writer_publish(self->writer, error);
}

static void release_state(void *state)
{
    larder_pack_close(((part_state *)state)->pack);
    free(state);
}

static void close_sink(sink *base)
{
    larder_writer_close(((cache_sink *)base)->writer);
    free(base);
}

/* A build with a given time is meant to give the same bytes anywhere, so it leaves out a file's folder. */
static const char *recorded_source(const sink_request *request)
{
    if (!request->input)
        return NULL;
    const char *name = request->input->name;
    const char *slash = strrchr(name, '/');
    bool is_file = slash && !memchr(name, ':', strcspn(name, "/"));
    return request->store->has_built && is_file ? slash + 1 : name;
}

larder_status cache_open_sink(const sink_request *request, sink **opened, larder_error *error)
{
    static const sink_ops ops = {.encode = encode,
                                 .write = write_part,
                                 .prepare = prepare,
                                 .commit = commit,
                                 .release_state = release_state,
                                 .close = close_sink};
    cache_sink *self = calloc(1, sizeof *self + request->layout->column_count);
    if (!self)
        return fail_memory(error);
    self->base = (sink){.ops = &ops, .name = request->location->text};
    *opened = &self->base;
    self->request = *request;
    self->compiled = (larder_cache **)request->location->custom_context;
    larder_writer_options options = {
        .size = sizeof options,
        .source = recorded_source(request),
        .line_name = request->input ? request->input->line_name : NULL,
        .built = request->store->built,
        .has_built = request->store->has_built,
        .compression = request->store->compression,
        .memory = request->store->memory,
        .threads = request->threads,
        .cancelled = request->cancel.cancelled,
        .context = request->cancel.context,
        .temporary_folder = request->store->memory ? os_temporary_parent() : NULL,
    };
    return larder_writer_open(self->compiled ? NULL : self->base.name, request->layout, &options, &self->writer, error);
}

const table_format memory_cache_format = {.name = "larder", .is_indexed = true, .open_sink = cache_open_sink};
