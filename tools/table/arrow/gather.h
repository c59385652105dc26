/* Copies chosen values of an Arrow array of any type, for a lookup that drops or repeats rows. */
#ifndef TABLE_ARROW_GATHER_H
#define TABLE_ARROW_GATHER_H

#include "table/arrow/nodes.h"

typedef struct {
    const int64_t *items;
    size_t count;
    int64_t shift; /* added to each */
} arrow_picks;

/* `from` lies in `owner`. What can be shared is shared. */
larder_status arrow_array_gather(arrow_array *self, const arrow_array *from, const arrow_schema *field,
                                 arrow_picks picks, arrow_batch *owner, slab_supply *slabs, larder_error *error);

#endif
