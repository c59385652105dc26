/* From a Python key to its parts as text, and from a row to its key. */
#ifndef PYTHON_KEYS_H
#define PYTHON_KEYS_H

#include <Python.h>

#include "larder.h"

typedef struct {
    larder_text parts[LARDER_MAX_KEY_PARTS + 1];
    PyObject *made[LARDER_MAX_KEY_PARTS + 1]; /* strings that parts point into */
    size_t made_count;
    char digits[LARDER_MAX_KEY_PARTS + 1][32];
} search_key;

/* False if it raised. Release it either way. */
bool search_key_read(search_key *self, PyObject *key, size_t arity);
void search_key_release(search_key *self);

/* As Cache._key_of in _core.pyi. */
PyObject *key_of_row(PyObject *row, const larder_column *columns, const larder_index *index, larder_encoder *encoder);

#endif
