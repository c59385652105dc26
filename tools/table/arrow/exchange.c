#include "table/arrow/exchange.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

#include "table/base/os.h"

enum {
    QUEUED_ARRAYS = 16,
    /* Small batches are read ahead this far, so that the run seldom waits for the caller. */
    AHEAD_ROWS = 1 << 16,
    AHEAD_BATCHES = 16,
    POLL_MILLISECONDS = 50
};

const table_format arrow_format = {.name = "Arrow", .open_source = arrow_open_source, .open_sink = arrow_open_sink};

typedef struct queued_array {
    arrow_array array;
    struct queued_array *next;
} queued_array;

struct arrow_exchange {
    arrow_task task;
    arrow_stream input;
    arrow_schema input_schema;
    atomic_bool *is_read; /* for each of its columns */
    pthread_t thread;
    bool has_thread;
    int64_t last_poll;
    atomic_bool cancelled;
    _Atomic uint64_t rows_settled;

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t for_caller;
    pthread_cond_t for_run;
    arrow_batch *batches; /* that the run has not finished with, in order */
    uint64_t rows_read;
    uint64_t row_asked_for;
    bool is_reading; /* the run has asked for a row */
    bool input_ended;
    larder_error input_error;
    arrow_schema output_schema;
    bool is_pulled;
    queued_array *first_queued;
    queued_array *last_queued;
    size_t queued_count;
    bool finished;
    larder_status status;
    larder_error error; /* the run's, until it has finished */
};

/* ---- The run's side ---- */

const arrow_schema *exchange_input_schema(const arrow_exchange *self)
{
    return &self->input_schema;
}

arrow_form exchange_form(const arrow_exchange *self)
{
    return self->task.form;
}

void exchange_note_read(arrow_exchange *self, size_t column)
{
    self->is_read[column] = true;
}

static larder_status unlock_and_check(arrow_exchange *self, larder_error *error)
{
    pthread_mutex_unlock(&self->lock);
    return self->cancelled ? fail_cancelled(error) : LARDER_OK;
}

static uint64_t batch_end(const arrow_batch *each)
{
    return each->first_row + (uint64_t)each->array.length;
}

static bool wants_input(const arrow_exchange *self)
{
    bool is_under_way = self->is_reading || (self->is_pulled && self->output_schema.release);
    if (!is_under_way || !self->input.release || self->input_ended || self->cancelled)
        return false;
    size_t ahead = 0;
    for (const arrow_batch *each = self->batches; each; each = each->next)
        ahead += each->first_row > self->row_asked_for;
    return self->rows_read < self->row_asked_for + AHEAD_ROWS && ahead < AHEAD_BATCHES;
}

larder_status exchange_batch_with(arrow_exchange *self, uint64_t row, arrow_batch **found, larder_error *error)
{
    pthread_mutex_lock(&self->lock);
    self->is_reading = true;
    if (row > self->row_asked_for)
        self->row_asked_for = row;
    if (wants_input(self))
        pthread_cond_signal(&self->for_caller);
    while (row >= self->rows_read && !self->input_ended && !self->cancelled)
        pthread_cond_wait(&self->for_run, &self->lock);
    for (*found = self->batches; *found && batch_end(*found) <= row;)
        *found = (*found)->next;
    larder_status status = unlock_and_check(self, error);
    if (status || *found)
        return status;
    *error = self->input_error;
    return error->status;
}

larder_status exchange_put_schema(arrow_exchange *self, arrow_schema *described, larder_error *error)
{
    pthread_mutex_lock(&self->lock);
    self->output_schema = *described;
    described->release = NULL;
    pthread_cond_signal(&self->for_caller);
    while (!self->is_pulled && !self->cancelled)
        pthread_cond_wait(&self->for_run, &self->lock);
    return unlock_and_check(self, error);
}

larder_status exchange_put_array(arrow_exchange *self, arrow_array *array, larder_error *error)
{
    queued_array *added = malloc(sizeof *added);
    if (!added)
        return fail_memory(error);
    *added = (queued_array){.array = *array};
    array->release = NULL;
    pthread_mutex_lock(&self->lock);
    *(self->queued_count++ ? &self->last_queued->next : &self->first_queued) = added;
    self->last_queued = added;
    pthread_cond_signal(&self->for_caller);
    while (self->queued_count >= QUEUED_ARRAYS && !self->task.at_once && !self->cancelled)
        pthread_cond_wait(&self->for_run, &self->lock);
    return unlock_and_check(self, error);
}

