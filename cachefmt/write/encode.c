/* Turns values, or CSV, into rows that lack only their seals. */
#include "write/pack.h"

/* ---- From values ---- */

ALWAYS_INLINE unsigned special_bits(byte_vector bytes)
{
    return vector_bits((byte_vector)((bytes == ',') | (bytes == '"') | (bytes == '\n') | (bytes == '\r')));
}

/* Copies a value that is not empty, and returns whether it needs quotes. Reads nothing outside it. */
ALWAYS_INLINE bool copy_value(uint8_t *out, const char *value, size_t size)
{
    if (size >= VECTOR_SIZE) {
        unsigned specials = 0;
        for (size_t at = 0; at + VECTOR_SIZE < size; at += VECTOR_SIZE) {
            specials |= special_bits(vector_load(value + at));
            memcpy(out + at, value + at, VECTOR_SIZE);
        }
        memcpy(out + size - VECTOR_SIZE, value + size - VECTOR_SIZE, VECTOR_SIZE);
        return specials | special_bits(vector_load(value + size - VECTOR_SIZE));
    }
    if (size >= 4) {
        /* Four overlapping words cover any size from 4 to 15, with no branch. */
        size_t step = size >> 3 << 2;
        const size_t places[4] = {0, step, size - 4 - step, size - 4};
        uint64_t words[4];
        for (size_t i = 0; i < 4; i++) {
            words[i] = load(value + places[i], 4);
            store(out + places[i], words[i], 4);
        }
        return special_bits((byte_vector)(word_vector){words[0] | words[1] << 32, words[2] | words[3] << 32});
    }
    uint64_t first = out[0] = (uint8_t)value[0];
    uint64_t middle = out[size / 2] = (uint8_t)value[size / 2];
    uint64_t last = out[size - 1] = (uint8_t)value[size - 1];
    return special_bits((byte_vector)(word_vector){first | middle << 8 | last << 16, 0});
}

/* Writes the fields and their ends, and returns the row's form. */
ALWAYS_INLINE unsigned put_fields(uint8_t *text, uint32_t *ends, const larder_text *values, size_t columns)
{
    bool inner_quotes = false;
    size_t end = 0;
    for (size_t i = 0; i < columns; i++) {
        larder_text value = values[i];
        if (value.data && UNLIKELY(!value.size || copy_value(text + end, value.data, value.size))) {
            text[end++] = '"';
            memcpy(text + end, value.data, value.size);
            inner_quotes = inner_quotes || memchr(value.data, '"', value.size);
            text[end++ + value.size] = '"';
        }
        end += value.data ? value.size : 0;
        text[end++] = ',';
        ends[i] = (uint32_t)end;
    }
    return row_form_for(end, inner_quotes);
}

__attribute__((cold, noinline)) static larder_status check_sizes(const larder_writer *writer, const larder_text *values,
                                                                 uint64_t line, larder_error *error)
{
    larder_error reason = {0};
    size_t total = 0;
    for (size_t i = 0; i < writer->layout.column_count && reason.status == LARDER_OK; i++) {
        size_t size = values[i].data ? values[i].size : 0;
        total += size;
        if (size > LARDER_MAX_FIELD_SIZE)
            lrd_error_set(&reason, LARDER_LIMIT, "column %s has %zu bytes; the limit for a field is 256 MiB",
                          lrd_show_string(writer->layout.columns[i].name).text, size);
        else if (total > LARDER_MAX_ROW_SIZE)
            lrd_error_set(&reason, LARDER_LIMIT, "the row is larger than the limit of 1 GiB");
    }
    return reason.status == LARDER_OK ? LARDER_OK : lrd_refuse_row(writer, line, &reason, error);
}

/* Appends a row to the pack's rows. */
ALWAYS_INLINE larder_status encode_row(larder_pack *pack, const larder_text *values, uint64_t line, larder_error *error)
{
    size_t columns = pack->writer->layout.column_count;
    size_t total = 0;
    size_t any_size = 0;
    for (size_t i = 0; i < columns; i++) {
        size_t value_size = values[i].data ? values[i].size : 0;
        total += value_size;
        any_size |= value_size;
    }
    if (UNLIKELY((any_size | total) > LARDER_MAX_FIELD_SIZE))
        LRD_TRY(check_sizes(pack->writer, values, line, error));
    uint8_t *row = lrd_reserve(&pack->rows, LONG_ENDS_AT + columns * (sizeof(uint32_t) + sizeof "\"\",") + total);
    if (!row)
        return lrd_fail_memory(error);

    /* Quotes seldom change the form, so the text goes where it would be without any. */
    uint32_t *ends = (uint32_t *)pack->ends.data;
    size_t guessed_head = row_head_size(row_form_for(total + columns, false), columns);
    unsigned form = put_fields(row + guessed_head, ends, values, columns);
    size_t head = row_head_size(form, columns);
    if (UNLIKELY(head != guessed_head))
        memmove(row + head, row + guessed_head, ends[columns - 1]);
    row_put_head(row, form, ends, 0, columns);
    pack->rows.size += head + ends[columns - 1];
    return LARDER_OK;
}

