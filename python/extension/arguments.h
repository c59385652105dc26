/* From Python's operands and options to a call, by way of the command's own reader. */
#ifndef PYTHON_ARGUMENTS_H
#define PYTHON_ARGUMENTS_H

#include <Python.h>

#include "options/call.h"

/* `operands` is a tuple and `options` a list, as _core.pyi has them. The call keeps copies. False if it raised. */
bool call_from_arguments(const command *which, PyObject *operands, PyObject *options, call *self);

#endif
