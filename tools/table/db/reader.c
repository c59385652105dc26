#include "table/db/reader.h"

#include "table/base/simd.h"
#include "table/db/text_forms.h"

enum {
    BLOCK_BYTES = 256 << 10,
    MOST_BLOCK_ROWS = 1024,
    SHORT_SLOT = 64,   /* holds most numbers, and any date or UUID */
    TEXT_SLOT = 256,   /* a longer value is fetched by itself */
    WIDEST_SLOT = 4096 /* where none can be */
};

struct bound_column {
    SQLSMALLINT c_type;
    size_t width;
    char *slots;
    SQLLEN *sizes;
};

static SQLSMALLINT c_type_for(const db_column *column, const db_dialect *dialect)
{
    if (dialect->is_dynamic || column->traits & TRAIT_CAST)
        return SQL_C_CHAR;
    if (column->traits & TRAIT_RAW_FLOAT)
        return column->traits & TRAIT_SINGLE ? SQL_C_FLOAT : SQL_C_DOUBLE;
    return column->about.type == LARDER_TYPE_BINARY || column->traits & TRAIT_BITS ? SQL_C_BINARY : SQL_C_CHAR;
}

static size_t slot_width(const db_column *column, const db_dialect *dialect, SQLSMALLINT c_type)
{
    enum { LONGEST_CHARACTER = 4 };
    if (c_type == SQL_C_FLOAT || c_type == SQL_C_DOUBLE)
        return c_type == SQL_C_FLOAT ? sizeof(float) : sizeof(double);
    larder_type type = column->about.type;
    bool may_be_long = type == LARDER_TYPE_TEXT || type == LARDER_TYPE_BINARY;
    if (dialect->fetching != FETCH_AS_DECLARED)
        return may_be_long ? TEXT_SLOT : SHORT_SLOT;
    if (!may_be_long)
        return TEXT_SLOT;
    size_t size = column->declared_size;
    return size > 0 && size < WIDEST_SLOT / LONGEST_CHARACTER ? (size + 1) * LONGEST_CHARACTER : 0;
}

larder_status db_reader_open(db_reader *self, const db_dialect *dialect, const db_column *columns, size_t count,
                             larder_error *error)
{
    *self = (db_reader){.dialect = dialect, .columns = columns, .count = count, .binds = true, .block_rows = 1};
    self->values = arena_array(&self->memory, count, sizeof *self->values);
    self->is_number = arena_array(&self->memory, count, sizeof *self->is_number);
    self->bound = arena_array(&self->memory, count, sizeof *self->bound);
    if (self->memory.failed)
        return fail_memory(error);
    size_t row_width = 1;
    for (size_t i = 0; i < count; i++) {
        self->bound[i].c_type = c_type_for(&columns[i], dialect);
        self->bound[i].width = slot_width(&columns[i], dialect, self->bound[i].c_type);
        self->binds &= self->bound[i].width > 0;
        row_width += self->bound[i].width;
    }
    if (self->binds && dialect->fetching != FETCH_ROWS)
        self->block_rows = BLOCK_BYTES / row_width < MOST_BLOCK_ROWS ? BLOCK_BYTES / row_width + 1 : MOST_BLOCK_ROWS;
    self->row_results = arena_array(&self->memory, self->block_rows, sizeof *self->row_results);
    for (size_t i = 0; self->binds && i < count; i++) {
        self->bound[i].slots = arena_alloc(&self->memory, self->block_rows * self->bound[i].width);
        self->bound[i].sizes = arena_array(&self->memory, self->block_rows, sizeof(SQLLEN));
    }
    return self->memory.failed ? fail_memory(error) : LARDER_OK;
}

void db_reader_release(db_reader *self)
{
    buffer_release(&self->long_value);
    arena_release(&self->scratch);
    arena_release(&self->memory);
}

larder_status db_reader_start(db_reader *self, db_statement *statement, size_t skipped, larder_error *error)
{
    self->statement = statement;
    self->skipped = skipped;
    self->fetched = self->next = 0;
    SQLHSTMT handle = statement->handle;
    SQLRETURN result = libodbc->SQLFreeStmt(handle, SQL_UNBIND);
    if (SQL_SUCCEEDED(result) && self->block_rows > 1) {
        result = libodbc->SQLSetStmtAttr(handle, SQL_ATTR_ROW_ARRAY_SIZE, (SQLPOINTER)self->block_rows, 0);
        if (SQL_SUCCEEDED(result))
            result = libodbc->SQLSetStmtAttr(handle, SQL_ATTR_ROWS_FETCHED_PTR, &self->fetched, 0);
        if (SQL_SUCCEEDED(result))
            result = libodbc->SQLSetStmtAttr(handle, SQL_ATTR_ROW_STATUS_PTR, self->row_results, 0);
    }
    for (size_t i = 0; self->binds && SQL_SUCCEEDED(result) && i < self->count; i++) {
        const struct bound_column *bound = &self->bound[i];
        result = libodbc->SQLBindCol(handle, (SQLUSMALLINT)(skipped + i + 1), bound->c_type, bound->slots,
                                     (SQLLEN)bound->width, bound->sizes);
    }
    return db_check(statement, result, error);
}

