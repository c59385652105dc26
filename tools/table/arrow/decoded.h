/*
 * Where a lookup's keys repeat, it picks the same lasting rows of its table again and again (see rows.h). Such rows are
 * converted once, and their values are then only gathered. Views share the bytes of long strings with all the arrays
 * before them. Those bytes are a copy, so no array depends on the cache's file.
 */
#ifndef TABLE_ARROW_DECODED_H
#define TABLE_ARROW_DECODED_H

#include "table/arrow/builder.h"

/* One column of one table. All zeros is empty. */
typedef struct {
    uint64_t era;
    size_t seen;     /* the table's lasting rows at the view before */
    size_t lasting;  /* the rows that are converted for good; those after them are converted for each view */
    size_t alike;    /* the rows that decoded_same_nulls has found to be so */
    bool has_failed; /* a lasting row did not fit the type or the memory */
    slab_piece values;
    slab_piece data;
    buffer is_valid; /* a byte for each row */
    key_set words;   /* of a dictionary, whose numbers are the `values` */
    buffer indices;  /* int32_t: for each word, its place in the dictionary of the array in hand */
} decoded_column;

/*
 * Catches up with the column's table. False if the builder must take this view from text instead, which is also what
 * reports a value that does not fit, or lack of memory.
 */
bool decoded_update(decoded_column *self, const view *from, size_t column, arrow_builder *into, arena *scratch);

/* Whether the two, which are up to date with one table, have their NULLs in the same rows. Always the same two. */
bool decoded_same_nulls(decoded_column *self, const decoded_column *other);

/* For up to a tile of the table's rows: a bit for each that is not NULL; and their values. */
uint64_t decoded_valid(const decoded_column *self, const uint32_t *picks, size_t count);
bool decoded_gather(const decoded_column *self, const uint32_t *picks, size_t count, uint64_t valid,
                    arrow_builder *into, arena *scratch);

void decoded_release(decoded_column *self);

#endif
