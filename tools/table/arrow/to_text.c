#include "table/arrow/to_text.h"

#include "table/arrow/digits.h"
#include "table/arrow/moments.h"
#include "table/rows.h"

/* Where one value lies, past any dictionary. `array` is NULL for a NULL. */
typedef struct {
    const arrow_array *array;
    int64_t at;
} cell;

static inline cell cell_at(const arrow_array *table, const text_column *column, int64_t row)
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

static bool has_any_length(const text_column *column)
{
    return column->type.meaning == LARDER_TYPE_BINARY ||
           (column->type.meaning == LARDER_TYPE_TEXT && column->type.shape != SHAPE_NULL);
}

size_t column_rows_within(const text_column *self, stretch from, size_t bytes)
{
    const text_column column = *self;
    size_t total = 0;
    for (size_t row = 0; has_any_length(&column) && row < from.count; row++) {
        cell value = cell_at(from.table, &column, from.first + (int64_t)row);
        total += value.array ? cell_bytes(value, &column.type).size : 0;
        if (total > bytes)
            return row + 1;
    }
    return from.count;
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
    case LARDER_TYPE_INTEGER: /* only those that may not fit an int64_t */
        return write_unsigned(out, ARROW_LOAD(uint64_t, values, value.at));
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

/* False for a value that is too long. */
static inline bool add_field(buffer *text, cell value, const text_column *column)
{
    const arrow_type *type = &column->type;
    larder_text bytes = value.array && has_any_length(column) ? cell_bytes(value, type) : (larder_text){0};
    if (bytes.size > (type->meaning == LARDER_TYPE_TEXT ? LARDER_MAX_FIELD_SIZE : LARDER_MAX_FIELD_SIZE / 2 - 1))
        return false;
    if (type->meaning == LARDER_TYPE_TEXT) {
        append_field(text, bytes);
        return true;
    }
    char *out = buffer_reserve(text, NUMBER_ROOM + 2 * bytes.size);
    if (out) {
        out = value.array ? write_value(out, value, type) : out;
        *out = ',';
        text->size = (size_t)(out + 1 - text->data);
    }
    return true;
}

static bool fits_int64(const arrow_type *type)
{
    return type->meaning == LARDER_TYPE_INTEGER && !(type->is_unsigned && type->width == sizeof(uint64_t));
}

/* Returns a bit for each that is not NULL. */
static uint64_t load_integers(const text_column *column, stretch from, int64_t *restrict numbers)
{
    const arrow_type *type = &column->type;
    const arrow_array *array = from.table->children[column->number];
    if (array->null_count == 0 && !type->is_dictionary) {
        int64_t first = from.table->offset + array->offset + from.first;
        for (size_t row = 0; row < from.count; row++)
            numbers[row] = arrow_integer(array->buffers[1], first + (int64_t)row, type->width, type->is_unsigned);
        return tile_mask(from.count);
    }
    uint64_t valid = 0;
    for (size_t row = 0; row < from.count; row++) {
        cell value = cell_at(from.table, column, from.first + (int64_t)row);
        numbers[row] =
            value.array ? arrow_integer(value.array->buffers[1], value.at, type->width, type->is_unsigned) : 0;
        valid |= (uint64_t)(value.array != NULL) << row;
    }
    return valid;
}

static void add_integers(const text_column *column, stretch from, buffer *text, uint32_t *ends)
{
    int64_t numbers[TILE_ROWS];
    uint64_t valid = load_integers(column, from, numbers);
    char *out = buffer_reserve(text, from.count * NUMBER_ROOM);
    if (out)
        text->size = (size_t)(write_integers(text->data, out, numbers, valid, from.count, ends) - text->data);
}

size_t column_to_text(const text_column *self, stretch from, buffer *text, uint32_t *ends)
{
    const text_column column = *self;
    if (fits_int64(&column.type)) {
        add_integers(&column, from, text, ends);
        return from.count;
    }
    for (size_t row = 0; row < from.count; row++) {
        if (!add_field(text, cell_at(from.table, &column, from.first + (int64_t)row), &column))
            return row;
        ends[row] = (uint32_t)text->size;
    }
    return from.count;
}
