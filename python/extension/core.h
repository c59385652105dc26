/* larder._core: the engine's calls as Python objects. larder/_core.pyi describes them. */
#ifndef PYTHON_CORE_H
#define PYTHON_CORE_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <stdatomic.h>

#include "lookup/open_reference.h"
#include "options/call.h"

extern PyTypeObject cache_type, row_type, run_type;

/* ---- module.c ---- */

/* Raises the exception for the error's status. Returns NULL. */
PyObject *raise_error(const larder_error *error);

/* Fills a call from a location and a list of the command's options, as _core.pyi has them. False if it raised. */
bool call_from_options(const command *which, const char *operand, PyObject *options, call *self);

/* ---- cache.c ---- */

/* An open cache. Runs hold it too, and may end on any thread, with no interpreter. */
typedef struct {
    atomic_size_t holders;
    call opened;
    reference *table;
} shared_cache;

/* The caller drops it. NULL if it raised. */
shared_cache *cache_hold(PyObject *cache);
void shared_cache_drop(shared_cache *self);

/* ---- keys.c ---- */

typedef struct {
    larder_text parts[LARDER_MAX_KEY_PARTS + 1];
    PyObject *made[LARDER_MAX_KEY_PARTS + 1]; /* strings that parts point into */
    size_t made_count;
    char digits[LARDER_MAX_KEY_PARTS + 1][32];
} search_key;

/* False if it raised. Release it either way. */
bool search_key_read(search_key *self, PyObject *key, size_t arity);
void search_key_release(search_key *self);

/* ---- row.c ---- */

/* What the rows of one cache share. */
typedef struct {
    PyTypeObject *type;  /* a subclass of Row */
    PyObject *positions; /* a dict, from each column's name to its number */
    PyObject *readers;   /* a tuple, with None or a function from str for each column */
} row_kind;

/* Copies the values. */
PyObject *row_new(const row_kind *kind, const larder_text *values, size_t count);
larder_text row_text(PyObject *row, size_t column);
bool row_is_of(PyObject *row, const row_kind *kind);

#endif
