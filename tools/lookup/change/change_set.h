/* The changes of an update, read whole, checked, and grouped by identity. A group replaces all rows of its identity. */
#ifndef LOOKUP_CHANGE_SET_H
#define LOOKUP_CHANGE_SET_H

#include "lookup/change/identity.h"
#include "lookup/change/update.h"

typedef struct change change;
struct change {
    larder_text identity;
    uint64_t hash;
    const rows *table; /* with the target's columns; when deleting, those outside the identity are NULL */
    uint32_t row;
    bool is_repeat; /* it adds nothing to an earlier change, and is in no group */
    change *first;  /* of its group, which may be itself */
    change *next;   /* in its group, in source order */
};

/* All zeros is empty. */
typedef struct {
    change *items; /* in source order */
    size_t count;
    struct change_slot *slots;
    size_t slot_mask;
    uint64_t
        *filter; /* two bits for each identity: it rules most others out, and is small enough to stay near the core */
    uint64_t seed;
    buffer item_memory;
    buffer pieces;
} change_set;

/* Reads plan->changes for a table with this layout. Sets rows_in, skipped_rows and repeated. */
larder_status changes_read(const update_plan *plan, const larder_layout *layout, size_t index, change_set *set,
                           update_result *result, larder_error *error);
void changes_release(change_set *set);

/* The first change of an identity's group, or NULL. Any thread may call it. */
const change *changes_find(const change_set *set, larder_text identity);

#endif
