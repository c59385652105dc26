/*
 * Checks a whole cache. Each slice's rows are looked up by their own keys, so none is missing from an index; each
 * shard's pieces are walked, so none leads anywhere but to a sound row or node.
 */
#include <stdlib.h>

#include "format/file.h"
#include "read/node.h"

enum { BATCH = 256 };

typedef struct {
    larder_cache *cache;
    uint64_t task_count;
    atomic_uint_fast64_t next_task;
    atomic_uint_fast64_t keys[LARDER_MAX_INDEXES];

    lrd_mutex mutex;
    uint64_t failed_task; /* the first, so that the message does not depend on the threads */
    larder_status status;
    larder_error *error;
} verification;

/* What one thread needs. */
typedef struct {
    larder_cache *cache;
    larder_cursor *scanner;
    larder_cursor *finders[LARDER_MAX_INDEXES];
    lrd_buffer scratch[BATCH];
    larder_error *error; /* the scanner's */
} checker;

static larder_status relay(checker *self, const larder_cursor *cursor, larder_status status)
{
    if (status != LARDER_OK)
        *self->error = cursor->error;
    return status;
}

static larder_status check_zeros(const larder_cache *cache, uint64_t offset, larder_error *error)
{
    for (; offset % BUCKET_SIZE; offset++)
        if (cache->bytes[offset])
            return lrd_damaged(cache, error, "padding", offset);
    return LARDER_OK;
}

/* ---- From the rows to the indexes ---- */

/* Whether the answer for a row's own key and start is what the index promises. */
static bool answer_fits(const larder_index *index, const row_key *place, uint64_t offset, const search *found,
                        larder_status status)
{
    if (bound_compare(place->start, place->end) >= 0)
        return status == LARDER_OK || found->in_group;
    if (status != LARDER_OK || (index->kind != LARDER_INDEX_EQUAL && index->kind != LARDER_INDEX_AS_OF))
        return status == LARDER_OK;
    return index->duplicates == LARDER_TIES_LAST ? found->reference >= offset : found->reference <= offset;
}

static larder_status check_indexed(checker *self, size_t number, const larder_match *rows, size_t count,
                                   uint64_t offset)
{
    const larder_layout *layout = &self->cache->info.layout;
    const larder_index *index = &layout->indexes[number];
    row_key places[BATCH];
    uint64_t offsets[BATCH];
    larder_status each[BATCH];
    size_t placed = 0;
    for (size_t i = 0; i < count; i++) {
        const uint8_t *row = row_of_handle(rows[i].row);
        row_view view = row_open(row, layout->column_count);
        larder_status status = lrd_place_row(layout, index, view, &self->scratch[i], &places[placed], NULL);
        if (status == LARDER_NO_MEMORY)
            return lrd_fail_memory(self->error);
        if (status != LARDER_OK && status != LARDER_NULL_KEY)
            return lrd_damaged(self->cache, self->error, "key of the row", offset);
        offsets[placed] = offset;
        placed += status == LARDER_OK;
        offset += row_size(row, layout->column_count);
    }
    larder_cursor *finder = self->finders[number];
    LRD_TRY(relay(self, finder, lrd_find_places(finder, places, placed, each)));
    for (size_t i = 0; i < placed; i++)
        if (!answer_fits(index, &places[i], offsets[i], &searches_of(finder)[i], each[i]))
            return lrd_damaged(self->cache, self->error, "index entry for the row", offsets[i]);
    return LARDER_OK;
}

