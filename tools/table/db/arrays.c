#include "table/db/arrays.h"

#include "table/db/values.h"

/* Without its size: a cast to varchar(3) would cut a value that storing it refuses. */
static const char *element_type(const db_dialect *dialect, const db_column *column)
{
    const char *declared = db_native_type(dialect, column->about.native);
    for (const char *const *type = dialect->array_types; declared && type && *type; type++)
        if (text_equal(text_of(*type), (larder_text){declared, strcspn(declared, "(")}))
            return *type;
    return NULL;
}

bool db_arrays_select(const db_dialect *dialect, const db_column *columns, size_t count, buffer *sql)
{
    for (size_t i = 0; i < count; i++) {
        const char *type = element_type(dialect, &columns[i]);
        if (!type)
            return false;
        buffer_printf(sql, "%sunnest(?::%s[])", i ? ", " : "SELECT ", type);
    }
    return true;
}

static void append_element(buffer *array, db_value value)
{
    char *out = buffer_reserve(array, 2 * value.bytes.size + sizeof ",NULL");
    if (!out)
        return;
    *out++ = array->size ? ',' : '{';
    if (value.kind == VALUE_NULL) {
        out = stpcpy(out, "NULL");
    } else {
        *out++ = '"';
        for (size_t i = 0; i < value.bytes.size; i++) {
            char byte = value.bytes.data[i];
            if (byte == '"' || byte == '\\')
                *out++ = '\\';
            *out++ = byte;
        }
        *out++ = '"';
    }
    array->size = (size_t)(out - array->data);
}

void db_arrays_make(larder_text values, size_t width, buffer *scratch, buffer *arrays)
{
    while (values.size)
        for (size_t i = 0; i < width; i++)
            append_element(&scratch[i], db_values_take(&values));
    arrays->size = 0;
    for (size_t i = 0; i < width; i++) {
        buffer_append_byte(&scratch[i], '}');
        db_values_add_text(arrays, buffer_text(&scratch[i]));
        arrays->failed |= scratch[i].failed;
        scratch[i].size = 0;
    }
}
