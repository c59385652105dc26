#include "keys.h"

#include "errors.h"
#include "row.h"
#include "table/base/number_text.h"
#include "table/layout.h"

/* The commonest types are done here, and the rest by larder._values. */
static PyObject *text_of_value(PyObject *value)
{
    static PyObject *to_text;
    if (!to_text) {
        PyObject *values = PyImport_ImportModule("larder._values");
        to_text = values ? PyObject_GetAttrString(values, "to_text") : NULL;
        Py_XDECREF(values);
    }
    return to_text ? PyObject_CallOneArg(to_text, value) : NULL;
}

/* False for any other value. NaN is an empty key, as it is in a pandas frame. */
static bool read_number(search_key *self, size_t part, PyObject *value)
{
    char text[NUMBER_ROOM];
    char *end;
    if (PyLong_CheckExact(value)) {
        int overflow;
        end = write_signed(text, PyLong_AsLongLongAndOverflow(value, &overflow));
        if (overflow)
            return false;
    } else if (!PyFloat_Check(value))
        return false;
    else if (isnan(PyFloat_AS_DOUBLE(value)))
        return true;
    else
        end = write_float(text, PyFloat_AS_DOUBLE(value), false);
    self->parts[part] =
        (larder_text){memcpy(self->digits[part], text, sizeof self->digits[part]), (size_t)(end - text)};
    return true;
}

static bool read_part(search_key *self, size_t part, PyObject *value)
{
    self->parts[part] = (larder_text){0};
    if (!PyUnicode_Check(value)) {
        if (value == Py_None || read_number(self, part, value))
            return true;
        if (!(value = text_of_value(value)))
            return false;
        self->made[self->made_count++] = value;
        if (value == Py_None)
            return true;
    }
    Py_ssize_t size = 0;
    self->parts[part].data = PyUnicode_AsUTF8AndSize(value, &size);
    self->parts[part].size = (size_t)size;
    return self->parts[part].data;
}

bool search_key_read(search_key *self, PyObject *key, size_t arity)
{
    bool is_tuple = PyTuple_Check(key);
    size_t count = is_tuple ? (size_t)PyTuple_GET_SIZE(key) : 1;
    self->made_count = 0;
    if (count != arity) {
        PyErr_Format(PyExc_TypeError, "a key of this index has %zu part%s, counting any probe, but %R has %zu", arity,
                     arity == 1 ? "" : "s", key, count);
        return false;
    }
    for (size_t part = 0; part < count; part++)
        if (!read_part(self, part, is_tuple ? PyTuple_GET_ITEM(key, part) : key))
            return false;
    return true;
}

void search_key_release(search_key *self)
{
    for (size_t i = 0; i < self->made_count; i++)
        Py_DECREF(self->made[i]);
}

/* A part in a notation, such as 1,5, is given in its canonical form, since searches are read without one. */
static PyObject *searchable_text(larder_text part, larder_rule rule, larder_notation notation, larder_encoder *encoder)
{
    larder_text text = part;
    larder_error error;
    if (notation && rule_notation(rule) && larder_encode_key(encoder, &part, &rule, &notation, 1, &text, &error))
        return raise_error(&error);
    return Py_BuildValue("z#", text.data, (Py_ssize_t)text.size);
}

PyObject *key_of_row(PyObject *row, const larder_column *columns, const larder_index *index, larder_encoder *encoder)
{
    larder_text parts[LARDER_MAX_KEY_PARTS] = {{0}};
    larder_notation notations[LARDER_MAX_KEY_PARTS] = {0};
    for (size_t i = 0; i < index->part_count; i++) {
        parts[i] = row_text(row, index->columns[i]);
        notations[i] = columns[index->columns[i]].notation;
    }
    larder_error error;
    larder_text bytes = {0};
    larder_status status =
        larder_encode_key(encoder, parts, index->rules, notations, index->part_count, &bytes, &error);
    if (status)
        return status == LARDER_NULL_KEY ? Py_NewRef(Py_None) : raise_error(&error);
    PyObject *key = Py_BuildValue("[y#]", bytes.size ? bytes.data : "", (Py_ssize_t)bytes.size);
    for (size_t i = 0; key && i < index->part_count; i++) {
        PyObject *part = searchable_text(parts[i], index->rules[i], notations[i], encoder);
        if (!part || PyList_Append(key, part))
            Py_CLEAR(key);
        Py_XDECREF(part);
    }
    return key;
}
