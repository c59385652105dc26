/* What a cache holds, as Python values. */
#ifndef PYTHON_DESCRIBE_H
#define PYTHON_DESCRIBE_H

#include "shared_cache.h"

/* A dict, as _Description in _core.pyi. */
PyObject *describe_cache(const shared_cache *cache);

#endif
