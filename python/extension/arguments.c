#include "arguments.h"

#include "errors.h"
#include "options/scope.h"

/* Of a str, bytes or a path. NULL if it raised. */
static const char *copy_text(PyObject *value, arena *memory)
{
    PyObject *bytes;
    if (!PyUnicode_FSConverter(value, &bytes))
        return NULL;
    const char *text = arena_copy(memory, text_of(PyBytes_AS_STRING(bytes)));
    Py_DECREF(bytes);
    if (!text)
        PyErr_NoMemory();
    return text;
}

static bool check(larder_status status, const larder_error *error)
{
    if (status)
        raise_error(error);
    return status == LARDER_OK;
}

static larder_status apply_option(scope *into, const char *name, const char *text, larder_error *error)
{
    const command *which = into->call->command;
    const option_spec *option = option_find(which->bit, text_of(name));
    if (!option)
        return fail(error, LARDER_BAD_CALL, "%s has no option --%s", which->name, name);
    if (text && !option->value)
        return fail(error, LARDER_BAD_CALL, "--%s takes True or False", name);
    if (!text && option->value && option->kind != VALUE_LEVEL)
        return fail(error, LARDER_BAD_CALL, "--%s takes %s, not True", name, option->value);
    return scope_option(into, option, text, error);
}

static bool add_option(scope *into, PyObject *pair)
{
    larder_error error;
    if (pair == Py_None)
        return check(scope_end_indexes(into, &error), &error);
    const char *name;
    PyObject *value;
    if (!PyArg_ParseTuple(pair, "sO", &name, &value))
        return false;
    const char *text = value == Py_None ? NULL : copy_text(value, &into->call->memory);
    return !PyErr_Occurred() && check(apply_option(into, name, text, &error), &error);
}

static bool add_operand(scope *into, PyObject *operand)
{
    larder_error error;
    const char *text = copy_text(operand, &into->call->memory);
    return text && check(scope_operand(into, text, &error), &error);
}

bool call_from_arguments(const command *which, PyObject *operands, PyObject *options, call *self)
{
    larder_error error;
    scope into;
    self->command = which;
    size_t count = (size_t)(PyTuple_GET_SIZE(operands) + PyList_GET_SIZE(options)) + 1; /* and a default output */
    bool is_right = check(scope_begin(&into, self, count, &error), &error);
    for (Py_ssize_t i = 0; is_right && i < PyTuple_GET_SIZE(operands); i++)
        is_right = add_operand(&into, PyTuple_GET_ITEM(operands, i));
    for (Py_ssize_t i = 0; is_right && i < PyList_GET_SIZE(options); i++)
        is_right = add_option(&into, PyList_GET_ITEM(options, i));
    return is_right && check(scope_end(&into, &error), &error);
}