static bool run_is_cancelled(void *context)
{
    return ((arrow_exchange *)context)->cancelled;
}

static void note_progress(void *context, const char *name, uint64_t count, uint64_t position, uint64_t total)
{
    (void)name, (void)position, (void)total;
    ((arrow_exchange *)context)->rows_settled = count;
}

static void *run_task(void *context)
{
    arrow_exchange *self = context;
    run_control control = {.cancel = {run_is_cancelled, self}, .progress = note_progress, .context = self};
    larder_status status = self->task.run(self->task.context, control, &self->error);
    pthread_mutex_lock(&self->lock);
    self->status = self->error.status = status;
    self->finished = true;
    pthread_cond_signal(&self->for_caller);
    pthread_mutex_unlock(&self->lock);
    return NULL;
}

/* ---- The caller's side ---- */

static larder_status input_failure(arrow_exchange *self, int code, larder_error *error)
{
    const char *cause = self->input.get_last_error(&self->input);
    larder_status status = code == ENOMEM ? LARDER_NO_MEMORY : code == EINVAL ? LARDER_MALFORMED : LARDER_SYSTEM;
    return fail(error, status, "the Arrow input failed: %s", cause ? cause : strerror(code));
}

/* Leaves `*taken` NULL at the end of the input. */
static larder_status read_batch(arrow_exchange *self, arrow_batch **taken, larder_error *error)
{
    arrow_array array = {0};
    int code = self->input.get_next(&self->input, &array);
    if (code || !array.release)
        return code ? input_failure(self, code, error) : LARDER_OK;
    if (!(*taken = malloc(sizeof **taken))) {
        array.release(&array);
        return fail_memory(error);
    }
    **taken = (arrow_batch){.holders = 1, .array = array, .first_row = self->rows_read};
    return LARDER_OK;
}

/* These three are called with the lock, and give it up while foreign code runs. */
static void feed(arrow_exchange *self)
{
    arrow_batch *taken = NULL;
    pthread_mutex_unlock(&self->lock);
    larder_status status = read_batch(self, &taken, &self->input_error);
    pthread_mutex_lock(&self->lock);
    arrow_batch **end = &self->batches;
    while (*end)
        end = &(*end)->next;
    *end = taken;
    self->rows_read = taken ? batch_end(taken) : self->rows_read;
    self->input_ended = status || !taken;
    pthread_cond_broadcast(&self->for_run);
}

static void drop_first_batch(arrow_exchange *self)
{
    arrow_batch *first = self->batches;
    self->batches = first->next;
    pthread_mutex_unlock(&self->lock);
    arrow_batch_drop(first);
    pthread_mutex_lock(&self->lock);
}

static void poll_interruption(arrow_exchange *self)
{
    pthread_mutex_unlock(&self->lock);
    bool interrupted = !self->cancelled && is_cancelled(self->task.interrupted);
    self->last_poll = os_milliseconds();
    pthread_mutex_lock(&self->lock);
    if (interrupted) {
        self->cancelled = true;
        pthread_cond_broadcast(&self->for_run);
    }
}

static void wait_briefly(arrow_exchange *self)
{
    struct timespec until;
    clock_gettime(CLOCK_MONOTONIC, &until);
    until.tv_nsec += POLL_MILLISECONDS * 1000000L;
    until.tv_sec += until.tv_nsec / 1000000000;
    until.tv_nsec %= 1000000000;
    pthread_cond_clockwait(&self->for_caller, &self->lock, CLOCK_MONOTONIC, &until);
}

static bool has_schema(const arrow_exchange *self)
{
    return self->output_schema.release;
}

static bool has_array(const arrow_exchange *self)
{
    return self->queued_count > 0 && !self->cancelled;
}

static arrow_array take_array(arrow_exchange *self)
{
    queued_array *first = self->first_queued;
    arrow_array array = first->array;
    self->first_queued = first->next;
    self->queued_count--;
    free(first);
    return array;
}

