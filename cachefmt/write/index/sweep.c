/*
 * Ranges come in the order of their starts. Those that have started wait in a heap, with the one that wins on top, and
 * each change of the top is a step. One that has ended is dropped when it surfaces, or when the heap is purged.
 */
#include "write/index/shard.h"

enum { SMALLEST_PURGE = 64 };

typedef struct {
    uint64_t priority; /* the higher wins, between ranges that are as wide or where width does not count */
    uint64_t reference;
    row_origin origin;
    size_t bounds_at;
    uint32_t start_size;
    uint32_t end_size; /* 0 if it has no end */
} active_range;

static active_range *heap_of(const sweep *self)
{
    return (active_range *)self->ranges.data;
}

static size_t heap_count(const sweep *self)
{
    return self->ranges.size / sizeof(active_range);
}

static larder_text end_of(const sweep *self, const active_range *range)
{
    const char *end = (const char *)self->bounds.data + range->bounds_at + range->start_size;
    return (larder_text){range->end_size ? end : NULL, range->end_size};
}

/* The ends as they were written, without the zero byte that steps past one. */
static key_range written_range(const shard_builder *self, const active_range *range)
{
    key_range written = {.to = end_of(&self->sweep, range)};
    if (range->start_size)
        written.from = (larder_text){(const char *)self->sweep.bounds.data + range->bounds_at,
                                     range->start_size - !!(self->index->bounds & LARDER_EXCLUDE_FROM)};
    if (range->end_size)
        written.to.size -= !(self->index->bounds & LARDER_EXCLUDE_TO);
    return written;
}

static bool wins(const shard_builder *self, const active_range *a, const active_range *b)
{
    int order = 0;
    if (self->index->kind == LARDER_INDEX_RANGE && self->index->overlaps == LARDER_TIES_NARROWEST)
        order = lrd_key_compare_widths(self->index->probe_rule, written_range(self, a), written_range(self, b));
    return order ? order < 0 : a->priority > b->priority;
}

static uint64_t priority_of(shard_builder *self, const candidate *range)
{
    if (self->index->kind != LARDER_INDEX_RANGE)
        return ++self->sweep.arrivals; /* an inner network or prefix comes after those around it */
    bool last_wins = self->index->overlaps == LARDER_TIES_LAST ||
                     (self->index->overlaps == LARDER_TIES_NARROWEST && self->duplicates == LARDER_TIES_LAST);
    return last_wins ? range->last_row : ~range->origin.row;
}

