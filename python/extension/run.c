#include "run.h"

#include "arguments.h"
#include "cache.h"
#include "commands.h"
#include "job.h"

#define STREAM_CAPSULE "arrow_array_stream"
#define SCHEMA_CAPSULE "arrow_schema"

typedef struct {
    PyObject base;
    job *work;
    bool is_taken; /* by a stream, or by a thread that waits */
} run_object;

static bool hold_caches(job *work, PyObject *caches)
{
    size_t count = (size_t)PyTuple_GET_SIZE(caches);
    work->caches = (shared_cache **)arena_array(&work->asked.memory, count + 1, sizeof(shared_cache *));
    if (!work->caches) {
        PyErr_NoMemory();
        return false;
    }
    for (; work->cache_count < count; work->cache_count++) {
        PyObject *cache = PyTuple_GET_ITEM(caches, work->cache_count);
        if (cache != Py_None && !(work->caches[work->cache_count] = cache_hold(cache)))
            return false;
    }
    return true;
}

/* These two are converters for PyArg_Parse. */
static int read_command(PyObject *name, void *found)
{
    const char *text = PyUnicode_AsUTF8(name);
    if (text && !(*(const command **)found = command_named(text)))
        PyErr_Format(PyExc_ValueError, "there is no command %R", name);
    return !PyErr_Occurred();
}

static int read_stream(PyObject *capsule, void *found)
{
    arrow_stream *stream = capsule == Py_None ? NULL : PyCapsule_GetPointer(capsule, STREAM_CAPSULE);
    if (stream && !stream->release)
        PyErr_SetString(PyExc_ValueError, "the Arrow stream has been used already");
    *(arrow_stream **)found = stream;
    return !PyErr_Occurred();
}

static bool start(job *work, PyObject *arguments, PyObject *keywords)
{
    static char *names[] = {
        "", "", "", "stream", "caches", "gives_stream", "as_text", "as_views", "numbers_rows", "at_once", NULL};
    const command *which;
    PyObject *operands;
    PyObject *options;
    arrow_stream *input = NULL;
    PyObject *caches = NULL;
    int gives_stream = false;
    int as_text = false;
    int as_views = false;
    int numbers_rows = false;
    int at_once = false;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "O&O!O!|$O&O!ppppp", names, read_command, &which,
                                     &PyTuple_Type, &operands, &PyList_Type, &options, read_stream, &input,
                                     &PyTuple_Type, &caches, &gives_stream, &as_text, &as_views, &numbers_rows,
                                     &at_once))
        return false;
    if (!call_from_arguments(which, operands, options, &work->asked) || (caches && !hold_caches(work, caches)))
        return false;
    if (job_start(work, (job_streams){input, gives_stream, {as_text, as_views, numbers_rows}, at_once}) == LARDER_OK)
        return true;
    job_end(work);
    job_raise(work);
    return false;
}

static PyObject *create(PyTypeObject *type, PyObject *arguments, PyObject *keywords)
{
    run_object *self = (run_object *)type->tp_alloc(type, 0);
    if (!self)
        return NULL;
    self->work = job_new();
    if (self->work && start(self->work, arguments, keywords))
        return &self->base;
    if (!self->work)
        PyErr_NoMemory();
    Py_DECREF(self);
    return NULL;
}

/* Releasing an input may run Python code, which must not meet an exception that is on its way. */
static void call_calmly(void (*action)(void *), void *argument)
{
    PyObject *type;
    PyObject *value;
    PyObject *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    action(argument);
    PyErr_Restore(type, value, traceback);
}

static void drop_job(void *work)
{
    if (work)
        job_drop(work);
}

static void deallocate(PyObject *self)
{
    call_calmly(drop_job, ((run_object *)self)->work);
    Py_TYPE(self)->tp_free(self);
}

static void free_stream(void *stream)
{
    ARROW_RELEASE((arrow_stream *)stream);
    free(stream);
}

static void destroy_stream(PyObject *capsule)
{
    call_calmly(free_stream, PyCapsule_GetPointer(capsule, STREAM_CAPSULE));
}

