/* The input's own columns in a batch of the output: slices while rows map one to one, and else gathered. */
#ifndef TABLE_ARROW_PASSED_H
#define TABLE_ARROW_PASSED_H

#include "table/arrow/nodes.h"
#include "table/rows.h"

/* The input's row, from 0, for each row of the batch. They all come from one chunk. All zeros is empty. */
typedef struct {
    int64_t first;
    size_t count;
    buffer picks; /* int64_t; empty while they count up from `first` */
} passed_rows;

/* False if memory ran out, here and below. */
bool passed_add(passed_rows *self, const view *from);

/* `input` is the batch that has the rows, and `field` describes its column. */
larder_status passed_column(const passed_rows *self, arrow_batch *input, size_t column, const arrow_schema *field,
                            slab_supply *slabs, arrow_array *out, larder_error *error);

/* The numbers themselves, as a column. */
bool passed_numbers(passed_rows *self, slab_supply *slabs, arrow_array *out);

static inline void passed_empty(passed_rows *self)
{
    self->count = self->picks.size = 0;
}

#endif