larder_status lrd_encode_values(larder_pack *pack, const larder_text *values, const uint64_t *lines, size_t count,
                                larder_error *error)
{
    for (size_t i = 0; i < count; i++)
        LRD_TRY(encode_row(pack, values + i * pack->writer->layout.column_count, lines[i], error));
    return LARDER_OK;
}

/* ---- From CSV ---- */

/* Gives a field's value; false if its quotes do not pair up. One with inner quotes goes to `*room`, which moves on. */
static bool unquote(larder_text field, char **room, larder_text *value)
{
    *value = (larder_text){field.size ? field.data : NULL, field.size};
    if (!field.size || field.data[0] != '"')
        return true;
    if (field.size < 2 || field.data[field.size - 1] != '"')
        return false;
    larder_text inner = *value = (larder_text){field.data + 1, field.size - 2};
    if (!memchr(inner.data, '"', inner.size))
        return true;
    value->data = *room;
    for (size_t at = 0; at < inner.size; at++) {
        if (inner.data[at] == '"' && (++at == inner.size || inner.data[at] != '"'))
            return false;
        *(*room)++ = inner.data[at];
    }
    value->size = (size_t)(*room - value->data);
    return true;
}

__attribute__((cold, noinline)) static larder_status refuse_quotes(const larder_writer *writer, size_t column,
                                                                   uint64_t line, larder_error *error)
{
    larder_error reason;
    lrd_error_set(&reason, LARDER_MALFORMED,
                  "column %s begins with a quote, so it must end with one, and any between must be doubled",
                  lrd_show_string(writer->layout.columns[column].name).text);
    return lrd_refuse_row(writer, line, &reason, error);
}

static larder_status encode_by_values(larder_pack *pack, const char *text, const uint32_t *starts, uint64_t line,
                                      larder_error *error)
{
    size_t columns = pack->writer->layout.column_count;
    larder_text *values = lrd_refill(&pack->scratch, columns * sizeof *values + starts[columns] - starts[0]);
    if (!values)
        return lrd_fail_memory(error);
    char *room = (char *)(values + columns);
    for (size_t i = 0; i < columns; i++)
        if (!unquote((larder_text){text + starts[i], starts[i + 1] - starts[i] - 1}, &room, &values[i]))
            return refuse_quotes(pack->writer, i, line, error);
    return lrd_encode_values(pack, values, &line, 1, error);
}

/* A line with no quotes is a row's text already. `readable` is how much of `text` there is. */
ALWAYS_INLINE bool copy_line(larder_pack *pack, size_t columns, const char *text, size_t readable,
                             const uint32_t *starts)
{
    const uint32_t start = starts[0];
    size_t size = starts[columns] - start;
    unsigned form = row_form_for(size, false);
    size_t head = row_head_size(form, columns);
    uint8_t *row = lrd_extend(&pack->rows, head + size);
    if (!row)
        return false;
    row_put_head(row, form, starts + 1, start, columns);
    if (LIKELY(size <= LRD_SLACK && start + LRD_SLACK <= readable))
        memcpy(row + head, text + start, LRD_SLACK);
    else
        memcpy(row + head, text + start, size);
    row[head + size - 1] = ',';
    return true;
}

/* The next quote or carriage return: a caller that splits lines at LF may have left one of those in a bare field. */
static size_t next_special(const char *text, size_t from, size_t end)
{
    const char *quote = memchr(text + from, '"', end - from);
    end = quote ? (size_t)(quote - text) : end;
    const char *carriage_return = memchr(text + from, '\r', end - from);
    return carriage_return ? (size_t)(carriage_return - text) : end;
}

larder_status lrd_encode_csv(larder_pack *pack, const char *text, const uint32_t *starts, const uint64_t *lines,
                             size_t count, larder_error *error)
{
    const size_t columns = pack->writer->layout.column_count;
    const size_t end = starts[count * columns];
    size_t special = next_special(text, starts[0], end);
    for (size_t i = 0; i < count; i++, starts += columns) {
        if (UNLIKELY(special < starts[columns] || starts[columns] - starts[0] > LARDER_MAX_FIELD_SIZE)) {
            LRD_TRY(encode_by_values(pack, text, starts, lines[i], error));
            special = next_special(text, starts[columns], end);
        } else if (!copy_line(pack, columns, text, end, starts)) {
            return lrd_fail_memory(error);
        }
    }
    return LARDER_OK;
}
