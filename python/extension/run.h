/* A job as a Python object, which gives Arrow's capsules. */
#ifndef PYTHON_RUN_H
#define PYTHON_RUN_H

#include <Python.h>

extern PyTypeObject run_type;

#endif
