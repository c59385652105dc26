/* The message for a duplicate or an overlap. */
#include <inttypes.h>

#include "write/index/shard.h"

/* Two rows and the advice must fit in one message. */
enum { ROOM_FOR_A_KEY = 300, ROOM_FOR_A_ROW = 160 };

void lrd_note_conflict(conflict *earliest, conflict found)
{
    if (!found.second.row)
        return;
    if (!earliest->second.row || found.second.row < earliest->second.row ||
        (found.second.row == earliest->second.row && found.first.row < earliest->first.row))
        *earliest = found;
}

static void append_column(const larder_layout *layout, row_view row, size_t column, larder_error *error)
{
    enum { LONGEST_NAME = 40 };
    lrd_error_append(error, "%s %s", lrd_show_name(layout->columns[column].name, LONGEST_NAME).text,
                     lrd_show(row_value(row, column)).text);
}

static void append_key(const larder_layout *layout, row_view row, const size_t *columns, size_t count,
                       larder_error *error)
{
    size_t limit = strlen(error->message) + ROOM_FOR_A_KEY;
    size_t shown = 0;
    for (; shown < count && strlen(error->message) < limit; shown++) {
        lrd_error_append(error, shown ? ", " : " ");
        append_column(layout, row, columns[shown], error);
    }
    lrd_error_append(error, "%s", shown < count ? ", ..." : "");
}

typedef struct {
    const larder_writer *writer;
    const larder_index *index;
    size_t first_difference; /* outside the key, if there is one */
} row_showing;

/* Shows the first columns, and however wide the row is, its bounds and a column in which the two rows differ. */
static void append_row(const row_showing *showing, row_view row, uint64_t line, larder_error *error)
{
    const larder_layout *layout = &showing->writer->layout;
    const larder_index *index = showing->index;
    lrd_error_append(error, "\n  %s %" PRIu64 ":", showing->writer->options.line_name, line);
    size_t limit = strlen(error->message) + ROOM_FOR_A_ROW;
    bool skipping = false;
    for (size_t column = 0; column < layout->column_count; column++) {
        bool is_bound =
            index->kind == LARDER_INDEX_RANGE && (column == index->from_column || column == index->to_column);
        bool shown = is_bound || column == showing->first_difference || strlen(error->message) < limit;
        if (shown || !skipping)
            lrd_error_append(error, "%s%s", column ? ", " : " ", shown ? "" : "...");
        if (shown)
            append_column(layout, row, column, error);
        skipping = !shown;
    }
}

static size_t find_difference(const larder_layout *layout, const row_view rows[2], const size_t *key, size_t key_count)
{
    size_t in_key = 0;
    for (size_t column = 0; column < layout->column_count; column++) {
        if (same_text(row_field(rows[0], column), row_field(rows[1], column)))
            continue;
        size_t part = 0;
        while (part < key_count && key[part] != column)
            part++;
        if (part == key_count)
            return column;
        in_key = column;
    }
    return in_key;
}

static const char *advice_for(const larder_index *index, const conflict *pair)
{
    if (pair->touching)
        return "One ends where the other starts. If a range's end does not count, use --bounds '[)'; otherwise choose "
               "with --overlaps narrowest, first, last or all";
    if (pair->overlap)
        return lrd_key_rule_is_textual(index->probe_rule) ? "Choose with --overlaps first, last or all"
                                                          : "Choose with --overlaps narrowest, first, last or all";
    return "Choose with --duplicates first, last or all, or add a column to the key";
}

static void describe(const larder_writer *writer, const larder_index *index, const conflict *pair,
                     const row_view rows[2], larder_error *error)
{
    const char *line = writer->options.line_name;
    size_t key[LARDER_MAX_INDEX_COLUMNS];
    size_t key_count = larder_index_columns(index, key);
    lrd_blame_source(writer, pair->overlap ? LARDER_OVERLAP : LARDER_DUPLICATE, error);
    lrd_error_append(error, "%s %" PRIu64 ": ", line, pair->second.line);
    if (pair->overlap)
        lrd_error_append(error, "the range overlaps that of %s %" PRIu64 "%s", line, pair->first.line,
                         index->part_count ? ", under the key" : "");
    else
        lrd_error_append(error, "duplicate key: %s %" PRIu64 " is a different row that also has", line,
                         pair->first.line);
    append_key(&writer->layout, rows[0], key, pair->overlap ? index->part_count : key_count, error);
    row_showing showing = {writer, index, find_difference(&writer->layout, rows, key, key_count)};
    append_row(&showing, rows[0], pair->first.line, error);
    append_row(&showing, rows[1], pair->second.line, error);
    lrd_error_append(error, "\n%s", advice_for(index, pair));
}

larder_status lrd_report_conflict(larder_writer *writer, const larder_index *index, const conflict *pair,
                                  larder_error *error)
{
    readback read[2] = {{0}};
    larder_status status = lrd_read_back(&read[0], writer, pair->first.row, error);
    if (status == LARDER_OK)
        status = lrd_read_back(&read[1], writer, pair->second.row, error);
    if (status == LARDER_OK) {
        size_t columns = writer->layout.column_count;
        if (error)
            describe(writer, index, pair, (row_view[]){row_open(read[0].row, columns), row_open(read[1].row, columns)},
                     error);
        status = pair->overlap ? LARDER_OVERLAP : LARDER_DUPLICATE;
    }
    lrd_readback_release(&read[0]);
    lrd_readback_release(&read[1]);
    return status;
}
