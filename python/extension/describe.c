#include "describe.h"

/* Takes the reference to `item`. On failure it clears the list. */
static void append(PyObject **list, PyObject *item)
{
    if (!item || PyList_Append(*list, item))
        Py_CLEAR(*list);
    Py_XDECREF(item);
}

static PyObject *list_names(const larder_layout *layout)
{
    PyObject *names = PyList_New(0);
    for (size_t i = 0; names && i < layout->column_count; i++)
        append(&names, PyUnicode_FromString(layout->columns[i].name));
    return names;
}

static PyObject *list_key_types(const larder_layout *layout, const larder_index *index)
{
    PyObject *types = PyList_New(0);
    for (size_t i = 0; types && i < index->part_count; i++) {
        const larder_column *column = &layout->columns[index->columns[i]];
        append(&types, Py_BuildValue("iz", column->notation ? LARDER_TYPE_TEXT : column->type, column->native));
    }
    return types;
}

static bool has_several_matches(const larder_layout *layout)
{
    for (size_t i = 0; i < layout->index_count; i++)
        if (index_has_many_matches(&layout->indexes[i]))
            return true;
    return false;
}

static PyObject *truth(bool value)
{
    return value ? Py_True : Py_False;
}

PyObject *describe_cache(const shared_cache *cache)
{
    const reference *table = cache->table;
    const larder_info *info = larder_cache_info(table->cache);
    const larder_index *index = shared_cache_index(cache);
    PyObject *names = list_names(&table->layout);
    PyObject *key_types = names ? list_key_types(&table->layout, index) : NULL;
    // clang-format off
    return Py_BuildValue("{ss sL sK sK sn sN sN sO sO}",
                         "id", info->id,
                         "built", (long long)info->built,
                         "rows", (unsigned long long)info->rows,
                         "keys", (unsigned long long)info->index_keys[table->index],
                         "slices", (Py_ssize_t)larder_slice_count(table->cache),
                         "columns", names,
                         "key_types", key_types,
                         "has_probe", truth(index->kind != LARDER_INDEX_EQUAL),
                         "repeats", truth(has_several_matches(&table->layout)));
    // clang-format on
}
