/* An Arrow stream as a source. Only the columns that the run wants become text. */
#include <stdlib.h>

#include "table/arrow/exchange.h"
#include "table/arrow/moments.h"
#include "table/base/number_text.h"
#include "table/base/simd.h"

enum {
    /* Each chunk becomes one batch of an Arrow output, and consumers are slow on small ones. */
    CHUNK_ROWS = 1 << 15,
    /* The first chunks are smaller, so that a small frame too is shared among the threads. */
    FIRST_CHUNK_ROWS = 256,
    EARLY_CHUNK_ROWS = 2560,
    CHUNK_BYTES = 1 << 20,
    USUAL_FIELD_BYTES = 12
};

typedef struct {
    size_t number;
    arrow_type type;
    arrow_type index; /* of a dictionary */
} wanted_column;

typedef struct {
    source base;
    arrow_exchange *exchange;
    wanted_column *wanted; /* in the order of the columns */
    size_t wanted_count;
} arrow_source;

/* What cut leaves in the chunk's `raw`. */
typedef struct {
    const arrow_array *table;
    int64_t first;
    size_t count;
} stretch;

/* Where one value lies, past any dictionary. `array` is NULL for a NULL. */
typedef struct {
    const arrow_array *array;
    int64_t at;
} cell;

static inline cell cell_at(const arrow_array *table, const wanted_column *column, int64_t row)
{
    const arrow_array *array = table->children[column->number];
    int64_t at = table->offset + array->offset + row;
    if (column->type.shape == SHAPE_NULL || !arrow_is_valid(array, at))
        return (cell){0};
    if (!column->type.is_dictionary)
        return (cell){array, at};
    at = array->dictionary->offset +
         arrow_integer(array->buffers[1], at, column->index.width, column->index.is_unsigned);
    return arrow_is_valid(array->dictionary, at) ? (cell){array->dictionary, at} : (cell){0};
}

static inline larder_text cell_bytes(cell value, const arrow_type *type)
{
    const void **buffers = value.array->buffers;
    if (type->shape == SHAPE_FIXED)
        return (larder_text){type->width ? (const char *)buffers[1] + (size_t)value.at * type->width : "", type->width};
    if (type->shape == SHAPE_BYTES) {
        int64_t start = arrow_integer(buffers[1], value.at, type->width, false);
        size_t size = (size_t)(arrow_integer(buffers[1], value.at + 1, type->width, false) - start);
        return (larder_text){size ? (const char *)buffers[2] + start : "", size};
    }
    arrow_view entry = ARROW_LOAD(arrow_view, buffers[1], value.at);
    const char *text = entry.size <= ARROW_INLINE_SIZE
                           ? (const char *)buffers[1] + value.at * sizeof entry + offsetof(arrow_view, prefix)
                           : (const char *)buffers[2 + entry.buffer] + entry.offset;
    return (larder_text){text, (size_t)entry.size};
}

static bool has_any_length(const wanted_column *column)
{
    return column->type.meaning == LARDER_TYPE_BINARY ||
           (column->type.meaning == LARDER_TYPE_TEXT && column->type.shape != SHAPE_NULL);
}

/* How many of the rows fit a chunk; at least one. */
static size_t rows_that_fit(const arrow_source *self, stretch offered)
{
    size_t most = CHUNK_BYTES / (self->base.schema.count + self->wanted_count * USUAL_FIELD_BYTES) + 1;
    size_t count = offered.count < most ? offered.count : most;
    size_t share = 8 * (size_t)CHUNK_BYTES / (self->wanted_count + 1);
    for (const wanted_column *column = self->wanted; column < self->wanted + self->wanted_count; column++) {
        size_t bytes = 0;
        for (size_t row = 0; has_any_length(column) && row < count; row++) {
            cell value = cell_at(offered.table, column, offered.first + (int64_t)row);
            bytes += value.array ? cell_bytes(value, &column->type).size : 0;
            if (bytes > share)
                count = row + 1;
        }
    }
    return count;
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
    size_t most = base->position < 4 * EARLY_CHUNK_ROWS ? EARLY_CHUNK_ROWS : CHUNK_ROWS;
    taken.count = left <= most ? left : base->position ? most : FIRST_CHUNK_ROWS;
    taken.count = rows_that_fit(self, taken);
    into->raw.size = 0;
    buffer_append(&into->raw, &taken, sizeof taken);
    into->first_line = base->position + 1;
    base->position += taken.count;
    return into->raw.failed ? fail_memory(error) : LARDER_OK;
}

static char *write_uuid(char *out, larder_text bytes)
{
    char hex[NUMBER_ROOM];
    write_hex(hex, bytes);
    for (size_t i = 0; i < 2 * bytes.size; i++) {
        if (i == 8 || i == 12 || i == 16 || i == 20)
            *out++ = '-';
        *out++ = hex[2 + i];
    }
    return out;
}

