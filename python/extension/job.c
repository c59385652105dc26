#include "job.h"

#include "commands.h"
#include "errors.h"
#include "table/cache/cache.h"

job *job_new(void)
{
    job *self = calloc(1, sizeof *self);
    if (self) {
        self->holders = 1;
        self->process = getpid();
    }
    return self;
}

/* NULL if this thread does not have it. */
static PyThreadState *give_up_gil(void)
{
    return Py_IsInitialized() && PyGILState_Check() ? PyEval_SaveThread() : NULL;
}

static void take_back_gil(PyThreadState *state)
{
    if (state)
        PyEval_RestoreThread(state);
}

static larder_status run(void *context, run_control control, larder_error *error)
{
    job *self = context;
    control.threads = self->asked.control.threads;
    self->asked.control = control;
    return command_run(&self->asked, &self->account, error);
}

/* Python runs handlers only on its main thread, so a consumer's own threads need not wait for the GIL. */
static bool is_interrupted(void *context)
{
    job *self = context;
    if (!Py_IsInitialized() || !PyGILState_GetThisThreadState())
        return false;
    PyGILState_STATE state = PyGILState_Ensure();
    bool raised = PyErr_CheckSignals() < 0;
    if (raised) {
        PyObject *type;
        PyObject *traceback;
        PyErr_Fetch(&type, &self->interruption, &traceback);
        PyErr_NormalizeException(&type, &self->interruption, &traceback);
        Py_XDECREF(type);
        Py_XDECREF(traceback);
    }
    PyGILState_Release(state);
    return raised;
}

static void use_custom(location *where, const table_format *format, void *context)
{
    where->custom = format;
    where->custom_context = context;
}

static void use_caches(job *self)
{
    call *asked = &self->asked;
    for (size_t i = 0; i < self->cache_count; i++) {
        larder_cache *cache = self->caches[i] ? self->caches[i]->table->cache : NULL;
        if (asked->command->bit == FOR_DUMP && cache)
            use_custom(&asked->table.location, &open_cache_format, cache);
        else if (asked->step_count && i < asked->steps[0].reference_count)
            ((reference_plan *)asked->steps[0].references)[i].cache = cache;
    }
}

static larder_status start(job *self, job_streams streams)
{
    call *asked = &self->asked;
    larder_status status = arrow_exchange_open(streams.input, &self->exchange, &self->error);
    if (status)
        return status;
    if (streams.input)
        use_custom(asked->second.text ? &asked->second : &asked->table.location, &arrow_format, self->exchange);
    if (streams.gives_stream)
        use_custom(&asked->outputs[0], &arrow_format, self->exchange);
    use_caches(self);
    if (streams.at_once)
        asked->control.threads = 1;
    arrow_task task = {run, self, {is_interrupted, self}, streams.form, streams.at_once};
    status = arrow_exchange_start(self->exchange, task, &self->error);
    return status || !streams.gives_stream ? status : arrow_exchange_schema(self->exchange, NULL, &self->error);
}

larder_status job_start(job *self, job_streams streams)
{
    PyThreadState *state = give_up_gil();
    larder_status status = start(self, streams);
    take_back_gil(state);
    return status;
}

static larder_status ask(job *self, arrow_schema *described, arrow_array *array)
{
    if (self->process != getpid() || !self->exchange)
        return fail(&self->error, LARDER_BAD_CALL, "this stream %s: ask its result for a new one",
                    self->exchange ? "was opened before the process forked" : "has ended");
    PyThreadState *state = give_up_gil();
    larder_status status = array ? arrow_exchange_next(self->exchange, array, &self->error)
                                 : arrow_exchange_schema(self->exchange, described, &self->error);
    take_back_gil(state);
    return status;
}

larder_status job_schema(job *self, arrow_schema *described)
{
    return ask(self, described, NULL);
}

larder_status job_next(job *self, arrow_array *array)
{
    self->is_pulled = true;
    larder_status status = ask(self, NULL, array);
    if (status || !array->release)
        self->is_finished = self->process == getpid();
    return status;
}

void job_end(job *self)
{
    if (self->process != getpid())
        return;
    /* A run that is cut short may first have to hear from a server. */
    PyThreadState *state = self->exchange && !self->is_finished ? give_up_gil() : NULL;
    arrow_exchange_close(self->exchange);
    take_back_gil(state);
    self->exchange = NULL;
    while (self->cache_count > 0)
        shared_cache_drop(self->caches[--self->cache_count]);
}

/* In a child, the run's memory is left as the fork found it: a thread may have been changing it. */
void job_drop(job *self)
{
    if (atomic_fetch_sub(&self->holders, 1) > 1 || self->process != getpid())
        return;
    job_end(self);
    buffer_release(&self->account);
    arena_release(&self->asked.memory);
    free(self);
}

/* Takes the reference. */
static int raise_interruption(void *interruption)
{
    PyErr_SetObject((PyObject *)Py_TYPE((PyObject *)interruption), interruption);
    Py_DECREF((PyObject *)interruption);
    return -1;
}

PyObject *job_raise(job *self)
{
    PyObject *interruption = self->interruption;
    self->interruption = NULL;
    if (!interruption)
        return raise_error(&self->error);
    raise_interruption(interruption);
    return NULL;
}

/* A stream's failure is only a number and a text, so a KeyboardInterrupt is raised when Python next runs. */
static int error_number(job *self, larder_status status)
{
    if (self->interruption && Py_AddPendingCall(raise_interruption, self->interruption) == 0)
        self->interruption = NULL;
    return status == LARDER_OK ? 0 : status == LARDER_NO_MEMORY ? ENOMEM : status < LARDER_NO_MEMORY ? EINVAL : EIO;
}

static int get_schema(arrow_stream *stream, arrow_schema *out)
{
    return error_number(stream->private_data, job_schema(stream->private_data, out));
}

static int get_next(arrow_stream *stream, arrow_array *out)
{
    return error_number(stream->private_data, job_next(stream->private_data, out));
}

static const char *get_last_error(arrow_stream *stream)
{
    return ((job *)stream->private_data)->error.message;
}

static void release(arrow_stream *stream)
{
    job_end(stream->private_data);
    job_drop(stream->private_data);
    stream->release = NULL;
}

void job_export(job *self, arrow_stream *stream)
{
    atomic_fetch_add(&self->holders, 1);
    *stream = (arrow_stream){get_schema, get_next, get_last_error, release, self};
}
