/* The values of an Arrow column, as fields in output form. */
#ifndef TABLE_ARROW_TO_TEXT_H
#define TABLE_ARROW_TO_TEXT_H

#include "table/arrow/tile.h"
#include "table/arrow/types.h"

/* A column whose type has text. */
typedef struct {
    size_t number;
    arrow_type type;
    arrow_type index; /* of a dictionary */
} text_column;

/* Some neighbouring rows of a batch. */
typedef struct {
    const arrow_array *table;
    int64_t first;
    size_t count;
} stretch;

/* How many of the rows it takes for the column's strings or binary to pass `bytes`; all, if they never do. */
size_t column_rows_within(const text_column *self, stretch from, size_t bytes);

/*
 * Appends up to a tile of fields, each with its comma, and puts where each ends in `ends`. Returns their number, which
 * falls short at a value that is too long for a field. Lack of memory shows in `text`.
 */
size_t column_to_text(const text_column *self, stretch from, buffer *text, uint32_t *ends);

#endif
