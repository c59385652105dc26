/* A row is one allocation that holds its text. A value becomes a Python object only when it is asked for. */
#ifndef PYTHON_ROW_H
#define PYTHON_ROW_H

#include <Python.h>

#include "larder.h"

/* What the rows of one cache share. */
typedef struct {
    PyObject *positions; /* a dict, from each column's name to its number */
    PyObject *readers;   /* a tuple, with None or a function from str for each column */
} row_kind;

/* Not 0 if it raised. */
int row_add_type(PyObject *module);

/* `find_reader` is called with each column's type and native type. False if it raised. Release it either way. */
bool row_kind_init(row_kind *self, const larder_layout *layout, PyObject *find_reader);
void row_kind_release(row_kind *self);

/* Copies the values. */
PyObject *row_new(const row_kind *kind, const larder_text *values, size_t count);
larder_text row_text(PyObject *row, size_t column);
bool is_row_of(PyObject *object, const row_kind *kind);

#endif
