#include "table/cache/kinds.h"

#include "table/json/scan.h"

enum { BARE = 1, MOMENT = 2, TEXT_LIKE_BARE = 4, TEXT_LIKE_MOMENT = 8 };

/* Anything that begins as 2024-03-04 or 10:30:00 does. */
static bool is_like_moment(larder_text text)
{
    return text.size >= strlen("10:30:00") && is_digit(text.data[0]) && (text.data[4] == '-' || text.data[2] == ':');
}

static value_kinds kind_of_text(larder_text field, arena *scratch)
{
    larder_text text = field_value(field, scratch);
    if (json_bare_text(text, scratch).data)
        return TEXT_LIKE_BARE;
    return is_like_moment(text) ? TEXT_LIKE_MOMENT : 0;
}

void kinds_note(const view *from, const source *input, value_kinds *seen, arena *scratch)
{
    /* Where a source has no marks, any value might be anything, and the first settles its column. */
    bool has_marks = input && input->marks_values;
    for (size_t column = 0; column < from->width; column++) {
        for (size_t row = 0; row < from->count && !(seen[column] & TEXT_LIKE_BARE); row++) {
            larder_text field = view_field(from, row, column);
            value_mark mark = view_mark(from, row, column);
            if (field.size == 0)
                continue;
            if (mark == MARK_BARE || mark == MARK_MOMENT)
                seen[column] |= mark == MARK_BARE ? BARE : MOMENT;
            else
                seen[column] |= has_marks ? kind_of_text(field, scratch) : TEXT_LIKE_BARE;
        }
    }
}

larder_type kinds_type(value_kinds seen)
{
    if (seen & TEXT_LIKE_BARE)
        return LARDER_TYPE_TEXT;
    if (seen & MOMENT && !(seen & TEXT_LIKE_MOMENT))
        return LARDER_TYPE_CELL;
    return seen & BARE ? LARDER_TYPE_JSON : LARDER_TYPE_TEXT;
}
