#include "lookup/fetch/miss_list.h"

enum { MOST_KEYS = 4000000, MOST_KEY_BYTES = 64 << 20 };

bool miss_list_add(miss_list *self, const answer *found, size_t count)
{
    for (size_t i = 0; i < count; i++)
        key_set_prefetch(&self->keys, found[i].key);
    for (size_t i = 0; i < count; i++) {
        size_t known = self->keys.count;
        size_t number = key_set_add(&self->keys, found[i].key);
        if (number == known)
            buffer_append(&self->expiries, &(int64_t){found[i].rows.size ? 0 : found[i].expires}, sizeof(int64_t));
        if (number == SIZE_MAX || self->expiries.failed)
            return false;
    }
    return true;
}

bool miss_list_is_full(const miss_list *self)
{
    return self->keys.count >= MOST_KEYS || self->keys.bytes.size >= MOST_KEY_BYTES;
}

void miss_list_fill(const miss_list *self, int64_t now, answer *const *wanted, size_t count)
{
    const int64_t *expiries = (const int64_t *)(const void *)self->expiries.data;
    for (size_t i = 0; i < count; i++)
        key_set_prefetch(&self->keys, wanted[i]->key);
    for (size_t i = 0; i < count; i++) {
        size_t number = key_set_find(&self->keys, wanted[i]->key);
        if (number != SIZE_MAX && expiries[number] > now) {
            wanted[i]->rows = text_of("");
            wanted[i]->expires = now;
        }
    }
}

void miss_list_release(miss_list *self)
{
    key_set_release(&self->keys);
    buffer_release(&self->expiries);
}
