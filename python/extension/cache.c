/*
 * Searches of an open cache. They keep the GIL, which would cost more to give up than they take. But any allocation
 * may run other Python code, so each takes the cache's cursor for itself, or opens another if that one is out.
 */
#include "cache.h"

#include "describe.h"
#include "errors.h"
#include "keys.h"
#include "lookup/explain.h"
#include "row.h"

typedef struct {
    shared_cache *shared;
    larder_cursor *cursor;
    larder_encoder *encoder; /* opened when first needed */
    larder_text values[];    /* of one row */
} searcher;

typedef struct {
    PyObject base;
    shared_cache *shared; /* NULL once closed */
    searcher *idle;
    row_kind rows;
} cache_object;

shared_cache *cache_hold(PyObject *cache)
{
    shared_cache *shared = NULL;
    if (!PyObject_TypeCheck(cache, &cache_type))
        PyErr_Format(PyExc_TypeError, "%R is not a cache", cache);
    else if (!(shared = ((cache_object *)cache)->shared))
        raise_error(&(larder_error){LARDER_BAD_CALL, "the cache is closed"});
    return shared ? shared_cache_hold(shared) : NULL;
}

static void searcher_close(searcher *self)
{
    if (!self)
        return;
    larder_cursor_close(self->cursor);
    larder_encoder_close(self->encoder);
    shared_cache_drop(self->shared);
    free(self);
}

static searcher *open_searcher(cache_object *self)
{
    shared_cache *shared = cache_hold(&self->base);
    if (!shared)
        return NULL;
    const reference *table = shared->table;
    searcher *made = calloc(1, sizeof *made + table->layout.column_count * sizeof(larder_text));
    if (!made) {
        shared_cache_drop(shared);
        return (searcher *)PyErr_NoMemory();
    }
    made->shared = shared;
    larder_error error;
    if (!reference_open_cursor(table, &shared->opened.table, table->cache, &made->cursor, &error))
        return made;
    searcher_close(made);
    return (searcher *)raise_error(&error);
}

static searcher *take_searcher(cache_object *self)
{
    searcher *taken = self->idle;
    self->idle = NULL;
    return taken ? taken : open_searcher(self);
}

static void give_back(cache_object *self, searcher *used)
{
    if (self->shared && !self->idle)
        self->idle = used;
    else
        searcher_close(used);
}

static PyObject *make_row(const cache_object *self, searcher *from, larder_row row)
{
    size_t count = from->shared->table->layout.column_count;
    for (size_t i = 0; i < count; i++)
        from->values[i] = larder_value(from->cursor, row, i);
    return row_new(&self->rows, from->values, count);
}

/* The rows that the cursor has still to hand out. */
static PyObject *list_rows(const cache_object *self, searcher *from)
{
    PyObject *list = PyList_New(0);
    larder_match matches[64];
    for (size_t count = 1; list && count > 0;) {
        if (larder_next(from->cursor, matches, COUNT_OF(matches), &count)) {
            Py_DECREF(list);
            return raise_error(larder_cursor_error(from->cursor));
        }
        for (size_t i = 0; list && i < count; i++) {
            PyObject *row = make_row(self, from, matches[i].row);
            if (!row || PyList_Append(list, row))
                Py_CLEAR(list);
            Py_XDECREF(row);
        }
    }
    return list;
}

static PyObject *explanation(const searcher *from, const larder_text *parts, larder_status found)
{
    const shared_cache *shared = from->shared;
    larder_error error = {0};
    if (found)
        explain_miss(&(miss){shared->table, shared->table->cache, &shared->opened.table, parts, found}, &error);
    return PyUnicode_DecodeUTF8(error.message, (Py_ssize_t)strlen(error.message), "replace");
}

typedef enum { WANT_FIRST, WANT_PRESENCE, WANT_ALL, WANT_EXPLANATION } wanted_answer;

/* For WANT_FIRST, gives None where there is no row. */
static inline PyObject *search(PyObject *cache, PyObject *key, wanted_answer wanted, larder_status *found)
{
    cache_object *self = (cache_object *)cache;
    searcher *with = take_searcher(self);
    if (!with)
        return NULL;
    search_key read;
    larder_row row = 0;
    PyObject *answer = NULL;
    if (search_key_read(&read, key, index_arity(shared_cache_index(with->shared)))) {
        larder_status status = wanted == WANT_ALL ? larder_find_many(with->cursor, read.parts, 1, found)
                                                  : (*found = larder_find(with->cursor, read.parts, &row));
        if (status > LARDER_INVALID_KEY)
            raise_error(larder_cursor_error(with->cursor));
        else if (wanted == WANT_FIRST)
            answer = status ? Py_NewRef(Py_None) : make_row(self, with, row);
        else if (wanted == WANT_PRESENCE)
            answer = Py_NewRef(status ? Py_False : Py_True);
        else
            answer = wanted == WANT_ALL ? list_rows(self, with) : explanation(with, read.parts, status);
    }
    search_key_release(&read);
    give_back(self, with);
    return answer;
}

static PyObject *get_item(PyObject *self, PyObject *key)
{
    larder_status found = LARDER_OK;
    PyObject *row = search(self, key, WANT_FIRST, &found);
    if (row != Py_None)
        return row;
    Py_DECREF(row);
    return PyObject_CallMethod(self, "_raise_miss", "Oi", key, found);
}

