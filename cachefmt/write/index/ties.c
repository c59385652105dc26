/* Settles the rows that have one key and the same bounds, and hands each answer to the stage for its index's kind. */
#include "write/index/shard.h"

enum { ENTRIES_BETWEEN_POLLS = 1 << 16 };

typedef struct {
    shard_builder *builder;
    const sort_item *item; /* the next; NULL at the end */
    entry next;            /* its entry */
    unsigned until_poll;
} entry_stream;

ALWAYS_INLINE larder_status advance(entry_stream *stream)
{
    shard_builder *self = stream->builder;
    if (UNLIKELY(!--stream->until_poll)) {
        stream->until_poll = ENTRIES_BETWEEN_POLLS;
        LRD_TRY(check_cancelled(self->writer, &self->error));
    }
    LRD_TRY(sorter_next(&self->sorted, &stream->item, &self->error));
    if (stream->item)
        stream->next = entry_open(stream->item->bytes, self->sorted.shape);
    return LARDER_OK;
}

ALWAYS_INLINE bool next_has_key(const entry_stream *stream, uint64_t hash, larder_text key)
{
    return stream->item && stream->item->hash == hash && same_text(stream->next.place.key, key);
}

ALWAYS_INLINE bool next_is_tied(const entry_stream *stream, uint64_t hash, const row_key *place)
{
    return next_has_key(stream, hash, place->key) && same_text(stream->next.place.start, place->start) &&
           same_text(stream->next.place.end, place->end);
}

static larder_status compare_rows(shard_builder *self, uint64_t first, uint64_t second, bool *identical)
{
    LRD_TRY(lrd_read_back(&self->compared[0], self->writer, first, &self->error));
    LRD_TRY(lrd_read_back(&self->compared[1], self->writer, second, &self->error));
    const uint8_t *a = self->compared[0].row;
    const uint8_t *b = self->compared[1].row;
    size_t columns = self->writer->layout.column_count;
    size_t size = row_size(a, columns);
    *identical = size == row_size(b, columns) && memcmp(a + SEAL_SIZE, b + SEAL_SIZE, size - SEAL_SIZE) == 0;
    return LARDER_OK;
}

/* ---- Keeping one row: the entries come in source order ---- */

static larder_status keep_one(entry_stream *stream, uint64_t hash, candidate *answer)
{
    shard_builder *self = stream->builder;
    do {
        const entry *next = &stream->next;
        uint64_t earliest = self->conflict.second.row;
        bool identical = true;
        if (self->duplicates == LARDER_TIES_FAIL && (!earliest || next->row <= earliest))
            LRD_TRY(compare_rows(self, answer->reference, next->row, &identical));
        if (!identical) {
            bool overlap = self->index->kind == LARDER_INDEX_RANGE && self->index->overlaps == LARDER_TIES_FAIL;
            lrd_note_conflict(&self->conflict, (conflict){answer->origin, {next->row, next->line}, overlap, false});
        }
        if (self->duplicates == LARDER_TIES_LAST)
            answer->reference = next->row;
        answer->last_row = next->row;
        LRD_TRY(advance(stream));
    } while (next_is_tied(stream, hash, &answer->place));
    return LARDER_OK;
}

/* ---- Keeping all rows: the entries come by digest, and are sorted again ---- */

static larder_status keep_if_new(shard_builder *self, uint64_t row)
{
    const uint64_t *others = (const uint64_t *)self->distinct_rows.data;
    bool identical = false;
    for (size_t i = 0; i < self->distinct_rows.size / sizeof *others && !identical; i++)
        LRD_TRY(compare_rows(self, others[i], row, &identical));
    if (identical)
        return LARDER_OK;
    lrd_put(&self->distinct_rows, &row, sizeof row);
    entry kept = {.place.key = {"", 0}, .row = row};
    if (self->distinct_rows.failed || !entry_put(&self->kept_rows.entries, self->kept_rows.shape, &kept))
        return lrd_fail_memory(&self->error);
    return lrd_sorter_settle(&self->kept_rows, &self->error);
}

static larder_status list_kept_rows(shard_builder *self, uint64_t *reference)
{
    LRD_TRY(lrd_sorter_sort(&self->kept_rows, &self->error));
    uint64_t list = next_node_reference(self);
    uint64_t rows[LONGEST_LIST_NODE] = {0};
    size_t count = 0;
    for (;;) {
        const sort_item *item = NULL;
        LRD_TRY(sorter_next(&self->kept_rows, &item, &self->error));
        if (!item)
            break;
        if (count == LONGEST_LIST_NODE) {
            LRD_TRY(lrd_put_list(self, rows, count, false));
            count = 0;
        }
        rows[count++] = item->rank;
    }
    bool alone = count == 1 && list == next_node_reference(self);
    *reference = alone ? rows[0] : list;
    return alone ? LARDER_OK : lrd_put_list(self, rows, count, true);
}