static void destroy_schema(PyObject *capsule)
{
    arrow_schema *described = PyCapsule_GetPointer(capsule, SCHEMA_CAPSULE);
    ARROW_RELEASE(described);
    free(described);
}

/* A capsule of zeros. */
static PyObject *make_capsule(size_t size, const char *name, PyCapsule_Destructor destroy)
{
    void *content = calloc(1, size);
    PyObject *capsule = content ? PyCapsule_New(content, name, destroy) : PyErr_NoMemory();
    if (!capsule)
        free(content);
    return capsule;
}

static bool take(run_object *self)
{
    if (self->is_taken) {
        PyErr_SetString(PyExc_ValueError, "the run is in use");
        return false;
    }
    self->is_taken = true;
    return true;
}

static PyObject *give_stream(PyObject *run, PyObject *Py_UNUSED(nothing))
{
    run_object *self = (run_object *)run;
    PyObject *capsule = take(self) ? make_capsule(sizeof(arrow_stream), STREAM_CAPSULE, destroy_stream) : NULL;
    if (capsule)
        job_export(self->work, PyCapsule_GetPointer(capsule, STREAM_CAPSULE));
    return capsule;
}

static PyObject *give_schema(PyObject *run, PyObject *Py_UNUSED(nothing))
{
    run_object *self = (run_object *)run;
    PyObject *capsule = take(self) ? make_capsule(sizeof(arrow_schema), SCHEMA_CAPSULE, destroy_schema) : NULL;
    if (!capsule)
        return NULL;
    larder_status status = job_schema(self->work, PyCapsule_GetPointer(capsule, SCHEMA_CAPSULE));
    self->is_taken = false;
    if (!status)
        return capsule;
    Py_DECREF(capsule);
    return job_raise(self->work);
}

static PyObject *reads(PyObject *run, PyObject *number)
{
    run_object *self = (run_object *)run;
    size_t column = PyLong_AsSize_t(number);
    if (PyErr_Occurred() || !take(self))
        return NULL;
    self->is_taken = false;
    return PyBool_FromLong(arrow_exchange_reads(self->work->exchange, column));
}

static PyObject *finish(PyObject *run, PyObject *Py_UNUSED(nothing))
{
    run_object *self = (run_object *)run;
    if (!take(self))
        return NULL;
    arrow_array none = {0};
    larder_status status = job_next(self->work, &none);
    ARROW_RELEASE(&none);
    job_end(self->work);
    return status ? job_raise(self->work) : Py_NewRef(Py_None);
}

static PyObject *check(PyObject *run, PyObject *Py_UNUSED(nothing))
{
    job *work = ((run_object *)run)->work;
    return work->is_finished && work->error.status ? job_raise(work) : Py_NewRef(Py_None);
}

static PyObject *has_read(PyObject *run, PyObject *Py_UNUSED(nothing))
{
    return PyBool_FromLong(((run_object *)run)->work->is_pulled);
}

static PyObject *give_account(PyObject *run, PyObject *Py_UNUSED(nothing))
{
    const job *work = ((run_object *)run)->work;
    if (!work->is_finished || work->account.size == 0 || work->account.failed)
        Py_RETURN_NONE;
    return PyBytes_FromStringAndSize(work->account.data, (Py_ssize_t)work->account.size);
}

static PyMethodDef methods[] = {
    {"stream", give_stream, METH_NOARGS, NULL},
    {"schema", give_schema, METH_NOARGS, NULL},
    {"reads", reads, METH_O, NULL},
    {"finish", finish, METH_NOARGS, NULL},
    {"has_read", has_read, METH_NOARGS, NULL},
    {"check", check, METH_NOARGS, NULL},
    {"account", give_account, METH_NOARGS, NULL},
    {0},
};

PyTypeObject run_type = {
    .ob_base = {PyObject_HEAD_INIT(NULL) 0},
    .tp_name = "larder._core.Run",
    .tp_basicsize = sizeof(run_object),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_new = create,
    .tp_dealloc = deallocate,
    .tp_methods = methods,
};
