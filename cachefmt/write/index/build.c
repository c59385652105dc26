/* Builds an index: threads take shards in order, and write them in that order. */
#include <stdlib.h>

#include "write/index/shard.h"

/* An index with no more entries has one shard, and is built with no threads. */
enum { SMALL_INDEX = 1 << 15, SMALLEST_BUILDER_MEMORY = 4 << 20, SMALLEST_SPOOL = 4 << 10 };

typedef struct {
    larder_writer *writer;
    size_t number;
    index_build *build;
    size_t memory; /* for each thread */

    lrd_mutex mutex;
    lrd_signal written;
    size_t next_to_take;
    size_t next_to_write;
    conflict conflict;
    larder_status status;
    larder_error *error;
} index_job;

static shard_builder *open_builder(const index_job *job)
{
    shard_builder *self = calloc(1, sizeof *self);
    if (!self)
        return NULL;
    const larder_draft *draft = job->writer->output.draft;
    self->writer = job->writer;
    self->index = &job->writer->layout.indexes[job->number];
    self->duplicates = duplicates_of(self->index);
    self->sorted = lrd_sorter_of(shape_of(self->index), draft, job->memory / 8 * 5);
    self->kept_rows = lrd_sorter_of((entry_shape){false, false}, draft, job->memory / 8);
    self->slots = spool_of(draft, larger(job->memory / 8, SMALLEST_SPOOL));
    self->bytes = spool_of(draft, larger(job->memory / 8, SMALLEST_SPOOL));
    return self;
}

static void close_builder(shard_builder *self)
{
    if (!self)
        return;
    lrd_sorter_release(&self->sorted);
    lrd_sorter_release(&self->kept_rows);
    lrd_spool_release(&self->slots);
    lrd_spool_release(&self->bytes);
    lrd_readback_release(&self->compared[0]);
    lrd_readback_release(&self->compared[1]);
    lrd_buffer_release(&self->first_entry);
    lrd_buffer_release(&self->distinct_rows);
    lrd_sweep_release(self);
    lrd_tree_release(self);
    free(self);
}

static larder_status build_shard(const index_job *job, shard_builder *self, size_t shard)
{
    shelf *entries = &job->build->shelf;
    bool is_only = job->build->shard_count == 1;
    lrd_sorter_empty(&self->sorted);
    lrd_spool_empty(&self->slots);
    lrd_spool_empty(&self->bytes);
    self->place = shard_place(job->number, shard);
    if (is_only) {
        self->sorted.entries = entries->loose;
        entries->loose = (lrd_buffer){0};
    }
    LRD_TRY(
        lrd_shelf_fetch(entries, &job->writer->entries, shard, is_only ? SHARD_COUNT : 1, &self->sorted, &self->error));
    LRD_TRY(lrd_sorter_sort(&self->sorted, &self->error));
    LRD_TRY(lrd_settle_entries(self));
    return lrd_put_table(self, is_only);
}

static larder_status write_shard(const index_job *job, shard_builder *self)
{
    index_build *build = job->build;
    build->keys += self->key_count;
    lrd_put_varint(&build->shards, self->nodes_size);
    lrd_put_varint(&build->shards, self->homes);
    lrd_put_varint(&build->shards, self->bucket_count);
    lrd_put_varint(&build->shards, self->reference_size);
    if (build->shards.failed)
        return lrd_fail_memory(&self->error);
    return lrd_output_put_spool(&job->writer->output, &self->bytes, &self->error);
}

static bool take_shard(index_job *job, size_t *shard)
{
    lrd_os_enter(&job->mutex);
    *shard = job->next_to_take++;
    bool taken = *shard < job->build->shard_count && job->status == LARDER_OK;
    lrd_os_leave(&job->mutex);
    return taken;
}

/* False if the job has failed. */
static bool await_turn(index_job *job, size_t shard)
{
    lrd_os_enter(&job->mutex);
    while (job->next_to_write != shard && job->status == LARDER_OK)
        lrd_os_await(&job->written, &job->mutex);
    bool has_turn = job->status == LARDER_OK;
    lrd_os_leave(&job->mutex);
    return has_turn;
}

static void end_turn(index_job *job, const shard_builder *self, larder_status status)
{
    lrd_os_enter(&job->mutex);
    if (status != LARDER_OK && job->status == LARDER_OK) {
        job->status = status;
        lrd_error_set(job->error, status, "%s", self ? self->error.message : "out of memory");
    }
    if (self)
        lrd_note_conflict(&job->conflict, self->conflict);
    job->next_to_write++;
    lrd_os_wake_all(&job->written);
    lrd_os_leave(&job->mutex);
}

static void *build_shards(void *context)
{
    index_job *job = context;
    shard_builder *self = open_builder(job);
    for (size_t shard = 0; take_shard(job, &shard);) {
        larder_status status = self ? build_shard(job, self, shard) : LARDER_NO_MEMORY;
        if (status == LARDER_OK && await_turn(job, shard))
            status = write_shard(job, self);
        end_turn(job, self, status);
    }
    close_builder(self);
    return NULL;
}

larder_status lrd_build_index(larder_writer *writer, size_t number, larder_error *error)
{
    const larder_index *index = &writer->layout.indexes[number];
    index_build *build = &writer->builds[number];
    build->shard_count = build->shelf.count > SMALL_INDEX && index->part_count ? SHARD_COUNT : 1;
    if (build->shard_count > 1) {
        LRD_TRY(lrd_shelf_stow(&build->shelf, &writer->entries, error));
        lrd_buffer_release(&build->shelf.loose);
    }
    /* Half the memory holds entries that wait, and an eighth is left for all that is small. */
    size_t memory = writer->options.memory / 8 * 3;
    size_t threads = writer_threads(writer, smaller(build->shard_count, memory / SMALLEST_BUILDER_MEMORY));
    index_job job = {.writer = writer,
                     .number = number,
                     .build = build,
                     .memory = memory / threads,
                     .mutex = LRD_MUTEX_INIT,
                     .written = LRD_SIGNAL_INIT,
                     .error = error};
    lrd_os_run(threads, build_shards, &job);
    lrd_shelf_release(&build->shelf);
    LRD_TRY(job.status);
    return job.conflict.second.row ? lrd_report_conflict(writer, index, &job.conflict, error) : LARDER_OK;
}
