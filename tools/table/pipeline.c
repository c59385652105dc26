/*
 * Each worker cuts a chunk, carries it through parsing, the step and encoding, and leaves the result in a slot,
 * queued by ticket. Whoever finishes the earliest unsettled batch writes it, and any finished ones after it, so no
 * thread waits for a slower one until the slots run out.
 */
#include "table/pipeline.h"

#include <pthread.h>

#include "table/base/os.h"

enum {
    SLOTS_PER_THREAD = 3,
    MOST_THREADS = 256,
    /* Past these, a batch with many matches is written as it goes, so that memory stays bounded. */
    PART_BYTES = 4 << 20,
    PART_ROWS = 1 << 17,
    CUT_SPINS = 20000
};

typedef struct {
    sink_part *parts; /* one for each output */
    bool in_use;
    bool finished;
    bool processed;
    bool paused;
    bool last;
    uint64_t rows;
    uint64_t empty_rows;
    uint64_t position;
    uint64_t total;
    larder_status status;
    larder_error error;
} slot;

typedef struct {
    source *from;
    outputs *to;
    const pipeline_step *step;
    const run_control *control;
    worker *workers;
    size_t thread_count;
    slot *slots;
    slot **queue; /* by ticket, round and round */
    size_t slot_count;

    pthread_mutex_t cutting; /* guards the source's cut, and these: */
    uint64_t next_ticket;
    bool exhausted;
    bool paused;

    pthread_mutex_t lock; /* guards the queue, `in_use`, `finished`, and these: */
    pthread_cond_t advanced;
    uint64_t settled; /* the number of batches that are written */
    bool settling;
    bool stopped;

    /* Whoever is settling has these. */
    uint64_t rows_read;
    uint64_t empty_rows;
    larder_status status;
    larder_error *error;
} pipeline;

struct worker {
    pipeline *run;
    size_t number;
    pthread_t thread;
    bool started;
    uint64_t ticket;
    slot *slot;
    batch chunk;
    char apart[128]; /* keeps neighbours off each other's cache lines */
};

size_t run_threads(const run_control *control)
{
    size_t threads = control->threads ? control->threads : os_processor_count();
    return threads < MOST_THREADS ? threads : MOST_THREADS;
}

size_t pipeline_slots(const run_control *control)
{
    return run_threads(control) * SLOTS_PER_THREAD;
}

size_t worker_number(const worker *self)
{
    return self->number;
}

size_t worker_slot(const worker *self)
{
    return (size_t)(self->slot - self->run->slots);
}

void worker_stop_after(worker *self)
{
    self->slot->last = true;
}

/* False if the run stopped first. */
static bool wait_until_settled(pipeline *run, uint64_t count)
{
    pthread_mutex_lock(&run->lock);
    while (run->settled < count && !run->stopped)
        pthread_cond_wait(&run->advanced, &run->lock);
    bool going = !run->stopped;
    pthread_mutex_unlock(&run->lock);
    return going;
}

larder_status worker_wait_turn(worker *self, larder_error *error)
{
    return wait_until_settled(self->run, self->ticket) ? LARDER_OK : fail(error, LARDER_CANCELLED, "stopped");
}

static larder_status seal_part(sink *to, sink_part *part, larder_error *error)
{
    larder_status status = to->ops->seal && part->rows ? to->ops->seal(to, part, error) : LARDER_OK;
    return !status && part->bytes.failed ? fail_memory(error) : status;
}

static larder_status write_part(sink *to, sink_part *part, larder_error *error)
{
    larder_status status = part->rows ? to->ops->write(to, part, error) : LARDER_OK;
    if (!status)
        to->rows += part->rows;
    part->rows = part->bytes.size = 0;
    return status;
}

larder_status worker_emit(worker *self, size_t output, const view_origin *origins, size_t count, larder_error *error)
{
    const run_output *to = self->run->to->items[output];
    sink_part *part = &self->slot->parts[output];
    if (count == 0)
        return LARDER_OK;
    arena_reset(&part->scratch);
    part->thread = self->number;
    larder_status status =
        to->sink->ops->encode(to->sink, &(view){count, to->schema.count, origins, to->columns}, part, error);
    if (!status && (part->bytes.failed || part->scratch.failed))
        status = fail_memory(error);
    if (status)
        return status;
    part->rows += count;
    if (part->bytes.size + part->held < (to->sink->part_bytes ? to->sink->part_bytes : PART_BYTES) &&
        part->rows < PART_ROWS)
        return LARDER_OK;
    if (is_cancelled(self->run->control->cancel))
        return fail_cancelled(error);
    status = seal_part(to->sink, part, error);
    if (!status)
        status = worker_wait_turn(self, error);
    return status ? status : write_part(to->sink, part, error);
}

