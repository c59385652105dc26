/* An open cache with a count of its holders. A run holds it too, and may end on any thread, with no interpreter. */
#ifndef PYTHON_SHARED_CACHE_H
#define PYTHON_SHARED_CACHE_H

#include <Python.h>

#include <stdatomic.h>

#include "lookup/reference.h"
#include "options/call.h"

typedef struct {
    atomic_size_t holders;
    call opened;
    reference *table;
} shared_cache;

/* Takes the operand and the options of `get`. The caller is its first holder. NULL if it raised. */
shared_cache *shared_cache_open(PyObject *operands, PyObject *options, bool private_copy);
shared_cache *shared_cache_hold(shared_cache *self);
void shared_cache_drop(shared_cache *self);

/* The one that it was opened to search. */
static inline const larder_index *shared_cache_index(const shared_cache *self)
{
    return &self->table->layout.indexes[self->table->index];
}

#endif
