#include "table/arrow/slab.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "table/base/os.h"

enum {
    SLAB_SIZE = 2 * HUGE_PAGE_SIZE,
    LARGEST_SHARED = SLAB_SIZE / 3,
    /* A smaller result is not worth a huge page. */
    GIVEN_BEFORE_SLABS = 256 << 10,
    LEAST_PREFAULTED = 64 << 10,
    MOST_SPARE_PAGES = 256,
    ARROW_ALIGNMENT = 64
};

/* It lies at the start of its own memory, in a cache line of its own. */
struct slab {
    atomic_size_t holders;
    size_t used;
    size_t mapped; /* its size; 0 if it is from malloc */
};

/*
 * Memory that was given back, for later results: having the kernel clear fresh pages takes as long as filling them.
 * The kernel may take these pages whenever it needs memory, so each entry is an address plus its number of huge pages.
 */
static _Atomic(char *) spares[MOST_SPARE_PAGES / 2];
static atomic_size_t spare_pages;

static size_t huge_pages_for(size_t size)
{
    return (size + HUGE_PAGE_SIZE - 1) / HUGE_PAGE_SIZE;
}

/* A spare of another size that is in the way goes, so that such ones cannot fill the list for good. */
static void *take_pages(size_t count)
{
    for (int is_any = 0; is_any < 2; is_any++) {
        for (size_t i = 0; i < COUNT_OF(spares); i++) {
            char *spare = spares[i];
            size_t own_count = (uintptr_t)spare % HUGE_PAGE_SIZE;
            if (!spare || (own_count != count && !is_any) || !atomic_compare_exchange_strong(&spares[i], &spare, NULL))
                continue;
            atomic_fetch_sub(&spare_pages, own_count);
            if (own_count == count)
                return spare - count;
            os_unmap_huge(spare - own_count, own_count);
            break;
        }
    }
    return os_map_huge(count);
}

static void give_pages(char *pages, size_t count)
{
    if (atomic_fetch_add(&spare_pages, count) + count <= MOST_SPARE_PAGES && os_disuse_huge(pages, count))
        for (size_t i = 0; i < COUNT_OF(spares); i++)
            if (!spares[i] && atomic_compare_exchange_strong(&spares[i], &(char *){NULL}, pages + count))
                return;
    atomic_fetch_sub(&spare_pages, count);
    os_unmap_huge(pages, count);
}

static slab *open_slab(size_t room, bool is_mapped)
{
    size_t size = ARROW_ALIGNMENT + room;
    slab *self = is_mapped ? take_pages(huge_pages_for(size)) : malloc(size);
    if (self)
        *self = (slab){.holders = 1, .used = ARROW_ALIGNMENT, .mapped = is_mapped ? size : 0};
    return self;
}

static void drop_slab(slab *self)
{
    if (!self || atomic_fetch_sub(&self->holders, 1) > 1)
        return;
    if (self->mapped)
        give_pages((char *)self, huge_pages_for(self->mapped));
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
    moved.size = self->size;
    if (self->data)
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
