#include "lookup/change/change_set.h"

#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "table/base/os.h"

enum { PREFETCH_DISTANCE = 16, SLOTS_FOR_EACH_FILTER_WORD = 8 };

typedef struct change_slot {
    uint64_t hash;
    change *last; /* of the group; NULL if the slot is free */
} change_slot;

static uint64_t hash_of(const change_set *set, larder_text identity)
{
    return XXH3_64bits_withSeed(identity.data, identity.size, set->seed);
}

static uint64_t *filter_word(const change_set *set, uint64_t hash)
{
    return &set->filter[(hash & set->slot_mask) / SLOTS_FOR_EACH_FILTER_WORD];
}

static uint64_t filter_bits(uint64_t hash)
{
    return UINT64_C(1) << (hash >> 58) | UINT64_C(1) << (hash >> 52 & 63);
}

/* The slot of an identity, or the free one where it would go. */
static change_slot *find_slot(const change_set *set, uint64_t hash, larder_text identity)
{
    for (size_t at = hash;; at++) {
        change_slot *slot = &set->slots[at & set->slot_mask];
        if (!slot->last || (slot->hash == hash && text_equal(slot->last->identity, identity)))
            return slot;
    }
}

const change *changes_find(const change_set *set, larder_text identity)
{
    uint64_t hash = hash_of(set, identity);
    if (filter_bits(hash) & ~*filter_word(set, hash))
        return NULL;
    const change *last = find_slot(set, hash, identity)->last;
    return last ? last->first : NULL;
}

void change_piece_free(change_piece *self)
{
    if (!self)
        return;
    rows_release(&self->table);
    buffer_release(&self->identities);
    free(self);
}

void changes_release(change_set *set)
{
    change_piece **pieces = (change_piece **)(void *)set->pieces.data;
    for (size_t i = 0; i < set->pieces.size / sizeof(change_piece *); i++)
        change_piece_free(pieces[i]);
    buffer_release(&set->pieces);
    buffer_release(&set->item_memory);
    free(set->slots);
    free(set->filter);
    *set = (change_set){0};
}

larder_status changes_add(change_set *set, change_piece *piece, const change *items, size_t count, larder_error *error)
{
    buffer_append(&set->pieces, (const void *)&piece, sizeof(change_piece *));
    if (set->pieces.failed)
        change_piece_free(piece);
    else
        buffer_append(&set->item_memory, items, count * sizeof *items);
    return set->pieces.failed || set->item_memory.failed ? fail_memory(error) : LARDER_OK;
}

static larder_status make_table(change_set *set, larder_error *error)
{
    if (!buffer_reserve(&set->item_memory, 0))
        return fail_memory(error);
    set->items = (change *)(void *)set->item_memory.data;
    set->count = set->item_memory.size / sizeof *set->items;
    size_t slot_count = 1024;
    while (slot_count < 2 * set->count)
        slot_count *= 2;
    set->slot_mask = slot_count - 1;
    set->slots = calloc(slot_count, sizeof *set->slots);
    set->filter = calloc(slot_count / SLOTS_FOR_EACH_FILTER_WORD, sizeof *set->filter);
    return set->slots && set->filter ? os_random(&set->seed, error) : fail_memory(error);
}

larder_status changes_group(change_set *set, bool one_for_each, larder_error *error)
{
    larder_status status = make_table(set, error);
    if (status)
        return status;
    for (size_t i = 0; i < set->count; i++)
        set->items[i].hash = hash_of(set, set->items[i].identity);
    for (size_t i = 0; i < set->count; i++) {
        change *item = &set->items[i];
        if (i + PREFETCH_DISTANCE < set->count)
            __builtin_prefetch(&set->slots[item[PREFETCH_DISTANCE].hash & set->slot_mask]);
        change_slot *slot = find_slot(set, item->hash, item->identity);
        item->first = slot->last ? slot->last->first : item;
        item->is_repeat = slot->last && one_for_each;
        if (item->is_repeat)
            continue;
        if (slot->last)
            slot->last->next = item;
        *slot = (change_slot){item->hash, item};
        *filter_word(set, item->hash) |= filter_bits(item->hash);
    }
    return LARDER_OK;
}
