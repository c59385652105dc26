/*
 * Rows in memory, and views that pick rows and columns out of them.
 *
 * A field is held in output form: as larder_copy_csv describes it, with one byte after it, which is a comma
 * unless the field ends its row. So a clean CSV chunk is already a `rows`, and CSV output is a copy.
 */
#ifndef TABLE_ROWS_H
#define TABLE_ROWS_H

#include "table/base/buffer.h"

/* What a source knew about one value, beyond its text. */
typedef enum {
    MARK_NONE,
    MARK_BARE,   /* JSON text other than a string, such as a number from JSON or a workbook */
    MARK_MOMENT, /* the ISO text of a workbook's date cell */
    MARK_BROKEN  /* an error cell such as #N/A: passed on as text, but never a key */
} value_mark;

typedef struct {
    size_t width;
    size_t count;
    buffer text;
    buffer starts; /* uint32_t: where each field starts in `text`, and one more for the end */
    buffer marks;  /* a value_mark byte for each field, as far as the last that has one */
    buffer lines;  /* uint64_t: each row's place in the source; empty if they count up from first_line */
    uint64_t first_line;
    size_t lasting; /* the rows before this one stay as they are for as long as `era` does */
    uint64_t era;
} rows;

/* All zeros, and then this, makes an empty table. It keeps its memory from one use to the next. */
void rows_reset(rows *self, size_t width, uint64_t first_line);
void rows_release(rows *self);
bool rows_failed(const rows *self); /* memory ran out */

/* A row is `width` calls of rows_add_value or rows_add_field, and then rows_end_row or rows_drop_row. */
void rows_add_value(rows *self, larder_text value);
void rows_add_field(rows *self, larder_text field); /* already in output form */
void rows_mark_last(rows *self, value_mark mark);
void rows_end_row(rows *self, uint64_t line);
void rows_drop_row(rows *self);

/* Drops all but the lasting rows. */
void rows_keep_lasting(rows *self);

/* Ends a row whose text and starts the caller has written itself. */
void rows_count_row_at(rows *self, uint64_t line);

static inline void rows_count_row(rows *self, uint64_t line)
{
    if (self->lines.size == 0 && line == self->first_line + self->count)
        self->count++;
    else
        rows_count_row_at(self, line);
}

/* Appends a value in output form, and its comma. */
void append_field(buffer *text, larder_text value);

/* Adds whole rows from a cache. Their lines count on from the rows before. */
void rows_add_matches(rows *self, const larder_cursor *cursor, const larder_match *matches, size_t count,
                      const larder_span *spans, size_t span_count);

static inline const uint32_t *rows_starts(const rows *self, size_t row)
{
    return (const uint32_t *)(const void *)self->starts.data + row * self->width;
}

static inline larder_text rows_field(const rows *self, size_t row, size_t column)
{
    const uint32_t *starts = rows_starts(self, row) + column;
    return (larder_text){self->text.data + starts[0], starts[1] - starts[0] - 1};
}

/* The whole row, as a line of CSV without its end. */
static inline larder_text rows_text(const rows *self, size_t row)
{
    const uint32_t *starts = rows_starts(self, row);
    return (larder_text){self->text.data + starts[0], starts[self->width] - starts[0] - 1};
}

larder_text field_unquote(larder_text field, arena *scratch);

/* A field's value. Only one that holds quotes of its own uses `scratch`; check scratch->failed afterwards. */
static inline larder_text field_value(larder_text field, arena *scratch)
{
    if (field.size == 0)
        return (larder_text){0};
    return field.data[0] == '"' ? field_unquote(field, scratch) : field;
}

static inline value_mark rows_mark(const rows *self, size_t row, size_t column)
{
    size_t field = row * self->width + column;
    return field < self->marks.size ? (value_mark)self->marks.data[field] : MARK_NONE;
}

static inline bool rows_have_error_cells(const rows *self)
{
    return self->marks.size && memchr(self->marks.data, MARK_BROKEN, self->marks.size);
}

static inline uint64_t rows_line(const rows *self, size_t row)
{
    return self->lines.size ? ((const uint64_t *)(const void *)self->lines.data)[row] : self->first_line + row;
}

typedef struct {
    const rows *table;
    const uint32_t *picks; /* the table's row for each row of the view; NULL if they are the same */
} view_origin;

typedef struct {
    uint32_t origin;
    uint32_t column;
} view_column;

/* Origin 0 is the input, which gives the lines. */
typedef struct {
    size_t count;
    size_t width;
    const view_origin *origins;
    const view_column *columns;
} view;

static inline size_t origin_row(const view_origin *origin, size_t row)
{
    return origin->picks ? origin->picks[row] : row;
}

static inline larder_text view_field(const view *self, size_t row, size_t column)
{
    const view_origin *origin = &self->origins[self->columns[column].origin];
    return rows_field(origin->table, origin_row(origin, row), self->columns[column].column);
}

static inline larder_text view_value(const view *self, size_t row, size_t column, arena *scratch)
{
    return field_value(view_field(self, row, column), scratch);
}

static inline value_mark view_mark(const view *self, size_t row, size_t column)
{
    const view_origin *origin = &self->origins[self->columns[column].origin];
    return rows_mark(origin->table, origin_row(origin, row), self->columns[column].column);
}

static inline uint64_t view_line(const view *self, size_t row)
{
    return rows_line(self->origins[0].table, origin_row(&self->origins[0], row));
}

/* The values of one column in `count` rows from `first` on, put `stride` apart. */
void view_column_values(const view *self, size_t column, size_t first, size_t count, larder_text *values, size_t stride,
                        arena *scratch);

/* Copies a view's rows, with their marks and lines. */
void rows_add_view(rows *self, const view *from);

#endif
