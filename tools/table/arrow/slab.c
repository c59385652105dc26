#include "table/arrow/slab.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "table/base/os.h"

enum {
    SLAB_SIZE = 2 * HUGE_PAGE_SIZE,
    LARGEST_SHARED = SLAB_SIZE / 4,
    /* A smaller result is not worth a huge page. */
    GIVEN_BEFORE_SLABS = 256 << 10,
    LEAST_PREFAULTED = 64 << 10,
    ARROW_ALIGNMENT = 64
};

/* It lies at the start of its own memory, in a cache line of its own. */
struct slab {
    atomic_size_t holders;
    size_t used;
    size_t mapped; /* its size; 0 if it is from malloc */
};

static slab *open_slab(size_t room, bool is_mapped)
{
    size_t size = ARROW_ALIGNMENT + room;
    slab *self = is_mapped ? os_map_huge(size) : malloc(size);
    if (self)
        *self = (slab){.holders = 1, .used = ARROW_ALIGNMENT, .mapped = is_mapped ? size : 0};
    return self;
}

static void drop_slab(slab *self)
{
    if (!self || atomic_fetch_sub(&self->holders, 1) > 1)
        return;
    if (self->mapped)
        os_unmap_huge(self, self->mapped);
    else
        free(self);
}

void slab_supply_release(slab_supply *self)
{
    drop_slab(self->current);
    pthread_mutex_destroy(&self->lock);
}

static slab_piece cut_piece(slab *from, size_t room)
{
    if (!from)
        return (slab_piece){0};
    from->used += room;
    return (slab_piece){.data = (char *)from + from->used - room, .capacity = room - BUFFER_SLACK, .holder = from};
}

/* An empty piece where this one should not share a slab, or none can be had. */
static slab_piece cut_shared(slab_supply *supply, size_t room)
{
    slab_piece cut = {0};
    pthread_mutex_lock(&supply->lock);
    supply->given += room;
    if (supply->given > GIVEN_BEFORE_SLABS && room <= LARGEST_SHARED) {
        if (!supply->current || SLAB_SIZE - supply->current->used < room) {
            drop_slab(supply->current);
            supply->current = open_slab(SLAB_SIZE - ARROW_ALIGNMENT, true);
        }
        cut = cut_piece(supply->current, room);
        if (cut.holder)
            atomic_fetch_add(&cut.holder->holders, 1);
    }
    pthread_mutex_unlock(&supply->lock);
    return cut;
}

bool piece_resize(slab_piece *self, size_t capacity, slab_supply *supply)
{
    size_t room = (capacity + BUFFER_SLACK + ARROW_ALIGNMENT - 1) / ARROW_ALIGNMENT * ARROW_ALIGNMENT;
    slab_piece moved = supply ? cut_shared(supply, room) : (slab_piece){0};
    if (!moved.holder)
        moved = cut_piece(open_slab(room, room > LARGEST_SHARED), room);
    if (!moved.holder)
        return false;
    if (supply && room >= LEAST_PREFAULTED)
        os_prefault(moved.data, room); /* for a system that gives no huge pages */
    if ((moved.size = self->size))
        memcpy(moved.data, self->data, self->size);
    drop_slab(self->holder);
    *self = moved;
    return true;
}

char *piece_reserve(slab_piece *self, size_t extra, size_t expected, slab_supply *supply)
{
    size_t needed = self->size + extra;
    if (needed <= self->capacity && self->data)
        return self->data + self->size;
    size_t capacity = expected >= needed + self->size / 4 ? expected : needed + self->size;
    return piece_resize(self, capacity, supply) ? self->data + self->size : NULL;
}

slab_piece piece_share(const slab_piece *self)
{
    if (self->holder)
        atomic_fetch_add(&self->holder->holders, 1);
    return *self;
}

void piece_release(slab_piece *self)
{
    drop_slab(self->holder);
    *self = (slab_piece){0};
}
