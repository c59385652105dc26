/* Checks a whole cache. Threads take the tasks in order: the tables, each slice, and each shard. */
#include "format/content_id.h"
#include "read/paging.h"
#include "verify/checker.h"

typedef struct {
    XXH3_state_t digest; /* of the rows; the slice whose turn it is has it */
    larder_cache *cache;
    uint64_t task_count;
    atomic_uint_fast64_t next_task;

    lrd_mutex mutex;
    lrd_signal digested;
    uint64_t next_to_digest;
    tally tallies[LARDER_MAX_INDEXES];
    uint64_t failed_task; /* the first, so that the message does not depend on the threads */
    larder_status status;
    larder_error *error;
} verification;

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

static larder_status check_tables(checker *self)
{
    const larder_cache *cache = self->cache;
    if (cache->blocks)
        LRD_TRY(check_block_table(self));
    if (!cache->slice_count && cache->rows_end != HEADER_SIZE)
        return lrd_damaged(cache, self->error, "slice table", cache->slices_at);
    return lrd_check_padding(cache, cache->slices_at + cache->slice_count * SLICE_ENTRY_SIZE, self->error);
}

/* A slice that has failed takes its turn too, since those after it wait for that. */
static void digest_in_turn(verification *job, uint64_t slice, larder_text rows)
{
    lrd_os_enter(&job->mutex);
    while (job->next_to_digest != slice)
        lrd_os_await(&job->digested, &job->mutex);
    lrd_os_leave(&job->mutex);
    XXH3_128bits_update(&job->digest, rows.data, rows.size);
    lrd_os_enter(&job->mutex);
    job->next_to_digest++;
    lrd_os_wake_all(&job->digested);
    lrd_os_leave(&job->mutex);
}

static larder_status run_task(verification *job, checker *self, uint64_t task)
{
    const larder_cache *cache = self->cache;
    if (!task--)
        return check_tables(self);
    if (task < cache->slice_count) {
        larder_text rows = {"", 0};
        larder_status status = lrd_check_slice(self, task, &rows);
        digest_in_turn(job, task, rows);
        return status;
    }
    task -= cache->slice_count;
    size_t index = 0;
    for (; task > cache->views[index].shard_mask; index++)
        task -= cache->views[index].shard_mask + 1;
    return lrd_check_shard(self, index, task);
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

static void add_tallies(verification *job, const checker *self)
{
    lrd_os_enter(&job->mutex);
    for (size_t i = 0; i < job->cache->info.layout.index_count; i++) {
        job->tallies[i].keys += self->tallies[i].keys;
        job->tallies[i].direct_slots += self->tallies[i].direct_slots;
        job->tallies[i].direct_rows += self->tallies[i].direct_rows;
    }
    lrd_os_leave(&job->mutex);
}

static larder_status init_checker(checker *self, larder_cache *cache, larder_error *error)
{
    *self = (checker){.cache = cache};
    LRD_TRY(larder_cursor_open(cache, 0, &self->scanner, error));
    self->error = &self->scanner->error;
    for (size_t i = 0; i < cache->info.layout.index_count; i++)
        LRD_TRY(larder_cursor_open(cache, i, &self->finders[i], error));
    return LARDER_OK;
}

static void release_checker(checker *self)
{
    larder_cursor_close(self->scanner);
    for (size_t i = 0; i < self->cache->info.layout.index_count; i++)
        larder_cursor_close(self->finders[i]);
    for (size_t i = 0; i < CHECK_BATCH; i++)
        lrd_buffer_release(&self->keys[i]);
    lrd_buffer_release(&self->decoded);
}

static void *run_tasks(void *context)
{
    verification *job = context;
    checker self;
    larder_error error;
    larder_status status = init_checker(&self, job->cache, &error);
    if (status != LARDER_OK)
        note_failure(job, 0, &error);
    for (uint64_t task = 0; status == LARDER_OK && (task = atomic_fetch_add(&job->next_task, 1)) < job->task_count;) {
        status = run_task(job, &self, task);
        if (status != LARDER_OK)
            note_failure(job, task, self.error);
    }
    add_tallies(job, &self);
    release_checker(&self);
    return NULL;
}

static larder_status check_totals(verification *job, larder_error *error)
{
    const larder_cache *cache = job->cache;
    for (size_t i = 0; i < cache->info.layout.index_count; i++) {
        const tally *counts = &job->tallies[i];
        if (counts->keys != cache->index_keys[i] || counts->direct_slots != counts->direct_rows)
            return lrd_damaged(cache, error, "index", (uint64_t)(cache->views[i].shards->start - cache->bytes));
    }
    XXH128_canonical_t id;
    if (!lrd_content_id(&job->digest, &cache->info.layout, &id))
        return lrd_fail_memory(error);
    if (memcmp(id.digest, cache->id, ID_BYTES) != 0)
        return lrd_fail(error, LARDER_DAMAGED, "%s is damaged: its id %s is not that of its content. Build it again",
                        cache->name.text, cache->info.id);
    return LARDER_OK;
}

larder_status larder_verify(larder_cache *cache, size_t threads, larder_error *error)
{
    verification job = {.cache = cache,
                        .task_count = 1 + cache->slice_count,
                        .mutex = LRD_MUTEX_INIT,
                        .digested = LRD_SIGNAL_INIT,
                        .error = error};
    for (size_t i = 0; i < cache->info.layout.index_count; i++)
        job.task_count += cache->views[i].shard_mask + 1;
    XXH3_128bits_reset(&job.digest);
    lrd_expect_long_run(cache);
    lrd_os_run(smaller(threads ? threads : lrd_os_processors(), cache->slice_count), run_tasks, &job);
    LRD_TRY(job.status);
    LRD_TRY(larder_check_unchanged(cache, error));
    return check_totals(&job, error);
}