static larder_status fetch_block(db_reader *self, larder_error *error)
{
    self->fetched = self->next = 0;
    SQLRETURN result = libodbc->SQLFetch(self->statement->handle);
    if (!SQL_SUCCEEDED(result))
        self->fetched = 0;
    else if (self->block_rows == 1)
        self->fetched = 1;
    /* A block with some bad rows counts as a success. */
    for (size_t i = 0; result == SQL_SUCCESS_WITH_INFO && i < self->fetched; i++)
        if (self->row_results[i] == SQL_ROW_ERROR)
            result = SQL_ERROR;
    return db_check(self->statement, result, error);
}

static larder_status fetch_by_itself(db_reader *self, size_t column, larder_text *value, larder_error *error)
{
    db_statement *statement = self->statement;
    larder_status status = LARDER_OK;
    if (self->binds && self->dialect->fetching == FETCH_AS_DECLARED)
        return fail(error, LARDER_SYSTEM, "a value is longer than the driver declared: cast it to a longer type");
    if (self->block_rows > 1)
        status = db_check(
            statement, libodbc->SQLSetPos(statement->handle, self->next + 1, SQL_POSITION, SQL_LOCK_NO_CHANGE), error);
    bool is_null = true;
    self->long_value.size = 0;
    if (!status)
        status = db_get_value(statement, self->skipped + column, self->bound[column].c_type, &self->long_value,
                              &is_null, error);
    *value = (larder_text){0};
    if (!status && !is_null) {
        value->size = self->long_value.size;
        value->data = arena_copy(&self->scratch, (larder_text){self->long_value.data, value->size});
    }
    return status;
}

static larder_status fetch_value(db_reader *self, size_t column, larder_text *value, larder_error *error)
{
    if (!self->binds)
        return fetch_by_itself(self, column, value, error);
    const struct bound_column *bound = &self->bound[column];
    SQLLEN size = bound->sizes[self->next];
    if (size == SQL_NULL_DATA)
        *value = (larder_text){0};
    else if (size >= 0 && (size_t)size + (bound->c_type == SQL_C_CHAR) <= bound->width)
        *value = (larder_text){bound->slots + self->next * bound->width, (size_t)size};
    else
        return fetch_by_itself(self, column, value, error);
    return LARDER_OK;
}

static larder_status read_value(db_reader *self, size_t column, larder_error *error)
{
    const db_column *described = &self->columns[column];
    larder_text value;
    larder_status status = fetch_value(self, column, &value, error);
    if (status)
        return status;
    bool is_text = described->about.type == LARDER_TYPE_TEXT || self->dialect->is_dynamic;
    self->is_number[column] = false;
    if (value.data && self->dialect->is_dynamic)
        value = text_of_tagged(described, value, &self->is_number[column], &self->scratch);
    else if (value.data && !is_text)
        value = text_of_typed(described, value, &self->scratch);
    self->values[column] = value;
    if (value.size > LARDER_MAX_FIELD_SIZE)
        return fail(error, LARDER_LIMIT, "a value is longer than the limit of 256 MiB");
    if (is_text && value.data && valid_utf8_size(value.data, value.size) != value.size)
        return fail(error, LARDER_MALFORMED, "%s is not UTF-8: convert it in a --query, or select it as binary",
                    show(value).text);
    return LARDER_OK;
}

larder_status db_reader_next(db_reader *self, bool *found, larder_error *error)
{
    larder_status status = self->next < self->fetched ? LARDER_OK : fetch_block(self, error);
    *found = !status && self->fetched > 0;
    if (!*found)
        return status;
    arena_reset(&self->scratch);
    for (size_t i = 0; i < self->count; i++) {
        status = read_value(self, i, error);
        if (status) {
            error_prepend(error, "in the column %s, ", show_string(self->columns[i].about.name).text);
            return status;
        }
    }
    self->next++;
    return self->scratch.failed ? fail_memory(error) : LARDER_OK;
}
