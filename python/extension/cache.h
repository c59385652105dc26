/* An open cache as a Python object, which searches it for one key at a time. */
#ifndef PYTHON_CACHE_H
#define PYTHON_CACHE_H

#include "shared_cache.h"

extern PyTypeObject cache_type;

/* The caller drops it. NULL if it raised. */
shared_cache *cache_hold(PyObject *cache);

#endif