/* Of a batch where the data said no, only the rejects are written. */
static bool is_written(const slot *done, const run_output *to)
{
    return !done->status || (to->survives_refusal && is_refusal(done->status));
}

static larder_status settle_slot(pipeline *run, slot *done, larder_error *error)
{
    larder_status status = LARDER_OK;
    run->rows_read += done->rows;
    run->empty_rows += done->empty_rows;
    if (done->processed && run->step && run->step->settle)
        status = run->step->settle(run->step->context, (size_t)(done - run->slots), error);
    for (size_t i = 0; !status && i < run->to->count; i++) {
        sink *to = run->to->items[i]->sink;
        if (is_written(done, run->to->items[i]))
            status = write_part(to, &done->parts[i], error);
        if (!status && !done->status && done->paused && to->ops->flush)
            status = to->ops->flush(to, error);
    }
    if (!status && done->status) {
        *error = done->error;
        return done->status;
    }
    const run_control *control = run->control;
    if (!status && control->progress && done->processed)
        control->progress(control->context, run->from->name, run->rows_read, done->position, done->total);
    return status;
}

static void finish_slot(pipeline *run, slot *done)
{
    pthread_mutex_lock(&run->lock);
    done->finished = true;
    for (slot *next;
         !run->settling && !run->stopped && (next = run->queue[run->settled % run->slot_count]) && next->finished;) {
        run->settling = true;
        pthread_mutex_unlock(&run->lock);
        run->status = settle_slot(run, next, run->error);
        pthread_mutex_lock(&run->lock);
        run->settling = next->in_use = next->finished = false;
        run->queue[run->settled % run->slot_count] = NULL;
        run->stopped = run->status || next->last;
        run->settled++;
        pthread_cond_broadcast(&run->advanced);
    }
    pthread_mutex_unlock(&run->lock);
}

/* A cut usually takes less time than going to sleep and being woken. */
static void lock_cutting(pipeline *run)
{
    for (size_t i = 0; i < CUT_SPINS; i++)
        if (pthread_mutex_trylock(&run->cutting) == 0)
            return;
    pthread_mutex_lock(&run->cutting);
}

/* A worker's own slots come first, since their buffers are still in its core's cache. */
static slot *take_slot(const worker *self, uint64_t ticket)
{
    pipeline *run = self->run;
    pthread_mutex_lock(&run->lock);
    size_t at = self->number * SLOTS_PER_THREAD;
    while (run->slots[at].in_use)
        at = (at + 1) % run->slot_count;
    run->slots[at].in_use = true;
    run->queue[ticket % run->slot_count] = &run->slots[at];
    pthread_mutex_unlock(&run->lock);
    return &run->slots[at];
}

/* False if there is no more to do. Otherwise the worker has a slot to finish. */
static bool take_chunk(worker *self, bool *has_chunk)
{
    pipeline *run = self->run;
    lock_cutting(run);
    uint64_t ticket = run->next_ticket;
    /* Before waiting on a paused pipe, see the earlier batches out: one of them may end the run. */
    uint64_t ahead = run->paused ? 0 : run->slot_count - 1;
    bool going = !run->exhausted && wait_until_settled(run, ticket > ahead ? ticket - ahead : 0);
    if (going) {
        slot *own = take_slot(self, ticket);
        bool done = false;
        self->ticket = run->next_ticket++;
        self->slot = own;
        own->status = is_cancelled(run->control->cancel) ? fail_cancelled(&own->error)
                                                         : source_cut(run->from, &self->chunk, &done, &own->error);
        run->exhausted = done || own->status;
        *has_chunk = !run->exhausted;
        run->paused = own->paused = *has_chunk && self->chunk.paused;
        own->position = run->from->position;
        own->total = run->from->total;
        own->processed = false;
        own->rows = own->empty_rows = 0;
    }
    pthread_mutex_unlock(&run->cutting);
    return going;
}

