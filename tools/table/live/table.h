/*
 * A table that changes while others read it, in LMDB or in Redis. Each index keeps the rows of one key together, as
 * one entry, so a search costs one read. spec/live.md gives the layout.
 */
#ifndef TABLE_LIVE_TABLE_H
#define TABLE_LIVE_TABLE_H

#include "table/live/kv.h"
#include "table/live/records.h"
#include "table/location.h"
#include "table/rows.h"

typedef struct {
    uint64_t stamp; /* changes whenever a key that had rows may have other rows */
    uint64_t rows;
    uint64_t next_row;       /* rows are numbered from 1, in source order, and keep their numbers */
    int64_t changed;         /* seconds since 1970 */
    size_t surrogate_column; /* SIZE_MAX until an insert has numbered one */
    int64_t surrogate;       /* the highest value that that column has had */
} live_state;

/* One connection, for one thread at a time. All zeros may be closed. */
typedef struct {
    const char *name;
    cancel_check cancel;
    kv *kv;
    larder_layout layout;
    buffer digest; /* of the layout */
    const char *source;
    live_state state;    /* as of the last read */
    larder_text *values; /* room for one row */
    larder_encoder *encoder;
    buffer bytes;
    arena memory;
    arena scratch; /* what was read; the caller empties it */
} live_table;

bool is_live_format(const table_format *format);

/* `text` outlives the table. */
larder_status live_open(live_table *self, const char *text, cancel_check cancel, larder_error *error);
/* One more connection to a table, which must still have the same layout. It reads nothing of `first` that changes. */
larder_status live_open_again(live_table *self, const live_table *first, larder_error *error);
void live_close(live_table *self);

/* For a build: connects, and gives the rows of the table that would be replaced, which may be damaged or missing. */
larder_status live_open_to_replace(live_table *self, const char *text, cancel_check cancel, uint64_t *old_rows,
                                   larder_error *error);

/* Then, with `layout`, `source` and `state` set, and within kv's replace: writes the entries that describe a table. */
larder_status live_write_description(live_table *self, larder_error *error);

/* Within kv's change. */
larder_status live_write_state(live_table *self, larder_error *error);

/* The rows under one name, in order. All zeros is none. */
typedef struct {
    larder_text numbers;
    larder_text rows; /* records */
} live_group;

typedef struct {
    uint64_t number;
    larder_text record;
} live_row;

/* Moves past a group's first row, and leaves its values in self->values. The group has rows while numbers.size > 0. */
larder_status live_group_take(live_table *self, live_group *group, live_row *row, larder_error *error);

/* Adds the rows that `records` hold. Any thread may call it, with its own room for one row's values. */
larder_status live_add_rows(const live_table *self, larder_text records, rows *into, larder_text *values,
                            larder_error *error);

/* Appends the name of a key's group. */
void live_name_key(size_t index, larder_text canonical, buffer *out);

/* The name of the group of the row in self->values, in self->bytes. It is empty if this index leaves the row out. */
larder_status live_name_row(live_table *self, size_t index, uint64_t number, larder_text *name, larder_error *error);

/* Brings `state` up to date too. It fails if the table has gone, or now has another layout: that is never a miss. */
larder_status live_read(live_table *self, const larder_text *names, size_t count, live_group *groups,
                        larder_error *error);

/* For qsort and bsearch: by number. */
int live_row_compare(const void *a, const void *b);

/* A scan of one index's groups. The caller releases its position. */
kv_scan live_scan_start(size_t index);

/* Sets `entries` to the next few groups, as kv_entry, and `state` to one that is no older than they are. */
larder_status live_scan_step(live_table *self, kv_scan *scan, buffer *entries, arena *memory, larder_error *error);

/* Checks one of those. Any thread may call it. */
larder_status live_decode_group(const live_table *self, kv_entry entry, live_group *group, larder_error *error);

/* The row's values are in the table's `values`. */
typedef larder_status (*live_visit)(void *context, live_row row, larder_error *error);

/* Visits every row, in any order and perhaps twice. They are of one state within kv's view or change. */
larder_status live_visit_rows(live_table *self, live_visit visit, void *context, larder_error *error);

/* Fails unless a table in which this many rows were found is whole. */
larder_status live_check_count(const live_table *self, uint64_t count, larder_error *error);

/* Within kv's change or replace. A group with no rows is deleted. */
larder_status live_write_group(live_table *self, larder_text name, live_group group, larder_error *error);

#endif