/* None of these forms needs quotes. */
static inline char *write_value(char *out, cell value, const arrow_type *type)
{
    const void *values = value.array->buffers[1];
    switch (type->meaning) {
    case LARDER_TYPE_INTEGER: {
        int64_t number = arrow_integer(values, value.at, type->width, type->is_unsigned);
        return type->is_unsigned ? write_unsigned(out, (uint64_t)number) : write_signed(out, number);
    }
    case LARDER_TYPE_FLOAT:
        return type->width == sizeof(float) ? write_float(out, ARROW_LOAD(float, values, value.at), true)
                                            : write_float(out, ARROW_LOAD(double, values, value.at), false);
    case LARDER_TYPE_BOOLEAN:
        return stpcpy(out, arrow_bit(values, value.at) ? "true" : "false");
    case LARDER_TYPE_DECIMAL:
        return write_scaled(out, cell_bytes(value, type).data, type->width, type->scale);
    case LARDER_TYPE_UUID:
        return write_uuid(out, cell_bytes(value, type));
    case LARDER_TYPE_BINARY:
        return write_hex(out, cell_bytes(value, type));
    default:
        return write_moment(out, arrow_integer(values, value.at, type->width, false), type);
    }
}

/* False for a value that is too long. Lack of memory shows in the rows. */
static inline bool add_field(rows *into, cell value, const wanted_column *column)
{
    const arrow_type *type = &column->type;
    larder_text bytes = value.array && has_any_length(column) ? cell_bytes(value, type) : (larder_text){0};
    if (bytes.size > (type->meaning == LARDER_TYPE_TEXT ? LARDER_MAX_FIELD_SIZE : LARDER_MAX_FIELD_SIZE / 2 - 1))
        return false;
    if (type->meaning == LARDER_TYPE_TEXT) {
        append_field(&into->text, bytes);
        return true;
    }
    char *out = buffer_reserve(&into->text, NUMBER_ROOM + 2 * bytes.size);
    if (out) {
        out = value.array ? write_value(out, value, type) : out;
        *out = ',';
        into->text.size = (size_t)(out + 1 - into->text.data);
    }
    return true;
}

static larder_status bad_value(const arrow_source *self, uint64_t line, const wanted_column *column,
                               larder_status status, const char *what, larder_error *error)
{
    return fail(error, status, "%s: the value of %s %s", source_locate(&self->base, line, SIZE_MAX).text,
                show_string(self->base.schema.columns[column->number].name).text, what);
}

/* Arrow's strings should be UTF-8, but nothing has checked. */
static larder_status check_text(const arrow_source *self, const rows *table, larder_error *error)
{
    size_t valid = valid_utf8_size(table->text.data, table->text.size);
    for (size_t row = 0; valid < table->text.size && row < table->count; row++)
        for (const wanted_column *column = self->wanted; column < self->wanted + self->wanted_count; column++)
            if (rows_starts(table, row)[column->number + 1] > valid)
                return bad_value(self, rows_line(table, row), column, LARDER_MALFORMED,
                                 "is not valid UTF-8: cast the column to binary", error);
    return LARDER_OK;
}

static larder_status parse(source *base, batch *chunk, larder_error *error)
{
    const arrow_source *self = (arrow_source *)base;
    stretch taken = ARROW_LOAD(stretch, chunk->raw.data, 0);
    rows *table = &chunk->rows;
    size_t width = base->schema.count;
    rows_reset(table, width, chunk->first_line);
    uint32_t *starts = buffer_array(&table->starts, taken.count * width + 1, sizeof *starts);
    if (!starts)
        return fail_memory(error);
    const wanted_column *end = self->wanted + self->wanted_count;
    for (size_t row = 0; row < taken.count; row++, starts += width) {
        for (const wanted_column *column = self->wanted; column < end; column++) {
            starts[column->number] = (uint32_t)table->text.size;
            if (!add_field(table, cell_at(taken.table, column, taken.first + (int64_t)row), column) ||
                table->text.size > LARDER_MAX_ROW_SIZE + 64 * (size_t)CHUNK_BYTES)
                return bad_value(self, chunk->first_line + row, column, LARDER_LIMIT,
                                 "passes the limit of 256 MiB for a field's text, or 1 GiB for a row's", error);
            starts[column->number + 1] = (uint32_t)table->text.size;
        }
    }
    if (rows_failed(table))
        return fail_memory(error);
    table->starts.size = (taken.count * width + 1) * sizeof *starts;
    table->count = taken.count;
    return check_text(self, table, error);
}

static larder_status want(const source *base, size_t number, larder_error *error)
{
    arrow_source *self = (arrow_source *)base;
    const arrow_schema *field = exchange_input_schema(self->exchange)->children[number];
    wanted_column column = {number, arrow_type_of_field(field), arrow_type_of_format(field->format)};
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
    *opened = &self->base;
    return describe_columns(self, error);
}
