#include "table/rows.h"

static void end_field(rows *self)
{
    uint32_t start = (uint32_t)self->text.size;
    self->text.failed |= start != self->text.size;
    buffer_append(&self->starts, &start, sizeof start);
}

void rows_reset(rows *self, size_t width, uint64_t first_line)
{
    self->width = width;
    self->count = self->lasting = 0;
    self->era++;
    self->first_line = first_line;
    self->text.size = self->starts.size = self->marks.size = self->lines.size = 0;
    buffer_reserve(&self->text, 0);
    end_field(self);
}

void rows_release(rows *self)
{
    buffer_release(&self->text);
    buffer_release(&self->starts);
    buffer_release(&self->marks);
    buffer_release(&self->lines);
    self->count = 0;
}

bool rows_failed(const rows *self)
{
    return self->text.failed || self->starts.failed || self->marks.failed || self->lines.failed;
}

typedef uint8_t eight_bytes __attribute__((vector_size(8), aligned(1), may_alias));

static inline uint64_t copy_eight(char *out, const char *from)
{
    eight_bytes bytes = *(eight_bytes *)out = *(const eight_bytes *)from;
    return (uint64_t)((bytes == ',') | (bytes == '"') | (bytes == '\n') | (bytes == '\r'));
}

/* Returns whether any of the bytes needs quotes. It reads none past the end. */
static inline bool copy_and_check(char *out, const char *from, size_t size)
{
    static const bool is_special[256] = {[','] = true, ['"'] = true, ['\n'] = true, ['\r'] = true};
    uint64_t found = 0;
    if (size < sizeof(eight_bytes)) {
        for (size_t i = 0; i < size; i++)
            found |= is_special[(uint8_t)(out[i] = from[i])];
        return found;
    }
    size_t last = size - sizeof(eight_bytes);
    for (size_t i = 0; i < last; i += sizeof(eight_bytes))
        found |= copy_eight(out + i, from + i);
    return found | copy_eight(out + last, from + last);
}

void append_field(buffer *text, larder_text value)
{
    char *out = buffer_reserve(text, value.size + 1);
    if (!out)
        return;
    size_t size = value.data ? value.size : 0;
    bool needs_quotes = copy_and_check(out, value.data, size) || (value.data && size == 0);
    if (needs_quotes) {
        buffer_append_quoted(text, value, '"');
        buffer_append_byte(text, ',');
    } else {
        out[size] = ',';
        text->size += size + 1;
    }
}

void rows_add_value(rows *self, larder_text value)
{
    append_field(&self->text, value);
    end_field(self);
}

void rows_add_field(rows *self, larder_text field)
{
    buffer_append(&self->text, field.data, field.size);
    buffer_append_byte(&self->text, ',');
    end_field(self);
}

void rows_mark_last(rows *self, value_mark mark)
{
    if (mark == MARK_NONE || rows_failed(self))
        return;
    size_t field = self->starts.size / sizeof(uint32_t) - 2;
    if (field >= self->marks.size) {
        size_t extra = field + 1 - self->marks.size;
        char *end = buffer_reserve(&self->marks, extra);
        if (!end)
            return;
        memset(end, MARK_NONE, extra);
        self->marks.size += extra;
    }
    self->marks.data[field] = (char)mark;
}

void rows_count_row_at(rows *self, uint64_t line)
{
    if (self->count == 0) {
        self->first_line = line;
    } else {
        for (uint64_t row = self->lines.size / sizeof line; row < self->count && !self->lines.failed; row++) {
            uint64_t earlier = self->first_line + row;
            buffer_append(&self->lines, &earlier, sizeof earlier);
        }
        buffer_append(&self->lines, &line, sizeof line);
    }
    self->count += !self->lines.failed;
}

/* A row that lost a field to lack of memory is not counted, so the rows that are can always be read. */
void rows_end_row(rows *self, uint64_t line)
{
    if (!rows_failed(self))
        rows_count_row(self, line);
}

void rows_drop_row(rows *self)
{
    if (rows_failed(self))
        return;
    size_t fields = self->count * self->width;
    self->text.size = *rows_starts(self, self->count);
    self->starts.size = (fields + 1) * sizeof(uint32_t);
    if (self->marks.size > fields)
        self->marks.size = fields;
}

void rows_keep_lasting(rows *self)
{
    self->count = self->lasting;
    if (self->lines.size)
        self->lines.size = self->count * sizeof(uint64_t);
    rows_drop_row(self);
}

void rows_add_matches(rows *self, const larder_cursor *cursor, const larder_match *matches, size_t count,
                      const larder_span *spans, size_t span_count)
{
    size_t row_starts_size = self->width * sizeof(uint32_t);
    buffer_reserve(&self->starts, count * row_starts_size);
    while (count > 0 && !rows_failed(self)) {
        larder_csv out = {
            .text = self->text.data,
            .size = self->text.size,
            .capacity = self->text.capacity < UINT32_MAX ? self->text.capacity : UINT32_MAX,
            .starts = (uint32_t *)(void *)(self->starts.data + self->starts.size),
        };
        size_t copied = span_count ? larder_copy_csv(cursor, matches, count, spans, span_count, &out) : count;
        self->text.size = out.size;
        self->starts.size += copied * row_starts_size;
        if (self->lines.size == 0)
            self->count += copied;
        else
            for (size_t i = 0; i < copied; i++)
                rows_end_row(self, rows_line(self, self->count - 1) + 1);
        matches += copied;
        count -= copied;
        if (count > 0 && (out.capacity == UINT32_MAX || !buffer_grow(&self->text, self->text.capacity)))
            self->text.failed = true;
    }
}

larder_text field_unquote(larder_text field, arena *scratch)
{
    larder_text inside = {field.data + 1, field.size - 2};
    if (!memchr(inside.data, '"', inside.size))
        return inside;
    char *value = arena_alloc(scratch, inside.size);
    return value ? text_undouble(inside, '"', value) : inside;
}

void view_column_values(const view *self, size_t column, size_t first, size_t count, larder_text *values, size_t stride,
                        arena *scratch)
{
    view_origin origin = self->origins[self->columns[column].origin];
    const char *text = origin.table->text.data;
    const uint32_t *starts = rows_starts(origin.table, 0) + self->columns[column].column;
    size_t width = origin.table->width;
    for (size_t row = first; row < first + count; row++, values += stride) {
        const uint32_t *field = starts + origin_row(&origin, row) * width;
        *values = field_value((larder_text){text + field[0], field[1] - field[0] - 1}, scratch);
    }
}

void rows_add_view(rows *self, const view *from)
{
    for (size_t row = 0; row < from->count; row++) {
        for (size_t column = 0; column < from->width; column++) {
            rows_add_field(self, view_field(from, row, column));
            rows_mark_last(self, view_mark(from, row, column));
        }
        rows_end_row(self, view_line(from, row));
    }
}