static larder_status check_slice(checker *self, uint64_t slice)
{
    const larder_cache *cache = self->cache;
    larder_cursor *scanner = self->scanner;
    LRD_TRY(larder_scan(scanner, slice));
    bool joins = slice || (scanner->scan_at == HEADER_SIZE && !scanner->scan_row);
    for (size_t count = BATCH; count == BATCH;) {
        larder_match rows[BATCH];
        uint64_t offset = scanner->scan_at;
        LRD_TRY(larder_next(scanner, rows, BATCH, &count));
        for (size_t i = 0; i < cache->info.layout.index_count; i++)
            LRD_TRY(check_indexed(self, i, rows, count, offset));
    }
    uint64_t end = scanner->scan_at;
    uint64_t end_row = scanner->scan_row;
    joins = joins && end == scanner->scan_end;
    if (slice + 1 < cache->slice_count) {
        LRD_TRY(larder_scan(scanner, slice + 1));
        joins = joins && scanner->scan_at == end && scanner->scan_row == end_row;
    } else {
        joins = joins && cache->rows_end == end && cache->info.rows == end_row;
    }
    return joins ? LARDER_OK
                 : lrd_damaged(cache, self->error, "slice table", cache->slices_at + slice * SLICE_ENTRY_SIZE);
}

/* ---- From the indexes to the rows ---- */

static larder_status check_reference(larder_cursor *cursor, const shard_view *shard, uint64_t reference)
{
    node_view node;
    const uint8_t *row = NULL;
    if (reference >= cursor->cache->rows_end)
        return node_at(cursor, shard, reference, &node);
    lrd_arena_empty(&cursor->handed_rows);
    return row_at(cursor, reference, &cursor->handed_rows, &row);
}

static bool node_is_in_order(const node_view *node)
{
    size_t each = bounds_for_each(node->kind);
    for (size_t i = 1; i < node->count; i++)
        if (each ? node_word(node, i * each) < node_word(node, (i - 1) * each)
                 : node_reference(node, i) <= node_reference(node, i - 1))
            return false;
    return true;
}

static larder_status check_nodes(larder_cursor *cursor, const shard_view *shard)
{
    const larder_cache *cache = cursor->cache;
    node_view node;
    for (uint64_t at = cache->rows_end; at < cache->rows_end + shard->nodes_size; at += node.size) {
        LRD_TRY(node_at(cursor, shard, at, &node));
        if (!node_is_in_order(&node))
            return node_damaged(cursor, shard, at);
        for (size_t i = 0; i < node.count; i++)
            prefetch_row(cache, node_reference(&node, i));
        for (size_t i = 0; i < node.count; i++) {
            uint64_t reference = node_reference(&node, i);
            if (reference >= (node.kind <= NODE_LIST ? cache->rows_end : at))
                return node_damaged(cursor, shard, at);
            if (reference || node.kind != NODE_STEPS)
                LRD_TRY(check_reference(cursor, shard, reference));
        }
    }
    return check_zeros(cache, (uint64_t)(shard->start - cache->bytes) + shard->nodes_size, &cursor->error);
}

static larder_status check_shard(larder_cursor *cursor, const shard_view *shard, atomic_uint_fast64_t *keys)
{
    LRD_TRY(check_nodes(cursor, shard));
    uint64_t used = 0;
    for (uint64_t number = 0; number < shard->bucket_count; number++) {
        const uint8_t *bucket = shard->buckets + number * BUCKET_SIZE;
        LRD_TRY(check_bucket(cursor, shard, bucket));
        for (size_t slot = 0; number + 1 < shard->bucket_count && slot < shard->slots; slot++)
            prefetch_row(cursor->cache, slot_reference(shard, bucket + BUCKET_SIZE, slot));
        for (size_t slot = 0; slot < shard->slots; slot++) {
            if (bucket[SEAL_SIZE + slot])
                LRD_TRY(check_reference(cursor, shard, slot_reference(shard, bucket, slot)));
            used += bucket[SEAL_SIZE + slot] != 0;
        }
    }
    atomic_fetch_add(keys, used);
    return LARDER_OK;
}

/* ---- The whole ---- */

