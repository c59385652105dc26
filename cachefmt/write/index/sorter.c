#include "write/index/sorter.h"

/* With their items and spare items, the smallest entries take about this many times their own size. */
enum { MEMORY_FOR_EACH_BYTE = 4, SMALLEST_READ = 4 << 10, LARGEST_READ = 256 << 10 };

/* Reads one sorted run back. */
typedef struct {
    sort_item head;
    lrd_buffer bytes;
    size_t next; /* in `bytes`, after the head */
    uint64_t at; /* in the spool, after `bytes` */
    uint64_t end;
} run_reader;

ALWAYS_INLINE sort_item item_of(const uint8_t *bytes, entry_shape shape)
{
    entry self = entry_open(bytes, shape);
    uint64_t hash = to_item_hash(hash_key(self.place.key, INDEX_SEED));
    uint64_t rank = shape.digest ? self.digest : self.row;
    return (sort_item){hash, shape.bounds ? bound_word(self.place.start) : rank, bytes};
}

sorter lrd_sorter_of(entry_shape shape, const larder_draft *beside, size_t memory)
{
    size_t limit = larger(memory / MEMORY_FOR_EACH_BYTE, SMALLEST_READ);
    return (sorter){
        .shape = shape, .limit = beside ? limit : SIZE_MAX, .runs = spool_of(beside, smaller(limit, LARGEST_READ))};
}

__attribute__((flatten)) static larder_status sort_entries(sorter *self, larder_error *error)
{
    self->items.size = self->next_item = 0;
    for (size_t at = 0; at < self->entries.size; at += entry_size(self->entries.data + at)) {
        sort_item *item = lrd_extend(&self->items, sizeof *item);
        if (!item)
            return lrd_fail_memory(error);
        *item = item_of(self->entries.data + at, self->shape);
    }
    sort_item *spare = lrd_refill(&self->spare_items, self->items.size);
    if (!spare)
        return lrd_fail_memory(error);
    lrd_sort_items((sort_item *)self->items.data, spare, self->items.size / sizeof *spare, self->shape);
    return LARDER_OK;
}

static larder_status write_run(sorter *self, larder_error *error)
{
    enum { AHEAD = 8 };
    LRD_TRY(sort_entries(self, error));
    const sort_item *items = (const sort_item *)self->items.data;
    size_t count = self->items.size / sizeof *items;
    for (size_t i = 0; i < count; i++) {
        if (i + AHEAD < count)
            prefetch(items[i + AHEAD].bytes, 0);
        LRD_TRY(spool_put(&self->runs, items[i].bytes, entry_size(items[i].bytes), error));
    }
    self->entries.size = 0;
    uint64_t end = spool_size(&self->runs);
    lrd_put(&self->run_ends, &end, sizeof end);
    return self->run_ends.failed ? lrd_fail_memory(error) : LARDER_OK;
}

larder_status lrd_sorter_settle(sorter *self, larder_error *error)
{
    if (self->entries.failed)
        return lrd_fail_memory(error);
    return self->entries.size < self->limit ? LARDER_OK : write_run(self, error);
}

static bool holds_entry(const run_reader *reader)
{
    size_t left = reader->bytes.size - reader->next;
    return left >= ENTRY_HEAD_SIZE && left >= entry_size(reader->bytes.data + reader->next);
}

/* Sets the head to the run's next entry; its bytes are NULL if there is none. */
static larder_status advance(const sorter *self, run_reader *reader, larder_error *error)
{
    reader->head.bytes = NULL;
    while (!holds_entry(reader)) {
        if (reader->at == reader->end)
            return LARDER_OK;
        reader->bytes.size -= reader->next;
        if (reader->bytes.size)
            memmove(reader->bytes.data, reader->bytes.data + reader->next, reader->bytes.size);
        reader->next = 0;
        size_t share = self->limit / (self->run_ends.size / sizeof(uint64_t));
        size_t size = smaller(reader->end - reader->at, smaller(larger(share, SMALLEST_READ), LARGEST_READ));
        void *room = lrd_extend(&reader->bytes, size);
        if (!room)
            return lrd_fail_memory(error);
        LRD_TRY(lrd_spool_read(&self->runs, reader->at, room, size, error));
        reader->at += size;
    }
    reader->head = item_of(reader->bytes.data + reader->next, self->shape);
    reader->next += entry_size(reader->head.bytes);
    return LARDER_OK;
}

static void sift_down(sorter *self, size_t at)
{
    run_reader *heap = (run_reader *)self->readers.data;
    size_t count = self->readers.size / sizeof *heap;
    run_reader sinking = heap[at];
    for (size_t child = 2 * at + 1; child < count; at = child, child = 2 * at + 1) {
        if (child + 1 < count)
            child += lrd_item_is_before(&heap[child + 1].head, &heap[child].head, self->shape);
        if (!lrd_item_is_before(&heap[child].head, &sinking.head, self->shape))
            break;
        heap[at] = heap[child];
    }
    heap[at] = sinking;
}

static larder_status start_merge(sorter *self, larder_error *error)
{
    const uint64_t *ends = (const uint64_t *)self->run_ends.data;
    size_t count = self->run_ends.size / sizeof *ends;
    for (size_t i = 0; i < count; i++) {
        run_reader *reader = lrd_extend(&self->readers, sizeof *reader);
        if (!reader)
            return lrd_fail_memory(error);
        *reader = (run_reader){.at = i ? ends[i - 1] : 0, .end = ends[i]};
        LRD_TRY(advance(self, reader, error));
    }
    for (size_t i = count / 2; i--;)
        sift_down(self, i);
    self->taken = false;
    return LARDER_OK;
}

larder_status lrd_sorter_sort(sorter *self, larder_error *error)
{
    if (!self->run_ends.size)
        return sort_entries(self, error);
    if (self->entries.size)
        LRD_TRY(write_run(self, error));
    lrd_buffer_release(&self->spare_items); /* the readers take its place */
    return start_merge(self, error);
}

larder_status lrd_sorter_next_merged(sorter *self, const sort_item **item, larder_error *error)
{
    run_reader *heap = (run_reader *)self->readers.data;
    if (self->taken && self->readers.size) {
        LRD_TRY(advance(self, heap, error));
        if (!heap->head.bytes) {
            lrd_buffer_release(&heap->bytes);
            self->readers.size -= sizeof *heap;
            *heap = heap[self->readers.size / sizeof *heap];
        }
        sift_down(self, 0);
    }
    self->taken = true;
    *item = self->readers.size ? &heap->head : NULL;
    return LARDER_OK;
}

void lrd_sorter_empty(sorter *self)
{
    run_reader *readers = (run_reader *)self->readers.data;
    for (size_t i = 0; i < self->readers.size / sizeof *readers; i++)
        lrd_buffer_release(&readers[i].bytes);
    self->readers.size = self->run_ends.size = self->entries.size = self->items.size = self->next_item = 0;
    lrd_spool_empty(&self->runs);
}

void lrd_sorter_release(sorter *self)
{
    lrd_sorter_empty(self);
    lrd_buffer_release(&self->entries);
    lrd_buffer_release(&self->items);
    lrd_buffer_release(&self->spare_items);
    lrd_buffer_release(&self->run_ends);
    lrd_buffer_release(&self->readers);
    lrd_spool_release(&self->runs);
}
