#include "table/csv/parse.h"

typedef struct {
    const csv_dialect *dialect;
    const csv_scan *scan;
    batch *chunk;
    const char *text;
    size_t size;
    size_t valid_end; /* the next invalid UTF-8 is here */
} parser;

static bool is_blank(larder_text field)
{
    for (size_t i = 0; i < field.size; i++)
        if (field.data[i] != ' ' && field.data[i] != '\t')
            return false;
    return true;
}

size_t csv_row_filled(const char *text, const csv_row *row)
{
    size_t count = row->count;
    while (count > 0 && csv_row_field(text, row, count - 1).size == 0)
        count--;
    return row->count == 1 && is_blank(csv_row_field(text, row, 0)) ? 0 : count;
}

bool csv_has_text_after_quote(larder_text field)
{
    if (field.size == 0 || field.data[0] != '"')
        return false;
    size_t at = 1;
    while (at + 1 < field.size && (field.data[at] != '"' || field.data[at + 1] == '"'))
        at += field.data[at] == '"' ? 2 : 1;
    return at + 1 != field.size || field.data[at] != '"';
}

/* Whether the chunk is in output form as it stands, which is the usual case. */
static bool is_clean(const parser *self)
{
    const csv_scan *scan = self->scan;
    size_t width = self->dialect->width;
    if (self->dialect->separator != ',' || self->dialect->null_text.data || scan->has_untidy || scan->has_cr ||
        scan->has_quoted_break || scan->has_text_after_quote || self->valid_end < self->size ||
        self->size > LARDER_MAX_FIELD_SIZE || scan->field_count != scan->row_count * width)
        return false;
    const uint32_t *starts = csv_scan_starts(scan);
    bool regular = true;
    for (size_t field = 0; field < scan->field_count; field += width)
        regular &= (self->text[starts[field + width] - 1] == '\n') & (starts[field + width] - starts[field] > width);
    return regular;
}

static void swap(buffer *a, buffer *b)
{
    buffer held = *a;
    *a = *b;
    *b = held;
}

static larder_text raw_text(const parser *self, const csv_row *row)
{
    return (larder_text){self->text + row->begin, row->end - 1 - row->begin};
}

static bool refuse_invalid_text(parser *self, const csv_row *row, uint64_t line)
{
    if (self->valid_end >= row->end)
        return false;
    batch_add_bad(self->chunk, line, raw_text(self, row),
                  "the byte 0x%02X in %s is not valid UTF-8; name the file's encoding, such as --encoding windows-1252",
                  (uint8_t)self->text[self->valid_end], show(raw_text(self, row)).text);
    self->valid_end = row->end + valid_utf8_size(self->text + row->end, self->size - row->end);
    return true;
}

static bool refuse_fields(const parser *self, const csv_row *row, uint64_t line)
{
    for (size_t column = 0; column < row->count; column++) {
        larder_text field = csv_row_field(self->text, row, column);
        if (field.size > LARDER_MAX_FIELD_SIZE + (field.data[0] == '"' ? 2 : 0)) {
            batch_add_bad(self->chunk, line, (larder_text){0}, "field %zu is longer than the limit of 256 MiB",
                          column + 1);
            return true;
        }
        if (self->scan->has_text_after_quote && csv_has_text_after_quote(field)) {
            batch_add_bad(self->chunk, line, raw_text(self, row),
                          "field %zu, %s, goes on after its closing quote; inside a quoted field, write each quote "
                          "twice, and check for an unclosed quote",
                          column + 1, show(field).text);
            return true;
        }
    }
    return false;
}

