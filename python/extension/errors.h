/* From a larder_error to an exception of larder.errors. */
#ifndef PYTHON_ERRORS_H
#define PYTHON_ERRORS_H

#include <Python.h>

#include "table/base/fail.h"

/* Returns NULL. */
PyObject *raise_error(const larder_error *error);

#endif
