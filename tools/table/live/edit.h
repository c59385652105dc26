/* Puts rows into the groups of every index of a live table, and takes them out. */
#ifndef TABLE_LIVE_EDIT_H
#define TABLE_LIVE_EDIT_H

#include "table/live/table.h"

/* In order of number. */
typedef struct {
    const live_row *items;
    size_t count;
} live_rows;

static inline live_rows live_rows_in(const buffer *list)
{
    return (live_rows){(const live_row *)(const void *)list->data, list->size / sizeof(live_row)};
}

/* Appends a live_row to `list`, with its record in the table's scratch. Lack of memory shows in either. */
void live_row_append(live_table *self, uint64_t number, const larder_text *values, buffer *list);

/*
 * Within kv's change. A row that is replaced is in both lists, with one number. Each group that changes is compiled,
 * so it fails for a duplicate or an overlap exactly as a build would. The caller has set state.next_row and
 * state.stamp.
 */
larder_status live_edit(live_table *self, live_rows removed, live_rows added, larder_error *error);

/* Within kv's change, or its view for a preview: makes sure that state.surrogate is the highest value in this column.
 */
larder_status live_track_surrogate(live_table *self, size_t column, larder_error *error);

#endif
