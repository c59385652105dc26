/* An Arrow stream as a source. Only the columns that the run wants become text. */
#include <stdlib.h>

#include "table/arrow/exchange.h"
#include "table/arrow/to_text.h"
#include "table/base/simd.h"

enum {
    /* Each chunk becomes one batch of an Arrow output, and consumers are slow on small ones. */
    CHUNK_ROWS = 1 << 16,
    /* Chunks grow from these sizes, so that a small frame too is shared among the threads. */
    FIRST_CHUNK_ROWS = 256,
    EARLY_CHUNK_ROWS = 2560,
    CHUNK_BYTES = 1 << 20,
    CHUNK_ADDED_BYTES = 6 << 20,
    USUAL_FIELD_BYTES = 12
};

typedef struct {
    source base;
    arrow_exchange *exchange;
    text_column *wanted; /* in the order of the columns */
    size_t wanted_count;
    size_t added_bytes;
} arrow_source;

/* The columns from the first wanted one to the last; at least one. */
static size_t wanted_span(const arrow_source *self)
{
    return self->wanted_count ? self->wanted[self->wanted_count - 1].number - self->wanted[0].number + 1 : 1;
}

/* How many of the rows fit a chunk; at least one. */
static size_t rows_that_fit(const arrow_source *self, stretch offered)
{
    size_t most = CHUNK_BYTES / (wanted_span(self) + self->wanted_count * USUAL_FIELD_BYTES) + 1;
    size_t most_with_added = CHUNK_ADDED_BYTES / (self->added_bytes + 1) + 1;
    most = most < most_with_added ? most : most_with_added;
    offered.count = offered.count < most ? offered.count : most;
    for (size_t i = 0; i < self->wanted_count; i++)
        offered.count =
            column_rows_within(&self->wanted[i], offered, 8 * (size_t)CHUNK_BYTES / (self->wanted_count + 1));
    return offered.count;
}

static larder_status check_batch(const arrow_source *self, const arrow_array *table, larder_error *error)
{
    bool fits = (size_t)table->n_children == self->base.schema.count;
    for (int64_t i = 0; fits && i < table->n_children; i++)
        fits = table->children[i]->length >= table->offset + table->length;
    if (!fits)
        return fail(error, LARDER_MALFORMED, "%s has a batch that does not fit its schema", self->base.name);
    for (int64_t row = 0; table->null_count != 0 && row < table->length; row++)
        if (!arrow_is_valid(table, table->offset + row))
            return fail(error, LARDER_MALFORMED, "%s is a column of structs, of which some are null: give a table",
                        self->base.name);
    return LARDER_OK;
}

/* Leaves a stretch in the chunk's `raw`, which parse is then free to use for itself. */
static larder_status cut(source *base, batch *into, bool *done, larder_error *error)
{
    arrow_source *self = (arrow_source *)base;
    arrow_batch *from;
    larder_status status = exchange_batch_with(self->exchange, base->position, &from, error);
    if (!status && from && from->first_row == base->position)
        status = check_batch(self, &from->array, error);
    *done = !status && !from;
    if (status || !from)
        return status;
    stretch taken = {&from->array, (int64_t)(base->position - from->first_row), 0};
    size_t left = (size_t)(from->array.length - taken.first);
    uint64_t half = base->position / 2;
    size_t most = half < EARLY_CHUNK_ROWS ? EARLY_CHUNK_ROWS : half < CHUNK_ROWS ? (size_t)half : CHUNK_ROWS;
    taken.count = left <= most ? left : base->position ? most : FIRST_CHUNK_ROWS;
    taken.count = rows_that_fit(self, taken);
    into->raw.size = 0;
    buffer_append(&into->raw, &taken, sizeof taken);
    into->first_line = base->position + 1;
    base->position += taken.count;
    return into->raw.failed ? fail_memory(error) : LARDER_OK;
}

static larder_status bad_value(const arrow_source *self, uint64_t line, const text_column *column, larder_status status,
                               const char *what, larder_error *error)
{
    return fail(error, status, "%s: the value of %s %s", source_locate(&self->base, line, SIZE_MAX).text,
                show_string(self->base.schema.columns[column->number].name).text, what);
}

/* Arrow's strings should be UTF-8, but nothing has checked. */
static larder_status check_text(const arrow_source *self, const rows *table, larder_error *error)
{
    size_t valid = valid_utf8_size(table->text.data, table->text.size);
    for (size_t row = 0; valid < table->text.size && row < table->count; row++)
        for (const text_column *column = self->wanted; column < self->wanted + self->wanted_count; column++)
            if (rows_starts(table, row)[column->number + 1] > valid)
                return bad_value(self, rows_line(table, row), column, LARDER_MALFORMED,
                                 "is not valid UTF-8: cast the column to binary", error);
    return LARDER_OK;
}

static larder_status add_fields(const arrow_source *self, const text_column *column, stretch tile, uint64_t line,
                                size_t earlier_bytes, buffer *text, uint32_t *ends, larder_error *error)
{
    size_t added = column_to_text(column, tile, text, ends);
    if (text->failed)
        return fail_memory(error);
    if (added == tile.count && earlier_bytes + text->size <= LARDER_MAX_ROW_SIZE + 64 * (size_t)CHUNK_BYTES)
        return LARDER_OK;
    return bad_value(self, line + added - (added == tile.count), column, LARDER_LIMIT,
                     "passes the limit of 256 MiB for a field's text, or 1 GiB for a row's", error);
}

/* Where the fields of one column of a tile start, and the last one ends. */
typedef uint32_t tile_starts[TILE_ROWS + 1];

