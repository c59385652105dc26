#include "table/live/sorter.h"

#include <stdlib.h>

#include "table/live/records.h"

enum { SMALLEST_PIECE = 4 << 10, LARGEST_PIECE = 256 << 10, ITEMS_AHEAD = 8 };

/* Before each entry's name and value. */
typedef struct {
    uint32_t name_size;
    uint32_t value_size;
} entry_head;

typedef struct {
    uint64_t prefix; /* of the name: most comparisons need no more */
    size_t offset;
} item;

typedef struct {
    uint64_t start;
    uint64_t end;
    uint64_t read;
    buffer window;
    size_t used;
    kv_entry current;
} run;

static entry_head head_at(const char *bytes)
{
    entry_head head;
    memcpy(&head, bytes, sizeof head);
    return head;
}

static size_t size_at(const char *bytes)
{
    entry_head head = head_at(bytes);
    return sizeof head + head.name_size + head.value_size;
}

static kv_entry entry_at(const char *bytes)
{
    entry_head head = head_at(bytes);
    const char *name = bytes + sizeof head;
    return (kv_entry){{name, head.name_size}, {name + head.name_size, head.value_size}};
}

static int compare_items(const void *a, const void *b, void *bytes)
{
    const item *left = a;
    const item *right = b;
    if (left->prefix != right->prefix)
        return left->prefix < right->prefix ? -1 : 1;
    int order = text_compare(entry_at((char *)bytes + left->offset).name, entry_at((char *)bytes + right->offset).name);
    return order ? order : (left->offset > right->offset) - (left->offset < right->offset);
}

static void sort_items(sorter *self)
{
    if (self->items.size)
        qsort_r(self->items.data, self->items.size / sizeof(item), sizeof(item), compare_items, self->bytes.data);
    self->next_item = 0;
}

/* NULL after the last. */
static const char *take_item(sorter *self)
{
    const item *items = (const item *)(const void *)self->items.data;
    size_t count = self->items.size / sizeof *items;
    if (self->next_item + ITEMS_AHEAD < count)
        __builtin_prefetch(self->bytes.data + items[self->next_item + ITEMS_AHEAD].offset);
    return self->next_item < count ? self->bytes.data + items[self->next_item++].offset : NULL;
}

static larder_status write_run(sorter *self, larder_error *error)
{
    run added = {.start = self->written, .end = self->written + self->bytes.size};
    buffer_append(&self->runs, &added, sizeof added);
    if (self->runs.failed)
        return fail_memory(error);
    larder_status status = self->written ? LARDER_OK : os_open_temporary(&self->file, error);
    buffer piece = {0};
    sort_items(self);
    for (const char *entry = take_item(self); !status && entry;) {
        for (piece.size = 0; entry && piece.size < LARGEST_PIECE; entry = take_item(self))
            buffer_append(&piece, entry, size_at(entry));
        status = piece.failed ? fail_memory(error) : os_write(&self->file, piece.data, piece.size, error);
    }
    buffer_release(&piece);
    self->written = added.end;
    self->bytes.size = self->items.size = 0;
    return status;
}

larder_status sorter_add(sorter *self, larder_text name, larder_text head, larder_text rest, larder_error *error)
{
    char prefix[NUMBER_SIZE] = {0};
    memcpy(prefix, name.data, name.size < sizeof prefix ? name.size : sizeof prefix);
    item added = {number_get((larder_text){prefix, sizeof prefix}), self->bytes.size};
    entry_head sizes = {(uint32_t)name.size, (uint32_t)(head.size + rest.size)};
    buffer_append(&self->items, &added, sizeof added);
    buffer_append(&self->bytes, &sizes, sizeof sizes);
    buffer_append(&self->bytes, name.data, name.size);
    buffer_append(&self->bytes, head.data, head.size);
    buffer_append(&self->bytes, rest.data, rest.size);
    if (self->items.failed || self->bytes.failed)
        return fail_memory(error);
    return self->bytes.size + self->items.size < self->memory ? LARDER_OK : write_run(self, error);
}

