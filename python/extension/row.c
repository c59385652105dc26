#include "row.h"

#include "table/base/number_text.h"

#define NULL_MARK UINT32_C(0x80000000)

typedef struct {
    PyVarObject base;
    PyObject *positions;
    PyObject *readers;
    uint32_t ends[]; /* of each value, in the text that follows these */
} row_object;

/* It is final, and outside the garbage collector, which makes it quick to allocate. */
static PyTypeObject *row_type;

static bool add_column(row_kind *self, size_t number, const larder_column *column, PyObject *find_reader)
{
    larder_type type = column->notation ? LARDER_TYPE_TEXT : column->type;
    PyObject *reader = PyObject_CallFunction(find_reader, "iz", type, column->native);
    if (!reader)
        return false;
    PyTuple_SET_ITEM(self->readers, number, reader);
    PyObject *name = PyUnicode_InternFromString(column->name);
    PyObject *position = name ? PyLong_FromSize_t(number) : NULL;
    bool is_added = position && PyDict_SetItem(self->positions, name, position) == 0;
    Py_XDECREF(name);
    Py_XDECREF(position);
    return is_added;
}

bool row_kind_init(row_kind *self, const larder_layout *layout, PyObject *find_reader)
{
    self->positions = PyDict_New();
    self->readers = self->positions ? PyTuple_New((Py_ssize_t)layout->column_count) : NULL;
    bool is_made = self->readers != NULL;
    for (size_t i = 0; is_made && i < layout->column_count; i++)
        is_made = add_column(self, i, &layout->columns[i], find_reader);
    return is_made;
}

void row_kind_release(row_kind *self)
{
    Py_CLEAR(self->positions);
    Py_CLEAR(self->readers);
}

PyObject *row_new(const row_kind *kind, const larder_text *values, size_t count)
{
    size_t size = count * sizeof(uint32_t);
    for (size_t i = 0; i < count; i++)
        size += values[i].size;
    row_object *self = PyObject_NewVar(row_object, row_type, (Py_ssize_t)size);
    if (!self)
        return NULL;
    self->positions = Py_NewRef(kind->positions);
    self->readers = Py_NewRef(kind->readers);
    char *text = (char *)(self->ends + count);
    uint32_t end = 0;
    for (size_t i = 0; i < count; i++) {
        if (values[i].data)
            memcpy(text + end, values[i].data, values[i].size);
        end += (uint32_t)values[i].size;
        self->ends[i] = values[i].data ? end : end | NULL_MARK;
    }
    return (PyObject *)self;
}

larder_text row_text(PyObject *row, size_t column)
{
    const row_object *self = (row_object *)row;
    if (self->ends[column] & NULL_MARK)
        return (larder_text){0};
    uint32_t start = column ? self->ends[column - 1] & ~NULL_MARK : 0;
    return (larder_text){(const char *)(self->ends + PyTuple_GET_SIZE(self->readers)) + start,
                         self->ends[column] - start};
}

bool is_row_of(PyObject *object, const row_kind *kind)
{
    return Py_IS_TYPE(object, row_type) && ((row_object *)object)->readers == kind->readers;
}

static PyObject *read_value(larder_text text, PyObject *reader)
{
    bool negative;
    uint64_t size;
    double number;
    if (!text.data)
        Py_RETURN_NONE;
    if (reader == (PyObject *)&PyLong_Type && read_integer(text, &negative, &size) && size <= INT64_MAX)
        return PyLong_FromLongLong(negative ? -(long long)size : (long long)size);
    if (reader == (PyObject *)&PyFloat_Type && read_float(text, false, &number))
        return PyFloat_FromDouble(number);
    PyObject *string = PyUnicode_DecodeUTF8(text.data, (Py_ssize_t)text.size, NULL);
    if (!string || reader == Py_None)
        return string;
    PyObject *value = PyObject_CallOneArg(reader, string);
    /* A value that Python's type cannot hold, such as the date "infinity", stays as it is stored. */
    if (!value && (PyErr_ExceptionMatches(PyExc_ValueError) || PyErr_ExceptionMatches(PyExc_ArithmeticError))) {
        PyErr_Clear();
        return string;
    }
    Py_DECREF(string);
    return value;
}

static PyObject *get_item(PyObject *row, PyObject *name)
{
    const row_object *self = (row_object *)row;
    PyObject *position = PyObject_GetItem(self->positions, name);
    if (!position)
        return NULL;
    Py_ssize_t column = PyLong_AsSsize_t(position);
    Py_DECREF(position);
    return read_value(row_text(row, (size_t)column), PyTuple_GET_ITEM(self->readers, column));
}

static Py_ssize_t length(PyObject *row)
{
    return PyObject_Size(((row_object *)row)->positions);
}

static PyObject *iterate(PyObject *row)
{
    return PyObject_GetIter(((row_object *)row)->positions);
}

static void deallocate(PyObject *row)
{
    Py_DECREF(((row_object *)row)->positions);
    Py_DECREF(((row_object *)row)->readers);
    PyObject_Free(row);
    Py_DECREF(row_type);
}

int row_add_type(PyObject *module)
{
    static PyType_Slot slots[] = {
        {Py_tp_doc, "One row, by column name. It is a copy, which outlives its cache, and pickles as a dict."},
        {Py_tp_dealloc, deallocate},
        {Py_tp_iter, iterate},
        {Py_mp_length, length},
        {Py_mp_subscript, get_item},
        {0},
    };
    static PyType_Spec spec = {.name = "larder.Row",
                               .basicsize = sizeof(row_object),
                               .itemsize = 1,
                               .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION,
                               .slots = slots};
    row_type = (PyTypeObject *)PyType_FromSpec(&spec);
    return row_type ? PyModule_AddType(module, row_type) : -1;
}