static larder_status copy_to_all(worker *self, larder_error *error)
{
    const batch *chunk = &self->chunk;
    size_t count = batch_bad_count(chunk) ? batch_bad_rows(chunk)->before_row : chunk->rows.count;
    larder_status status = LARDER_OK;
    for (size_t i = 0; !status && i < self->run->to->count; i++)
        status = worker_emit(self, i, &(view_origin){&chunk->rows, NULL}, count, error);
    return status ? status : batch_check(chunk, self->run->from, error);
}

static void carry_chunk(worker *self)
{
    pipeline *run = self->run;
    slot *own = self->slot;
    own->status = source_parse(run->from, &self->chunk, &own->error);
    if (own->status)
        return;
    own->processed = true;
    own->empty_rows = self->chunk.empty_rows;
    own->rows = self->chunk.rows.count + batch_bad_count(&self->chunk);
    own->status = run->step ? run->step->process(run->step->context, self, &self->chunk, &own->error)
                            : copy_to_all(self, &own->error);
    for (size_t i = 0; i < run->to->count; i++) {
        larder_error failure;
        if (is_written(own, run->to->items[i]) && seal_part(run->to->items[i]->sink, &own->parts[i], &failure)) {
            own->error = failure;
            own->status = failure.status;
        }
    }
}

static void *work(void *context)
{
    worker *self = context;
    pipeline *run = self->run;
    for (bool has_chunk; take_chunk(self, &has_chunk);) {
        /* An input of one chunk needs no more threads. If one cannot be had, the others do its share. */
        if (has_chunk && self->ticket == 1)
            for (size_t i = 1; i < run->thread_count; i++)
                run->workers[i].started = pthread_create(&run->workers[i].thread, NULL, work, &run->workers[i]) == 0;
        if (has_chunk)
            carry_chunk(self);
        finish_slot(run, self->slot);
    }
    return NULL;
}

static void release_parts(const pipeline *run, sink_part *parts)
{
    for (size_t i = 0; i < run->to->count; i++) {
        const sink_ops *ops = run->to->items[i]->sink->ops;
        if (parts[i].state && ops->release_state)
            ops->release_state(parts[i].state);
        buffer_release(&parts[i].bytes);
        arena_release(&parts[i].scratch);
    }
}

larder_status pipeline_run(source *from, outputs *to, const pipeline_step *step, const run_control *control,
                           uint64_t *rows_read, larder_error *error)
{
    pipeline run = {.from = from,
                    .to = to,
                    .step = step,
                    .control = control,
                    .thread_count = run_threads(control),
                    .slot_count = pipeline_slots(control),
                    .cutting = PTHREAD_MUTEX_INITIALIZER,
                    .lock = PTHREAD_MUTEX_INITIALIZER,
                    .advanced = PTHREAD_COND_INITIALIZER,
                    .error = error};
    arena memory = {0};
    run.workers = arena_array(&memory, run.thread_count, sizeof *run.workers);
    run.slots = arena_array(&memory, run.slot_count, sizeof *run.slots);
    run.queue = (slot **)arena_array(&memory, run.slot_count, sizeof(slot *));
    sink_part *parts = arena_array(&memory, run.slot_count * to->count, sizeof *parts);
    if (!run.workers || !run.slots || !run.queue || !parts) {
        arena_release(&memory);
        return fail_memory(error);
    }
    for (size_t i = 0; i < run.slot_count; i++)
        run.slots[i].parts = parts + i * to->count;
    for (size_t i = 0; i < run.thread_count; i++)
        run.workers[i] = (worker){.run = &run, .number = i};

    work(&run.workers[0]);

    for (size_t i = 0; i < run.thread_count; i++)
        if (run.workers[i].started)
            pthread_join(run.workers[i].thread, NULL);
    for (size_t i = 0; i < run.thread_count; i++)
        batch_release(&run.workers[i].chunk, from);
    for (size_t i = 0; i < run.slot_count; i++)
        release_parts(&run, run.slots[i].parts);
    arena_release(&memory);
    from->skipped_rows += run.empty_rows;
    if (rows_read)
        *rows_read = run.rows_read;
    return run.status;
}