/* Scans check every block that has rows. This leaves the entries of those that have none. */
static larder_status check_block_table(checker *self)
{
    const larder_cache *cache = self->cache;
    const uint8_t *table = cache->bytes + cache->stored_rows_end;
    uint64_t count = cache->blocks->count;
    uint64_t offset = HEADER_SIZE;
    for (uint64_t number = 0; number <= count; number++) {
        uint64_t next = load(table + number * BLOCK_ENTRY_SIZE, BLOCK_ENTRY_SIZE);
        if (next < offset || (!number && next != offset) || (number == count && next != cache->stored_rows_end))
            return lrd_damaged(cache, self->error, "block table", cache->stored_rows_end + number * BLOCK_ENTRY_SIZE);
        offset = next;
    }
    return LARDER_OK;
}

static larder_status run_task(verification *job, checker *self, uint64_t task)
{
    const larder_cache *cache = self->cache;
    if (!task--) {
        if (cache->blocks)
            LRD_TRY(check_block_table(self));
        if (!cache->slice_count && cache->rows_end != HEADER_SIZE)
            return lrd_damaged(cache, self->error, "slice table", cache->slices_at);
        return check_zeros(cache, cache->slices_at + cache->slice_count * SLICE_ENTRY_SIZE, self->error);
    }
    if (task < cache->slice_count)
        return check_slice(self, task);
    task -= cache->slice_count;
    size_t number = 0;
    for (; task > cache->views[number].shard_mask; number++)
        task -= cache->views[number].shard_mask + 1;
    larder_cursor *finder = self->finders[number];
    return relay(self, finder, check_shard(finder, &cache->views[number].shards[task], &job->keys[number]));
}

static void note_failure(verification *job, uint64_t task, const larder_error *error)
{
    atomic_store(&job->next_task, job->task_count);
    lrd_os_enter(&job->mutex);
    if (job->status == LARDER_OK || task < job->failed_task) {
        job->failed_task = task;
        job->status = error->status;
        if (job->error)
            *job->error = *error;
    }
    lrd_os_leave(&job->mutex);
}

static void *run_tasks(void *context)
{
    verification *job = context;
    size_t index_count = job->cache->info.layout.index_count;
    checker self = {.cache = job->cache};
    larder_error error;
    larder_status status = larder_cursor_open(job->cache, 0, &self.scanner, &error);
    for (size_t i = 0; i < index_count && status == LARDER_OK; i++)
        status = larder_cursor_open(job->cache, i, &self.finders[i], &error);
    if (status != LARDER_OK)
        note_failure(job, 0, &error);
    for (uint64_t task = 0; status == LARDER_OK && (task = atomic_fetch_add(&job->next_task, 1)) < job->task_count;) {
        self.error = &self.scanner->error;
        status = run_task(job, &self, task);
        if (status != LARDER_OK)
            note_failure(job, task, self.error);
    }
    larder_cursor_close(self.scanner);
    for (size_t i = 0; i < index_count; i++)
        larder_cursor_close(self.finders[i]);
    for (size_t i = 0; i < BATCH; i++)
        lrd_buffer_release(&self.scratch[i]);
    return NULL;
}

larder_status larder_verify(larder_cache *cache, size_t threads, larder_error *error)
{
    size_t index_count = cache->info.layout.index_count;
    verification job = {.cache = cache, .task_count = 1 + cache->slice_count, .mutex = LRD_MUTEX_INIT, .error = error};
    for (size_t i = 0; i < index_count; i++)
        job.task_count += cache->views[i].shard_mask + 1;
    lrd_expect_long_run(cache);
    lrd_os_run(smaller(threads ? threads : lrd_os_processors(), cache->slice_count), run_tasks, &job);
    LRD_TRY(job.status);
    for (size_t i = 0; i < index_count; i++)
        if (atomic_load(&job.keys[i]) != cache->index_keys[i])
            return lrd_damaged(cache, error, "index", (uint64_t)(cache->views[i].shards->start - cache->bytes));
    return larder_check_unchanged(cache, error);
}