static bool refuse_width(const parser *self, const csv_row *row, uint64_t line)
{
    const csv_dialect *dialect = self->dialect;
    if (row->count == dialect->width ||
        (row->count == dialect->padded_width && csv_row_filled(self->text, row) <= dialect->width))
        return false;
    const char *advice = "a value is missing, or one with a line break lacks its quotes";
    if (row->count == dialect->padded_width)
        advice = "a value lies past the last named column: name that column in the header";
    else if (row->count > dialect->width &&
             memmem(self->text + row->begin, row->end - row->begin, (char[]){dialect->separator, ' ', '"'}, 3))
        advice = "a quote opens a value only straight after the separator: remove the space between them";
    else if (row->count > dialect->width)
        advice = "put quotes around a value that holds the separator";
    batch_add_bad(self->chunk, line, raw_text(self, row), "found %zu field%s where %s %zu, in %s; %s", row->count,
                  row->count == 1 ? "" : "s", dialect->has_header ? "the header has" : "--columns names",
                  dialect->width, show(raw_text(self, row)).text, advice);
    return true;
}

/* For a row that is unusual in some way: whether it is kept. If it is malformed, that is noted. */
static bool examine_row(parser *self, csv_row row, uint64_t line)
{
    /* With a single column, a blank line is how NULL looks. */
    const csv_dialect *dialect = self->dialect;
    bool may_be_null = *dialect->keeps_empty_rows ? row.count == dialect->width || row.count == dialect->padded_width
                                                  : row.count == 1 && dialect->width == 1;
    if (!may_be_null && csv_row_filled(self->text, &row) == 0) {
        self->chunk->empty_rows += row.count > 1;
        return false;
    }
    return !refuse_invalid_text(self, &row, line) && !refuse_fields(self, &row, line) &&
           !refuse_width(self, &row, line);
}

static char *write_quoted(char *out, const char *field, size_t size)
{
    *out++ = '"';
    for (size_t i = 0; i < size; i++) {
        *out++ = field[i];
        if (field[i] == '"')
            *out++ = '"';
    }
    *out++ = '"';
    return out;
}

/* What the loop over rows needs, apart from the parser so that it can stay in registers. */
typedef struct {
    const char *text;
    const uint64_t *untidy;
    size_t width;
    larder_text null_text;
    char *out;
    size_t size;
    uint32_t *starts;
} row_copier;

/* Only its separators and its line end keep the row from output form. */
KERNEL void copy_tidy_row(row_copier *to, const csv_row *row)
{
    uint32_t shift = (uint32_t)(to->size - row->begin);
    size_t size = row->starts[to->width] - row->begin;
    copy_in_steps(to->out + to->size, to->text + row->begin, size, 96);
    for (size_t column = 0; column < to->width; column++) {
        uint32_t next = row->starts[column + 1] + shift;
        *to->starts++ = next;
        to->out[next - 1] = ',';
    }
    to->size += size;
}

KERNEL void copy_fields(row_copier *to, const csv_row *row, bool has_null_text)
{
    size_t start = row->begin;
    for (size_t column = 0; column < to->width; column++) {
        size_t end = row->starts[column + 1] - 1;
        size_t untidy = csv_scan_is_untidy(to->untidy, end);
        const char *field = to->text + start;
        if (has_null_text && text_equal((larder_text){field, end - start}, to->null_text)) {
            /* NULL is no text. */
        } else if (__builtin_expect(untidy > (*field == '"'), 0)) {
            to->size = (size_t)(write_quoted(to->out + to->size, field, end - start) - to->out);
        } else {
            size_t size = end - start - 2 * untidy;
            copy_in_steps(to->out + to->size, field + untidy, size, 32);
            to->size += size;
        }
        to->out[to->size++] = ',';
        *to->starts++ = (uint32_t)to->size;
        start = end + 1;
    }
}