static void sift_up(shard_builder *self, size_t at, active_range rising)
{
    active_range *heap = heap_of(&self->sweep);
    for (; at && wins(self, &rising, &heap[(at - 1) / 2]); at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = rising;
}

static void pop(shard_builder *self)
{
    active_range *heap = heap_of(&self->sweep);
    self->sweep.ranges.size -= sizeof *heap;
    size_t count = heap_count(&self->sweep);
    size_t at = 0;
    for (size_t child = 1; child < count; at = child, child = 2 * at + 1) {
        child += child + 1 < count && wins(self, &heap[child + 1], &heap[child]);
        heap[at] = heap[child];
    }
    sift_up(self, at, heap[count]);
}

/* Drops the ranges that end by `now`, and the bytes of all that have left. */
static larder_status purge(shard_builder *self, larder_text now)
{
    sweep *state = &self->sweep;
    active_range *heap = heap_of(state);
    size_t count = 0;
    state->spare_bounds.size = 0;
    for (size_t i = 0; i < heap_count(state); i++) {
        active_range range = heap[i];
        if (bound_compare(end_of(state, &range), now) <= 0)
            continue;
        heap[count] = range;
        heap[count++].bounds_at = state->spare_bounds.size;
        lrd_put(&state->spare_bounds, state->bounds.data + range.bounds_at, range.start_size + range.end_size);
    }
    if (state->spare_bounds.failed || !lrd_reserve(&state->spare_bounds, 0))
        return lrd_fail_memory(&self->error);
    lrd_buffer old = state->bounds;
    state->bounds = state->spare_bounds;
    state->spare_bounds = old;
    state->ranges.size = count * sizeof *heap;
    for (size_t i = 1; i < count; i++)
        sift_up(self, i, heap[i]);
    state->until_purge = count + SMALLEST_PURGE;
    return LARDER_OK;
}

static larder_status release_step(shard_builder *self)
{
    sweep *state = &self->sweep;
    bool changes = state->has_step && state->step_reference != state->last_reference;
    state->has_step = false;
    if (!changes)
        return LARDER_OK;
    state->last_reference = state->step_reference;
    return lrd_tree_add(self, lrd_buffer_text(&state->step_bound), (larder_text){NULL, 0}, state->step_reference);
}

/* From `bound` on, the top of the heap is the answer. */
static larder_status step(shard_builder *self, larder_text bound)
{
    sweep *state = &self->sweep;
    if (!state->has_step || !same_text(bound, lrd_buffer_text(&state->step_bound))) {
        LRD_TRY(release_step(self));
        state->step_bound.size = 0;
        lrd_put(&state->step_bound, bound.data, bound.size);
    }
    state->has_step = true;
    state->step_reference = heap_count(state) ? heap_of(state)->reference : 0;
    return state->step_bound.failed ? lrd_fail_memory(&self->error) : LARDER_OK;
}

static bool top_ends_by(const sweep *state, larder_text bound)
{
    return heap_count(state) && heap_of(state)->end_size && bound_compare(end_of(state, heap_of(state)), bound) <= 0;
}

static larder_status sweep_to(shard_builder *self, larder_text bound)
{
    sweep *state = &self->sweep;
    while (top_ends_by(state, bound)) {
        larder_text end = end_of(state, heap_of(state));
        do
            pop(self);
        while (top_ends_by(state, end));
        LRD_TRY(step(self, end));
    }
    if (!heap_count(state))
        state->bounds.size = state->until_purge = 0;
    return LARDER_OK;
}

/* The top is the earliest in the source of the ranges that the new one overlaps. */
static void note_overlap(shard_builder *self, const candidate *range)
{
    const active_range *top = heap_of(&self->sweep);
    larder_text start = range->place.start;
    larder_text end = end_of(&self->sweep, top);
    bool touching = !self->index->bounds && start.size && end.data && end.size == start.size + 1 &&
                    same_bytes(end.data, start.data, start.size);
    bool in_order = top->origin.row < range->origin.row;
    lrd_note_conflict(&self->conflict, (conflict){in_order ? top->origin : range->origin,
                                                  in_order ? range->origin : top->origin, true, touching});
}

larder_status lrd_sweep_add(shard_builder *self, const candidate *range)
{
    sweep *state = &self->sweep;
    const row_key *place = &range->place;
    LRD_TRY(sweep_to(self, place->start));
    if (heap_count(state) && self->index->kind == LARDER_INDEX_RANGE && self->index->overlaps == LARDER_TIES_FAIL)
        note_overlap(self, range);
    if (heap_count(state) && !state->until_purge--)
        LRD_TRY(purge(self, place->start));
    active_range added = {priority_of(self, range),    range->reference,         range->origin, state->bounds.size,
                          (uint32_t)place->start.size, (uint32_t)place->end.size};
    lrd_put(&state->bounds, place->start.data, place->start.size);
    lrd_put(&state->bounds, place->end.data, place->end.size);
    if (state->bounds.failed || !lrd_extend(&state->ranges, sizeof added))
        return lrd_fail_memory(&self->error);
    sift_up(self, heap_count(state) - 1, added);
    return step(self, place->start);
}

larder_status lrd_sweep_finish(shard_builder *self)
{
    LRD_TRY(sweep_to(self, (larder_text){NULL, 0}));
    LRD_TRY(release_step(self));
    self->sweep.ranges.size = self->sweep.last_reference = 0;
    return LARDER_OK;
}

void lrd_sweep_release(shard_builder *self)
{
    lrd_buffer_release(&self->sweep.ranges);
    lrd_buffer_release(&self->sweep.bounds);
    lrd_buffer_release(&self->sweep.spare_bounds);
    lrd_buffer_release(&self->sweep.step_bound);
}
