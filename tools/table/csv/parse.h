/* From a chunk of delimited text to rows in output form. */
#ifndef TABLE_CSV_PARSE_H
#define TABLE_CSV_PARSE_H

#include "table/csv/scan.h"
#include "table/source.h"

typedef struct {
    char separator;
    size_t width;
    size_t padded_width;   /* the fields of a row with the file's trailing separators; else the same as `width` */
    larder_text null_text; /* an unquoted field that stands for NULL */
    bool has_header;
    const bool *keeps_empty_rows; /* the source's */
} csv_dialect;

/* One row of a scan. */
typedef struct {
    const uint32_t *starts; /* count + 1 of them; but use `begin` for the first */
    size_t count;
    size_t begin;
    size_t end; /* past the line end */
} csv_row;

/* The row that begins with field number `first`. The scan must hold its line end. */
static inline csv_row csv_row_at(const char *text, const uint32_t *all_starts, size_t first, char separator)
{
    csv_row row = {.starts = all_starts + first, .count = 1, .begin = all_starts[first]};
    while (text[row.starts[row.count] - 1] == separator)
        row.count++;
    row.end = row.starts[row.count];
    row.begin += row.begin > 0 && text[row.begin - 1] == '\r' && text[row.begin] == '\n';
    return row;
}

static inline larder_text csv_row_field(const char *text, const csv_row *row, size_t column)
{
    size_t start = column ? row->starts[column] : row->begin;
    return (larder_text){text + start, row->starts[column + 1] - 1 - start};
}

/* The number of fields, leaving out empty ones at the end. A line of nothing but spaces has none. */
size_t csv_row_filled(const char *text, const csv_row *row);

/* Whether a quoted field goes on after its closing quote. */
bool csv_has_text_after_quote(larder_text field);

/* Where the last row that has more than separators ends, before its line end; 0 if there is none. */
size_t csv_without_empty_end(const csv_dialect *dialect, const char *text, size_t size);

/* Turns chunk->raw into chunk->rows and bad rows. `scan` is only room to work in. */
larder_status csv_parse(const csv_dialect *dialect, csv_scan *scan, batch *chunk, larder_error *error);

#endif