static PyObject *get(PyObject *self, PyObject *const *arguments, Py_ssize_t count, PyObject *names)
{
    Py_ssize_t named = names ? PyTuple_GET_SIZE(names) : 0;
    if (count < 1 || count + named > 2 ||
        (named && PyUnicode_CompareWithASCIIString(PyTuple_GET_ITEM(names, 0), "default")))
        return PyErr_Format(PyExc_TypeError,
                            "get takes a key, and perhaps a default; a key of several parts is a tuple");
    PyObject *row = search(self, arguments[0], WANT_FIRST, &(larder_status){0});
    if (row != Py_None || count + named == 1)
        return row;
    Py_DECREF(row);
    return Py_NewRef(arguments[1]);
}

static int contains(PyObject *self, PyObject *key)
{
    PyObject *answer = search(self, key, WANT_PRESENCE, &(larder_status){0});
    int has = answer ? answer == Py_True : -1;
    Py_XDECREF(answer);
    return has;
}

static PyObject *get_all(PyObject *self, PyObject *key)
{
    return search(self, key, WANT_ALL, &(larder_status){0});
}

static PyObject *explain(PyObject *self, PyObject *key)
{
    return search(self, key, WANT_EXPLANATION, &(larder_status){0});
}

static PyObject *scan(PyObject *cache, PyObject *number)
{
    cache_object *self = (cache_object *)cache;
    size_t slice = PyLong_AsSize_t(number);
    searcher *with = PyErr_Occurred() ? NULL : take_searcher(self);
    if (!with)
        return NULL;
    PyObject *list =
        larder_scan(with->cursor, slice) ? raise_error(larder_cursor_error(with->cursor)) : list_rows(self, with);
    give_back(self, with);
    return list;
}

static PyObject *key_of(PyObject *cache, PyObject *row)
{
    cache_object *self = (cache_object *)cache;
    if (!is_row_of(row, &self->rows))
        return PyErr_Format(PyExc_TypeError, "this is not one of the cache's rows");
    searcher *with = take_searcher(self);
    if (!with)
        return NULL;
    larder_error error;
    PyObject *key =
        !with->encoder && larder_encoder_open(&with->encoder, &error)
            ? raise_error(&error)
            : key_of_row(row, with->shared->table->layout.columns, shared_cache_index(with->shared), with->encoder);
    give_back(self, with);
    return key;
}

static PyObject *describe(PyObject *cache, PyObject *Py_UNUSED(nothing))
{
    shared_cache *shared = cache_hold(cache);
    if (!shared)
        return NULL;
    PyObject *described = describe_cache(shared);
    shared_cache_drop(shared);
    return described;
}

static PyObject *share(PyObject *cache, PyObject *Py_UNUSED(nothing))
{
    const row_kind *kind = &((cache_object *)cache)->rows;
    shared_cache *shared = cache_hold(cache);
    cache_object *other = shared ? (cache_object *)PyType_GenericAlloc(&cache_type, 0) : NULL;
    if (!other) {
        shared_cache_drop(shared);
        return NULL;
    }
    other->shared = shared;
    other->rows = (row_kind){Py_NewRef(kind->positions), Py_NewRef(kind->readers)};
    return &other->base;
}

static void let_go(cache_object *self)
{
    searcher_close(self->idle);
    shared_cache_drop(self->shared);
    self->idle = NULL;
    self->shared = NULL;
}

static int initialize(PyObject *cache, PyObject *arguments, PyObject *keywords)
{
    cache_object *self = (cache_object *)cache;
    PyObject *operands;
    PyObject *options;
    PyObject *find_reader;
    int private_copy;
    if (keywords || self->rows.positions) {
        PyErr_SetString(PyExc_TypeError, "a cache is opened once, with no keywords");
        return -1;
    }
    if (!PyArg_ParseTuple(arguments, "O!O!pO", &PyTuple_Type, &operands, &PyList_Type, &options, &private_copy,
                          &find_reader))
        return -1;
    shared_cache *shared = shared_cache_open(operands, options, private_copy);
    if (!shared || !row_kind_init(&self->rows, &shared->table->layout, find_reader)) {
        shared_cache_drop(shared);
        return -1;
    }
    self->shared = shared;
    return 0;
}

static PyObject *close_cache(PyObject *self, PyObject *Py_UNUSED(nothing))
{
    let_go((cache_object *)self);
    Py_RETURN_NONE;
}

static void deallocate(PyObject *cache)
{
    cache_object *self = (cache_object *)cache;
    let_go(self);
    row_kind_release(&self->rows);
    Py_TYPE(cache)->tp_free(cache);
}

static PyMethodDef methods[] = {
    {"get", (PyCFunction)(void (*)(void))get, METH_FASTCALL | METH_KEYWORDS,
     "The first row for a key, or the default."},
    {"get_all", get_all, METH_O, "Every row for a key, in source order."},
    {"explain", explain, METH_O, "Why a key has no row; the empty string if it has one."},
    {"close", close_cache, METH_NOARGS, "Gives up the file, once no result of a lookup needs it."},
    {"_share", share, METH_NOARGS, NULL},
    {"_describe", describe, METH_NOARGS, NULL},
    {"_scan", scan, METH_O, NULL},
    {"_key_of", key_of, METH_O, NULL},
    {0},
};

PyTypeObject cache_type = {
    .ob_base = {PyObject_HEAD_INIT(NULL) 0},
    .tp_name = "larder._core.Cache",
    .tp_basicsize = sizeof(cache_object),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
    .tp_new = PyType_GenericNew,
    .tp_init = initialize,
    .tp_dealloc = deallocate,
    .tp_as_mapping = &(PyMappingMethods){.mp_subscript = get_item},
    .tp_as_sequence = &(PySequenceMethods){.sq_contains = contains},
    .tp_methods = methods,
};
