/* The changes of an update, grouped by identity. A group replaces all rows of its identity. */
#ifndef LOOKUP_CHANGE_SET_H
#define LOOKUP_CHANGE_SET_H

#include "table/rows.h"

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

/* What the changes of one batch point into. */
typedef struct {
    rows table;
    buffer identities;
} change_piece;

void change_piece_free(change_piece *self);

/* All zeros is empty. */
typedef struct {
    change *items; /* in source order */
    size_t count;
    struct change_slot *slots;
    size_t slot_mask;
    uint64_t *filter; /* rules most other identities out, and is small enough to stay in a core's cache */
    uint64_t seed;
    buffer item_memory;
    buffer pieces;
} change_set;

/* Takes over `piece`, even if it fails. The changes need only their identities and rows. */
larder_status changes_add(change_set *set, change_piece *piece, const change *items, size_t count, larder_error *error);

/* After the last changes_add. With `one_for_each`, any change of an identity but the first is a repeat. */
larder_status changes_group(change_set *set, bool one_for_each, larder_error *error);

void changes_release(change_set *set);

/* The first change of an identity's group, or NULL. Any thread may call it. */
const change *changes_find(const change_set *set, larder_text identity);

#endif
