#include "format/row.h"

/* The usual width, in a loop that becomes vector code. */
static bool two_byte_ends_fall(const uint8_t *ends, size_t columns)
{
    uint16_t falls = load(ends, 2) == 0;
    for (size_t i = 1; i < columns; i++) {
        uint16_t previous;
        uint16_t end;
        memcpy(&previous, ends + 2 * i - 2, sizeof previous);
        memcpy(&end, ends + 2 * i, sizeof end);
        falls |= end <= previous;
    }
    return falls;
}

static bool ends_fall(row_view row, size_t columns)
{
    bool falls = false;
    for (size_t i = 0; i < columns; i++)
        falls |= row_end(row, i) <= row_start(row, i);
    return falls;
}

size_t lrd_measure_long_row(const uint8_t *row, uint64_t room, size_t columns)
{
    size_t head = LONG_ENDS_AT + columns * (row[FORM_AT] & FORM_WIDTH);
    if (!row_form_is_known(row[FORM_AT]) || head > room)
        return 0;
    row_view view = row_open(row, columns);
    bool falls = (view.form & FORM_WIDTH) == 2 ? two_byte_ends_fall(view.ends, columns) : ends_fall(view, columns);
    size_t size = row_end(view, columns - 1);
    return falls || size > room - head ? 0 : head + size;
}