/* Returns the number of fields in the rows that end. */
KERNEL size_t copy_rows(parser *self, uint64_t *next_line, bool is_tidy, bool has_null_text)
{
    const csv_scan scan = *self->scan;
    const char separator = self->dialect->separator;
    const bool examine_all = scan.has_text_after_quote || self->size > LARDER_MAX_FIELD_SIZE;
    rows *into = &self->chunk->rows;
    row_copier to = {.text = self->text,
                     .untidy = (const uint64_t *)(const void *)scan.untidy.data,
                     .width = self->dialect->width,
                     .null_text = self->dialect->null_text,
                     .out = into->text.data,
                     .starts = (uint32_t *)(void *)(into->starts.data + into->starts.size)};
    uint64_t line = *next_line;
    size_t field = 0;
    for (size_t i = 0; i < scan.row_count; i++) {
        const csv_row row = csv_row_at(to.text, csv_scan_starts(&scan), field, separator);
        bool usual =
            !examine_all && row.count == to.width && row.end - row.begin > to.width && row.end <= self->valid_end;
        if (__builtin_expect(usual, 1) || examine_row(self, row, line)) {
            if (is_tidy)
                copy_tidy_row(&to, &row);
            else
                copy_fields(&to, &row, has_null_text);
            rows_count_row(into, line);
        }
        line += scan.has_quoted_break ? count_line_ends(to.text + row.begin, row.end - row.begin) : 1;
        field += row.count;
    }
    into->text.size = to.size;
    into->starts.size = (size_t)((char *)to.starts - into->starts.data);
    *next_line = line;
    return field;
}

KERNEL void rewrite_kernel(parser *self)
{
    const csv_scan *scan = self->scan;
    rows *into = &self->chunk->rows;
    /* A field that gains quotes at most doubles, with its separator. */
    if (!buffer_reserve(&into->text, scan->has_untidy ? 2 * self->size : self->size) ||
        !buffer_reserve(&into->starts, scan->field_count * sizeof(uint32_t)))
        return;
    uint64_t line = self->chunk->first_line;
    size_t field;
    if (self->dialect->null_text.data)
        field = copy_rows(self, &line, false, true);
    else
        field = scan->has_untidy ? copy_rows(self, &line, false, false) : copy_rows(self, &line, true, false);
    if (scan->ends_in_quote) {
        size_t begin = csv_scan_starts(scan)[field];
        begin += self->text[begin] == '\n';
        larder_text rest = {self->text + begin, self->size - 1 - begin};
        batch_add_bad(self->chunk, line, rest,
                      "a quote in %s is never closed; close it, or put the value in quotes and write that quote twice",
                      show(rest).text);
    }
}

WITH_VECTORS static void rewrite_fast(parser *self)
{
    rewrite_kernel(self);
}

size_t csv_without_empty_end(const csv_dialect *dialect, const char *text, size_t size)
{
    size_t end = size;
    while (end > 0 && (is_line_end(text[end - 1]) || text[end - 1] == dialect->separator))
        end--;
    while (end > 0 && end < size && !is_line_end(text[end]))
        end++;
    return end;
}

/* Only the last chunk ends in empty rows, which are padding. Its last row may lack a line end. */
static void end_with_a_row(const csv_dialect *dialect, batch *chunk)
{
    buffer *text = &chunk->raw;
    size_t size = csv_without_empty_end(dialect, text->data, text->size);
    for (size_t at = size; at < text->size; at++)
        chunk->empty_rows += !is_line_end(text->data[at]) && (at == 0 || is_line_end(text->data[at - 1]));
    text->size = size;
    if (size > 0)
        buffer_append_byte(text, '\n');
}

larder_status csv_parse(const csv_dialect *dialect, csv_scan *scan, batch *chunk, larder_error *error)
{
    rows_reset(&chunk->rows, dialect->width, chunk->first_line);
    end_with_a_row(dialect, chunk);
    parser self = {dialect, scan, chunk, chunk->raw.data, chunk->raw.size, 0};
    if (chunk->raw.failed || rows_failed(&chunk->rows) ||
        !csv_scan_text(scan, self.text, self.size, dialect->separator))
        return fail_memory(error);
    self.valid_end = valid_utf8_size(self.text, self.size);

    if (is_clean(&self)) {
        swap(&chunk->rows.text, &chunk->raw);
        swap(&chunk->rows.starts, &scan->starts);
        chunk->rows.count = scan->row_count;
    } else if (use_vectors()) {
        rewrite_fast(&self);
    } else {
        rewrite_kernel(&self);
    }
    return LARDER_OK;
}
