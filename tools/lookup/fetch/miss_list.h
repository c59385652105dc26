/* Keys that are known to have no rows, each until some time. All zeros is empty. */
#ifndef LOOKUP_FETCH_MISS_LIST_H
#define LOOKUP_FETCH_MISS_LIST_H

#include "lookup/fetch/answers.h"

typedef struct {
    key_set keys;
    buffer expiries; /* int64_t, for each key; 0 if it has rows */
} miss_list;

/* A key's first answer counts, so one with rows hides a miss that is added later. False if memory ran out. */
bool miss_list_add(miss_list *self, const answer *found, size_t count);
bool miss_list_is_full(const miss_list *self);

/* The answers that it gives expire at once: they are in memory already, and need not be remembered again. */
void miss_list_fill(const miss_list *self, int64_t now, answer *const *wanted, size_t count);
void miss_list_release(miss_list *self);

#endif
