/* Sorts any number of entries by name in bounded memory. Those with one name stay in the order of their adding. */
#ifndef TABLE_LIVE_SORTER_H
#define TABLE_LIVE_SORTER_H

#include "table/base/os.h"
#include "table/live/kv.h"

enum { SORTER_MEMORY = 64 << 20 };

/* All zeros but `memory` to begin. */
typedef struct {
    size_t memory; /* past this many bytes, entries go to a temporary file, as one sorted run */
    buffer bytes;  /* of the entries that are in no run */
    buffer items;  /* one for each of those */
    size_t next_item;
    os_file file;
    uint64_t written;
    buffer runs;
    buffer heap; /* the runs that have entries left */
    bool has_given;
} sorter;

/* The value is `head` and then `rest`. No part may be longer than a row. */
larder_status sorter_add(sorter *self, larder_text name, larder_text head, larder_text rest, larder_error *error);

/* After the last add: goes to the first entry. It may be called again. */
larder_status sorter_rewind(sorter *self, larder_error *error);

/* The entry lives until the next call. Its name is NULL after the last. */
larder_status sorter_next(sorter *self, kv_entry *entry, larder_error *error);

/* Leaves it empty, and ready for use. */
void sorter_release(sorter *self);

#endif
