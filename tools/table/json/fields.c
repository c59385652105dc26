#include "table/json/fields.h"

/* For values that need more than a copy. It lies in `room`, or where it was scanned. */
static larder_text value_text(json_value value, buffer *room)
{
    if (value.form >= JSON_STRING_PLAIN)
        return json_string_text(value, room);
    room->size = 0;
    json_append_nested(room, (larder_text){value.data, value.size});
    return buffer_text(room);
}

size_t json_value_size(json_value value, buffer *room)
{
    return value.form == JSON_ABSENT ? 0 : value_text(value, room).size;
}

/* Goes the long way for the field in `column`, and returns its end. The row has room, so nothing moves. */
static char *write_converted(rows *into, char *out, size_t column, json_value value, buffer *room)
{
    size_t row_start = into->starts.size;
    into->starts.size += column * sizeof(uint32_t);
    into->text.size = (size_t)(out - into->text.data);
    rows_add_value(into, value_text(value, room));
    into->starts.size = row_start;
    into->text.failed |= room->failed;
    return into->text.data + into->text.size - 1;
}

static void apply_null_text(json_value *values, size_t count, larder_text null_text, buffer *room)
{
    for (size_t i = 0; i < count; i++)
        if (values[i].form > JSON_NULL && text_equal(value_text(values[i], room), null_text))
            values[i].form = JSON_NULL;
}

void json_add_row(rows *into, json_value *values, size_t size, uint64_t line, larder_text null_text, buffer *room)
{
    size_t width = into->width;
    if (null_text.data)
        apply_null_text(values, width, null_text, room);
    char *out = buffer_reserve(&into->text, 2 * size + 3 * width);
    uint32_t *starts = (uint32_t *)(void *)buffer_reserve(&into->starts, width * sizeof *starts);
    char *marks = buffer_reserve(&into->marks, width);
    if (!out || !starts || !marks)
        return;

    const char *base = into->text.data;
    for (size_t i = 0; i < width; i++) {
        json_value value = values[i];
        values[i].form = JSON_ABSENT;
        if (value.form == JSON_STRING_PLAIN)
            out = copy_in_steps(out, value.data + 1, value.size - 2, LANE_COUNT);
        else if (value.form == JSON_SCALAR || value.form == JSON_STRING_QUOTED)
            out = copy_in_steps(out, value.data, value.size, LANE_COUNT);
        else if (value.form > JSON_NULL)
            out = write_converted(into, out, i, value, room);
        *out++ = ',';
        starts[i] = (uint32_t)(out - base);
        marks[i] = value.form == JSON_SCALAR || value.form == JSON_NESTED ? MARK_BARE : MARK_NONE;
    }
    into->text.size = (size_t)(out - base);
    into->text.failed |= into->text.size > UINT32_MAX;
    into->starts.size += width * sizeof *starts;
    into->marks.size += width;
    if (!into->text.failed)
        rows_count_row(into, line);
}
