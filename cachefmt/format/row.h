/*
 * A row is a seal, a table of where each field ends, and the fields as CSV has them, each with its comma. So output
 * is a copy, and a value is a view. Only quotes inside a value are not doubled, or the value could not be a view.
 *
 * Most rows are short: their ends take a byte each, and no value holds a quote. In any other row a zero, which no
 * end can be, and a form byte come before the table.
 */
#ifndef CACHEFMT_FORMAT_ROW_H
#define CACHEFMT_FORMAT_ROW_H

#include "format/seal.h"
#include "format/vector.h"

enum {
    FORM_WIDTH = 7, /* the mask for the size of an end: 1, 2 or 4 */
    FORM_INNER_QUOTES = 8,
    FORM_SHORT = 1,
    FORM_AT = SEAL_SIZE + 1,
    LONG_ENDS_AT = SEAL_SIZE + 2
};

typedef struct {
    const uint8_t *ends;
    const char *text;
    unsigned form;
} row_view;

ALWAYS_INLINE bool row_is_short(const uint8_t *row)
{
    return row[SEAL_SIZE] != 0;
}

ALWAYS_INLINE unsigned row_form_for(size_t text_size, bool inner_quotes)
{
    unsigned width = 1U << ((text_size > UINT8_MAX) + (text_size > UINT16_MAX));
    return width | (inner_quotes ? FORM_INNER_QUOTES : 0);
}

ALWAYS_INLINE bool row_form_is_known(unsigned form)
{
    unsigned width = form & ~(unsigned)FORM_INNER_QUOTES;
    return width == 1 || width == 2 || width == 4;
}

/* The size of all that comes before the text. */
ALWAYS_INLINE size_t row_head_size(unsigned form, size_t columns)
{
    return form == FORM_SHORT ? SEAL_SIZE + columns : LONG_ENDS_AT + columns * (form & FORM_WIDTH);
}

/* Writes the head but for its seal, from ends that count from `base`. The text can be in place already. */
ALWAYS_INLINE void row_put_head(uint8_t *row, unsigned form, const uint32_t *ends, uint32_t base, size_t columns)
{
    if (LIKELY(form == FORM_SHORT)) {
        for (size_t i = 0; i < columns; i++)
            row[SEAL_SIZE + i] = (uint8_t)(ends[i] - base);
        return;
    }
    row[SEAL_SIZE] = 0;
    row[FORM_AT] = (uint8_t)form;
    uint8_t *out = row + LONG_ENDS_AT;
    for (size_t i = 0; i < columns; i++)
        for (unsigned byte = 0; byte < (form & FORM_WIDTH); byte++)
            *out++ = (uint8_t)((ends[i] - base) >> 8 * byte);
}

ALWAYS_INLINE row_view row_open(const uint8_t *row, size_t columns)
{
    if (LIKELY(row_is_short(row)))
        return (row_view){row + SEAL_SIZE, (const char *)row + SEAL_SIZE + columns, FORM_SHORT};
    unsigned form = row[FORM_AT];
    return (row_view){row + LONG_ENDS_AT, (const char *)row + LONG_ENDS_AT + columns * (form & FORM_WIDTH), form};
}

/* The offset in the text just past a field's comma. */
ALWAYS_INLINE size_t row_end(row_view row, size_t column)
{
    size_t width = row.form & FORM_WIDTH;
    if (LIKELY(width == 1))
        return row.ends[column];
    return width == 2 ? load(row.ends + 2 * column, 2) : load(row.ends + 4 * column, 4);
}

ALWAYS_INLINE size_t row_start(row_view row, size_t column)
{
    return column ? row_end(row, column - 1) : 0;
}

ALWAYS_INLINE size_t row_size(const uint8_t *row, size_t columns)
{
    row_view view = row_open(row, columns);
    return (size_t)((const uint8_t *)view.text - row) + row_end(view, columns - 1);
}

/* A field as it is stored, without its comma. */
ALWAYS_INLINE larder_text row_field(row_view row, size_t column)
{
    size_t start = row_start(row, column);
    return (larder_text){row.text + start, row_end(row, column) - start - 1};
}

ALWAYS_INLINE larder_text row_value(row_view row, size_t column)
{
    larder_text field = row_field(row, column);
    if (UNLIKELY(field.data[0] == '"') && field.size >= 2)
        return (larder_text){field.data + 1, field.size - 2};
    return (larder_text){field.size ? field.data : NULL, field.size};
}

size_t lrd_measure_long_row(const uint8_t *row, uint64_t room, size_t columns);

/*
 * The size of an untrusted row, or 0 unless it lies within `room` and its ends rise, which makes the functions above
 * safe. A vector past `room` must be readable.
 */
ALWAYS_INLINE size_t row_measure(const uint8_t *row, uint64_t room, size_t columns)
{
    if (UNLIKELY(!row_is_short(row)))
        return lrd_measure_long_row(row, room, columns);
    if (UNLIKELY(room < SEAL_SIZE + columns))
        return 0;
    const uint8_t *ends = row + SEAL_SIZE;
    size_t pairs = columns - 1;
    unsigned falls = 0;
    for (; UNLIKELY(pairs > VECTOR_SIZE); pairs -= VECTOR_SIZE, ends += VECTOR_SIZE)
        falls |= vector_bits((byte_vector)(vector_load(ends) >= vector_load(ends + 1)));
    falls |= vector_bits((byte_vector)(vector_load(ends) >= vector_load(ends + 1))) & ((1U << pairs) - 1);
    size_t size = SEAL_SIZE + columns + ends[pairs];
    if (UNLIKELY(falls))
        return 0;
    return UNLIKELY(size > room) ? 0 : size;
}

#endif