/* Sees that the run's window has `needed` bytes that are not used yet. */
static larder_status read_ahead(const sorter *self, run *from, size_t needed, larder_error *error)
{
    buffer *window = &from->window;
    size_t held = window->size - from->used;
    if (held >= needed)
        return LARDER_OK;
    if (held)
        memmove(window->data, window->data + from->used, held);
    window->size = held;
    from->used = 0;
    size_t wanted = self->memory / (self->runs.size / sizeof(run));
    wanted = wanted < SMALLEST_PIECE ? SMALLEST_PIECE : wanted > LARGEST_PIECE ? LARGEST_PIECE : wanted;
    wanted = wanted < needed ? needed : wanted;
    wanted = wanted < from->end - from->read ? wanted : (size_t)(from->end - from->read);
    char *room = buffer_reserve(window, wanted);
    size_t got = 0;
    larder_status status = room ? os_read_at(&self->file, from->read, room, wanted, &got, error) : fail_memory(error);
    from->read += got;
    window->size += got;
    return !status && window->size < needed ? fail(error, LARDER_SYSTEM, "a temporary file was cut short") : status;
}

/* Gives LARDER_MISS at the end of the run. */
static larder_status advance(const sorter *self, run *from, larder_error *error)
{
    if (from->read == from->end && from->used == from->window.size)
        return LARDER_MISS;
    larder_status status = read_ahead(self, from, sizeof(entry_head), error);
    size_t size = status ? 0 : size_at(from->window.data + from->used);
    if (status || (status = read_ahead(self, from, size, error)))
        return status;
    from->current = entry_at(from->window.data + from->used);
    from->used += size;
    return LARDER_OK;
}

static bool comes_before(const run *left, const run *right)
{
    int order = text_compare(left->current.name, right->current.name);
    return order ? order < 0 : left < right;
}

static void sift_down(run **heap, size_t count, size_t at)
{
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && comes_before(heap[child + 1], heap[child]);
        if (comes_before(heap[at], heap[child]))
            return;
        run *lower = heap[at];
        heap[at] = heap[child];
        heap[child] = lower;
    }
}

larder_status sorter_rewind(sorter *self, larder_error *error)
{
    self->has_given = false;
    if (!self->written) {
        sort_items(self);
        return LARDER_OK;
    }
    larder_status status = self->items.size ? write_run(self, error) : LARDER_OK;
    buffer_release(&self->bytes);
    buffer_release(&self->items);
    size_t count = self->runs.size / sizeof(run);
    run **heap = (run **)buffer_array(&self->heap, count, sizeof(run *));
    if (status || !heap)
        return status ? status : fail_memory(error);
    for (size_t i = count; !status && i-- > 0;) {
        run *each = heap[i] = (run *)(void *)self->runs.data + i;
        each->read = each->start;
        each->used = each->window.size = 0;
        if (!(status = advance(self, each, error)))
            sift_down(heap, count, i);
    }
    self->heap.size = count * sizeof(run *);
    return status;
}

larder_status sorter_next(sorter *self, kv_entry *entry, larder_error *error)
{
    *entry = (kv_entry){0};
    if (!self->written) {
        const char *next = take_item(self);
        if (next)
            *entry = entry_at(next);
        return LARDER_OK;
    }
    run **heap = (run **)(void *)self->heap.data;
    size_t count = self->heap.size / sizeof(run *);
    if (count && self->has_given) {
        larder_status status = advance(self, heap[0], error);
        if (status == LARDER_MISS)
            heap[0] = heap[--count];
        else if (status)
            return status;
        self->heap.size = count * sizeof(run *);
        sift_down(heap, count, 0);
    }
    self->has_given = true;
    if (count)
        *entry = heap[0]->current;
    return LARDER_OK;
}

void sorter_release(sorter *self)
{
    for (size_t i = 0; i < self->runs.size / sizeof(run); i++)
        buffer_release(&((run *)(void *)self->runs.data)[i].window);
    buffer_release(&self->bytes);
    buffer_release(&self->items);
    buffer_release(&self->runs);
    buffer_release(&self->heap);
    os_close(&self->file);
    *self = (sorter){.memory = self->memory};
}