/* With the lock. Does the caller's chores until `is_ready` or the end of the run, and then gives its status. */
static larder_status serve(arrow_exchange *self, bool (*is_ready)(const arrow_exchange *), larder_error *error)
{
    for (;;) {
        if (os_milliseconds() - self->last_poll >= POLL_MILLISECONDS)
            poll_interruption(self);
        else if (self->batches && batch_end(self->batches) <= self->rows_settled)
            drop_first_batch(self);
        else if (is_ready(self))
            return LARDER_OK;
        else if (self->finished)
            break;
        else if (wants_input(self))
            feed(self);
        else
            wait_briefly(self);
    }
    if (self->cancelled)
        return fail(error, LARDER_CANCELLED, "interrupted");
    if (self->status)
        *error = self->error;
    return self->status;
}

larder_status arrow_exchange_schema(arrow_exchange *self, arrow_schema *described, larder_error *error)
{
    pthread_mutex_lock(&self->lock);
    larder_status status = serve(self, has_schema, error);
    pthread_mutex_unlock(&self->lock);
    if (status || !described)
        return status;
    *described = (arrow_schema){0};
    if (arrow_schema_copy(described, &self->output_schema, NULL))
        return LARDER_OK;
    ARROW_RELEASE(described);
    return fail_memory(error);
}

bool arrow_exchange_reads(const arrow_exchange *self, size_t column)
{
    return column < (size_t)self->input_schema.n_children && self->is_read[column];
}

larder_status arrow_exchange_next(arrow_exchange *self, arrow_array *array, larder_error *error)
{
    *array = (arrow_array){0};
    pthread_mutex_lock(&self->lock);
    self->is_pulled = true;
    pthread_cond_broadcast(&self->for_run);
    larder_status status = serve(self, has_array, error);
    if (has_array(self))
        *array = take_array(self);
    pthread_cond_broadcast(&self->for_run);
    pthread_mutex_unlock(&self->lock);
    return status;
}

static larder_status take_input(arrow_exchange *self, arrow_stream *input, larder_error *error)
{
    self->input = *input;
    input->release = NULL;
    int code = self->input.get_schema(&self->input, &self->input_schema);
    if (code) {
        self->input_schema.release = NULL;
        return input_failure(self, code, error);
    }
    self->is_read = calloc((size_t)self->input_schema.n_children + 1, sizeof *self->is_read);
    return self->is_read ? LARDER_OK : fail_memory(error);
}

larder_status arrow_exchange_open(arrow_stream *input, arrow_exchange **opened, larder_error *error)
{
    arrow_exchange *self = *opened = calloc(1, sizeof *self);
    if (!self) {
        if (input)
            ARROW_RELEASE(input);
        return fail_memory(error);
    }
    self->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    self->for_caller = self->for_run = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    larder_status status = input ? take_input(self, input, error) : LARDER_OK;
    if (status) {
        arrow_exchange_close(self);
        *opened = NULL;
    }
    return status;
}

static void run_at_once(arrow_exchange *self)
{
    pthread_mutex_lock(&self->lock);
    self->is_pulled = true;
    while (self->input.release && !self->input_ended)
        feed(self);
    pthread_mutex_unlock(&self->lock);
    run_task(self);
}

larder_status arrow_exchange_start(arrow_exchange *self, arrow_task task, larder_error *error)
{
    self->task = task;
    self->last_poll = os_milliseconds();
    if (task.at_once) {
        run_at_once(self);
        return LARDER_OK;
    }
    errno = pthread_create(&self->thread, NULL, run_task, self);
    self->has_thread = errno == 0;
    return self->has_thread ? LARDER_OK : fail_errno(error, "cannot start a thread");
}

void arrow_exchange_close(arrow_exchange *self)
{
    if (!self)
        return;
    pthread_mutex_lock(&self->lock);
    self->cancelled = true;
    pthread_cond_broadcast(&self->for_run);
    pthread_mutex_unlock(&self->lock);
    if (self->has_thread)
        pthread_join(self->thread, NULL);
    while (self->queued_count > 0) {
        arrow_array unread = take_array(self);
        ARROW_RELEASE(&unread);
    }
    for (arrow_batch *each = self->batches, *next; each; each = next) {
        next = each->next;
        arrow_batch_drop(each);
    }
    ARROW_RELEASE(&self->output_schema);
    ARROW_RELEASE(&self->input_schema);
    ARROW_RELEASE(&self->input);
    free(self->is_read);
    free(self);
}
