#include "errors.h"

PyObject *raise_error(const larder_error *error)
{
    PyObject *errors = PyImport_ImportModule("larder.errors");
    PyObject *raised = errors ? PyObject_CallMethod(errors, "_from_status", "iy", error->status, error->message) : NULL;
    if (raised)
        PyErr_SetObject((PyObject *)Py_TYPE(raised), raised);
    Py_XDECREF(raised);
    Py_XDECREF(errors);
    return NULL;
}