/* From column after column in `fields` to row after row. */
static bool interleave(const arrow_source *self, const buffer *fields, tile_starts *from, size_t count, rows *table)
{
    if (!buffer_reserve(&table->text, fields->size))
        return false;
    char *text = table->text.data;
    uint32_t size = (uint32_t)table->text.size;
    uint32_t *starts = (uint32_t *)(void *)table->starts.data + table->count * table->width;
    for (size_t row = 0; row < count; row++, starts += table->width) {
        for (size_t i = 0; i < self->wanted_count; i++) {
            uint32_t field_size = from[i][row + 1] - from[i][row];
            size_t column = self->wanted[i].number;
            copy_in_steps(text + size, fields->data + from[i][row], field_size, 32);
            starts[column] = size;
            starts[column + 1] = size += field_size;
        }
    }
    table->text.size = size;
    return true;
}

static larder_status add_tile(const arrow_source *self, stretch tile, buffer *fields, tile_starts *starts, rows *table,
                              larder_error *error)
{
    uint64_t line = table->first_line + table->count;
    if (self->wanted_count == 1) {
        uint32_t *own = (uint32_t *)(void *)table->starts.data + table->count + self->wanted->number;
        *own = (uint32_t)table->text.size;
        return add_fields(self, self->wanted, tile, line, 0, &table->text, own + 1, error);
    }
    larder_status status = LARDER_OK;
    fields->size = 0;
    for (size_t i = 0; !status && i < self->wanted_count; i++) {
        starts[i][0] = (uint32_t)fields->size;
        status = add_fields(self, &self->wanted[i], tile, line, table->text.size, fields, starts[i] + 1, error);
    }
    return status || interleave(self, fields, starts, tile.count, table) ? status : fail_memory(error);
}

/* The rows are only as wide as wanted_span. Columns keep their numbers, so `starts` begins with some unused ones. */
static larder_status parse(source *base, batch *chunk, larder_error *error)
{
    const arrow_source *self = (arrow_source *)base;
    stretch taken = ARROW_LOAD(stretch, chunk->raw.data, 0);
    rows *table = &chunk->rows;
    rows_reset(table, wanted_span(self), chunk->first_line);
    size_t start_count = self->wanted->number + taken.count * table->width + 1;
    tile_starts *starts = arena_alloc(&chunk->scratch, self->wanted_count * sizeof *starts);
    if (!starts || !buffer_array(&table->starts, start_count, sizeof(uint32_t)) || rows_failed(table))
        return fail_memory(error);
    table->starts.size = start_count * sizeof(uint32_t);
    larder_status status = LARDER_OK;
    while (!status && table->count < taken.count) {
        stretch tile = {taken.table, taken.first + (int64_t)table->count, tile_size(table->count, taken.count)};
        status = add_tile(self, tile, &chunk->raw, starts, table, error);
        table->count += tile.count;
    }
    return status ? status : check_text(self, table, error);
}

static larder_status want(const source *base, size_t number, larder_error *error)
{
    arrow_source *self = (arrow_source *)base;
    const arrow_schema *field = exchange_input_schema(self->exchange)->children[number];
    text_column column = {number, arrow_type_of_field(field), arrow_type_of_format(field->format)};
    if (!column.type.has_text)
        return fail(error, LARDER_BAD_CALL,
                    "the column %s of %s has the Arrow type %s (%s), which cannot be stored, written as text or "
                    "searched by\nCast it to a plain type, or leave it out.",
                    show_string(base->schema.columns[number].name).text, base->name, column.type.word,
                    show_string(column.type.format).text);
    exchange_note_read(self->exchange, number);
    size_t at = self->wanted_count;
    while (at > 0 && self->wanted[at - 1].number > number)
        at--;
    if (at > 0 && self->wanted[at - 1].number == number)
        return LARDER_OK;
    memmove(self->wanted + at + 1, self->wanted + at, (self->wanted_count++ - at) * sizeof column);
    self->wanted[at] = column;
    return LARDER_OK;
}

static void close_source(source *base)
{
    free(((arrow_source *)base)->wanted);
    free(base);
}

static larder_status describe_columns(arrow_source *self, larder_error *error)
{
    const arrow_schema *table = exchange_input_schema(self->exchange);
    if (strcmp(table->format, "+s") != 0 || table->n_children == 0)
        return fail(error, LARDER_BAD_CALL, "%s %s: give a table or a frame, with named columns", self->base.name,
                    strcmp(table->format, "+s") == 0 ? "has no columns" : "is a single column");
    self->wanted = calloc((size_t)table->n_children, sizeof *self->wanted);
    larder_status status = self->wanted ? LARDER_OK : fail_memory(error);
    arena memory = {0};
    for (int64_t i = 0; !status && i < table->n_children; i++) {
        const arrow_schema *field = table->children[i];
        arrow_type type = arrow_type_of_field(field);
        larder_column column = arrow_describe(&type, field->name ? field->name : "", &memory);
        status = memory.failed ? fail_memory(error) : schema_add_unique(&self->base.schema, column, error);
    }
    arena_release(&memory);
    return status;
}

larder_status arrow_open_source(const source_request *request, source **opened, larder_error *error)
{
    static const source_ops ops = {.cut = cut, .parse = parse, .want = want, .close = close_source};
    arrow_source *self = calloc(1, sizeof *self);
    if (!self)
        return fail_memory(error);
    self->base = (source){.ops = &ops, .name = request->location->text, .line_name = "row"};
    self->exchange = request->location->custom_context;
    self->added_bytes = request->added_bytes;
    *opened = &self->base;
    return describe_columns(self, error);
}
