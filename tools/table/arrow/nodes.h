/* Arrow arrays and schemas of our own making. After a failure, the caller still releases the root. */
#ifndef TABLE_ARROW_NODES_H
#define TABLE_ARROW_NODES_H

#include <stdatomic.h>

#include "table/arrow/slab.h"
#include "table/arrow/types.h"

/* One batch of the input. It lives as long as any array that shares its memory. */
typedef struct arrow_batch {
    atomic_size_t holders;
    arrow_array array;
    uint64_t first_row; /* from 0 */
    struct arrow_batch *next;
} arrow_batch;

void arrow_batch_drop(arrow_batch *self);

/* Its buffers are NULL, and its children are still to be made. `shares` may be NULL. False if memory ran out. */
bool arrow_array_make(arrow_array *self, int64_t length, int64_t buffer_count, int64_t child_count,
                      arrow_batch *shares);

/* Room for a dictionary, which is still to be made. */
arrow_array *arrow_array_add_dictionary(arrow_array *self);

/* Makes a piece one of the array's buffers; at most five. The array releases it. */
void arrow_array_adopt(arrow_array *self, int64_t number, slab_piece bytes);

/* Likewise with a new piece, which the caller fills. NULL if memory ran out. */
void *arrow_array_add_buffer(arrow_array *self, int64_t number, size_t size, slab_supply *supply);

/* The whole of an array that lies in `owner`, with no copy. */
bool arrow_array_share(arrow_array *self, const arrow_array *from, arrow_batch *owner);

/* Likewise for `length` of its values, from `first` on. */
bool arrow_array_slice(arrow_array *self, const arrow_array *from, const arrow_schema *field, int64_t first,
                       int64_t length, arrow_batch *owner);

/*
 * For an array of views that shares another's data: empties or drops the buffers before and after those that it uses.
 * A long column may have thousands, and a consumer works on each that is listed in each batch.
 */
bool arrow_array_trim_views(arrow_array *self);

/* Copies the strings. The children, and any dictionary, are still to be made. */
bool arrow_schema_make(arrow_schema *self, const char *format, const char *name, const char *metadata,
                       int64_t child_count);
arrow_schema *arrow_schema_add_dictionary(arrow_schema *self);
bool arrow_schema_copy(arrow_schema *self, const arrow_schema *from, const char *name);

#endif