static larder_status keep_all(entry_stream *stream, uint64_t hash, uint64_t digest, candidate *answer)
{
    shard_builder *self = stream->builder;
    lrd_sorter_empty(&self->kept_rows);
    self->distinct_rows.size = 0;
    LRD_TRY(keep_if_new(self, answer->reference));
    do {
        const entry *next = &stream->next;
        if (next->digest != digest)
            self->distinct_rows.size = 0;
        digest = next->digest;
        LRD_TRY(keep_if_new(self, next->row));
        if (next->row < answer->origin.row)
            answer->origin = (row_origin){next->row, next->line};
        answer->last_row = larger(answer->last_row, next->row);
        LRD_TRY(advance(stream));
    } while (next_is_tied(stream, hash, &answer->place));
    return list_kept_rows(self, &answer->reference);
}

/* ---- Keys ---- */

/* Takes the next entry, and all that are tied with it. The answer's texts live until the next call. */
ALWAYS_INLINE larder_status take_candidate(entry_stream *stream, uint64_t hash, candidate *answer)
{
    shard_builder *self = stream->builder;
    entry first = stream->next;
    if (self->sorted.run_ends.size) { /* a merged entry lasts only until the next is taken */
        self->first_entry.size = 0;
        lrd_put(&self->first_entry, stream->item->bytes, entry_size(stream->item->bytes));
        if (self->first_entry.failed)
            return lrd_fail_memory(&self->error);
        first = entry_open(self->first_entry.data, self->sorted.shape);
    }
    *answer = (candidate){first.place, first.row, {first.row, first.line}, first.row};
    LRD_TRY(advance(stream));
    if (LIKELY(!next_is_tied(stream, hash, &answer->place)))
        return LARDER_OK;
    return self->duplicates == LARDER_TIES_ALL ? keep_all(stream, hash, first.digest, answer)
                                               : keep_one(stream, hash, answer);
}

static larder_status take_key(entry_stream *stream, uint64_t hash, uint64_t *reference)
{
    candidate answer;
    LRD_TRY(take_candidate(stream, hash, &answer));
    *reference = answer.reference;
    return LARDER_OK;
}

/* A key that is alone with its hash needs nothing but its item, whose rank is then the row. Most keys are. */
static larder_status take_lone_keys(entry_stream *stream)
{
    shard_builder *self = stream->builder;
    size_t count = sorter_take_lone(&self->sorted);
    if (!count)
        return LARDER_OK;
    slot *added = lrd_extend(&self->slots.tail, count * sizeof *added);
    if (!added)
        return lrd_fail_memory(&self->error);
    for (size_t i = 0; i < count; i++)
        added[i] = (slot){stream->item[i].hash, stream->item[i].rank};
    self->key_count += count;
    return advance(stream);
}

static larder_status add_bounded(shard_builder *self, const candidate *answer)
{
    const row_key *place = &answer->place;
    if (bound_compare(place->start, place->end) >= 0)
        return LARDER_OK; /* such as [5, 5), which holds nothing */
    if (self->index->kind == LARDER_INDEX_AS_OF || keeps_overlaps(self->index))
        return lrd_tree_add(self, place->start, place->end, answer->reference);
    return lrd_sweep_add(self, answer);
}

static larder_status take_group(entry_stream *stream, uint64_t hash, uint64_t *root)
{
    candidate answer;
    do {
        LRD_TRY(take_candidate(stream, hash, &answer));
        LRD_TRY(add_bounded(stream->builder, &answer));
    } while (next_has_key(stream, hash, answer.place.key));
    LRD_TRY(lrd_sweep_finish(stream->builder));
    return lrd_tree_finish(stream->builder, answer.place.key, root);
}

larder_status lrd_settle_entries(shard_builder *self)
{
    entry_stream stream = {.builder = self, .until_poll = 1};
    LRD_TRY(advance(&stream));
    for (self->key_count = 0; stream.item; self->key_count++) {
        if (!self->sorted.shape.bounds && !self->sorted.shape.digest)
            LRD_TRY(take_lone_keys(&stream));
        slot *added = lrd_extend(&self->slots.tail, sizeof *added);
        if (!added)
            return lrd_fail_memory(&self->error);
        added->hash = stream.item->hash;
        LRD_TRY((self->sorted.shape.bounds ? take_group : take_key)(&stream, added->hash, &added->reference));
        LRD_TRY(spool_settle(&self->slots, &self->error));
    }
    return LARDER_OK;
}
