#include "core.h"

#include "options/scope.h"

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

static bool add_option(scope *into, PyObject *pair, larder_error *error)
{
    if (pair == Py_None)
        return !scope_end_indexes(into, error);
    const char *name;
    PyObject *value;
    PyObject *bytes = NULL;
    if (!PyArg_ParseTuple(pair, "sO", &name, &value) || (value != Py_None && !PyUnicode_FSConverter(value, &bytes)))
        return false;
    const char *text = bytes ? arena_copy(&into->call->memory, text_of(PyBytes_AS_STRING(bytes))) : NULL;
    Py_XDECREF(bytes);
    const option_spec *option = option_find(into->call->command->bit, text_of(name));
    if (into->call->memory.failed)
        return !fail_memory(error);
    if (!option)
        return !fail(error, LARDER_BAD_CALL, "%s has no option --%s", into->call->command->name, name);
    if (text ? !option->value : option->value && option->kind != VALUE_LEVEL)
        return !fail(error, LARDER_BAD_CALL, "--%s takes %s", name, text ? "True or False" : option->value);
    return !scope_option(into, option, text, error);
}

bool call_from_options(const command *which, const char *operand, PyObject *options, call *self)
{
    larder_error error = {0};
    scope into;
    self->command = which;
    operand = arena_copy(&self->memory, text_of(operand));
    /* Each list has room for the options, the operand and a default output. */
    bool is_right = !scope_begin(&into, self, (size_t)PyList_GET_SIZE(options) + 2, &error) &&
                    !scope_operand(&into, operand, &error);
    for (Py_ssize_t i = 0; is_right && i < PyList_GET_SIZE(options); i++)
        is_right = add_option(&into, PyList_GET_ITEM(options, i), &error);
    is_right = is_right && !scope_end(&into, &error);
    if (!is_right && !PyErr_Occurred())
        raise_error(&error);
    return is_right;
}

PyMODINIT_FUNC PyInit__core(void);

PyMODINIT_FUNC PyInit__core(void)
{
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "larder._core", .m_size = -1};
    PyObject *module = PyModule_Create(&definition);
    if (module &&
        (PyModule_AddType(module, &cache_type) || PyModule_AddType(module, &row_type) ||
         PyModule_AddType(module, &run_type) || PyModule_AddStringConstant(module, "version", larder_version())))
        Py_CLEAR(module);
    return module;
}
