#include "table/db/connection.h"

#include "table/db/values.h"

/* What a bound parameter points to, beside its text. */
typedef struct {
    SQLLEN size;
    int64_t number; /* or a double's bits */
} parameter_slot;

larder_status db_statement_reset(db_statement *self, larder_error *error)
{
    if (self->handle)
        return db_check(self, libodbc->SQLFreeStmt(self->handle, SQL_CLOSE), error);
    if (SQL_SUCCEEDED(libodbc->SQLAllocHandle(SQL_HANDLE_STMT, self->connection->handle, &self->handle)))
        return LARDER_OK;
    self->handle = NULL;
    return fail(error, LARDER_SYSTEM, "%s: the connection is lost", self->connection->address->database);
}

void db_statement_release(db_statement *self)
{
    if (self->handle)
        libodbc->SQLFreeHandle(SQL_HANDLE_STMT, self->handle);
    buffer_release(&self->prepared);
    buffer_release(&self->slots);
    self->handle = NULL;
}

larder_status db_prepare(db_statement *self, const char *sql, larder_error *error)
{
    larder_status status = db_statement_reset(self, error);
    if (status || (self->prepared.size && strcmp(self->prepared.data, sql) == 0))
        return status;
    self->prepared.size = 0;
    status = db_check(self, libodbc->SQLFreeStmt(self->handle, SQL_RESET_PARAMS), error);
    if (!status)
        status = db_check(self, libodbc->SQLPrepare(self->handle, (SQLCHAR *)sql, SQL_NTS), error);
    if (!status)
        sql_add(&self->prepared, sql);
    return self->prepared.failed ? fail_memory(error) : status;
}

static SQLRETURN bind_value(db_statement *self, size_t number, db_value value, parameter_slot *slot)
{
    enum { LONGEST_SHORT_VALUE = 4000 };
    bool is_long = value.bytes.size > LONGEST_SHORT_VALUE;
    SQLSMALLINT c_type = SQL_C_CHAR;
    SQLSMALLINT sql_type = is_long ? SQL_LONGVARCHAR : SQL_VARCHAR;
    const void *data = value.bytes.data;
    if (value.kind == VALUE_BYTES || value.kind == VALUE_NULL_BYTES) {
        c_type = SQL_C_BINARY;
        sql_type = is_long ? SQL_LONGVARBINARY : SQL_VARBINARY;
    } else if (value.kind == VALUE_INTEGER || value.kind == VALUE_REAL) {
        c_type = value.kind == VALUE_REAL ? SQL_C_DOUBLE : SQL_C_SBIGINT;
        sql_type = value.kind == VALUE_REAL ? SQL_DOUBLE : SQL_BIGINT;
        data = memcpy(&slot->number, data, sizeof slot->number);
    } else if (self->connection->dialect->binds_wide) {
        sql_type = is_long ? SQL_WLONGVARCHAR : SQL_WVARCHAR;
    }
    bool is_null = value.kind == VALUE_NULL || value.kind == VALUE_NULL_BYTES;
    slot->size = is_null ? SQL_NULL_DATA : (SQLLEN)value.bytes.size;
    return libodbc->SQLBindParameter(self->handle, (SQLUSMALLINT)(number + 1), SQL_PARAM_INPUT, c_type, sql_type,
                                     is_long ? value.bytes.size : LONGEST_SHORT_VALUE, 0, (SQLPOINTER)data,
                                     (SQLLEN)value.bytes.size, &slot->size);
}

static larder_status bind_values(db_statement *self, larder_text values, larder_error *error)
{
    size_t count = 0;
    for (larder_text rest = values; rest.size; count++)
        db_values_take(&rest);
    parameter_slot *slots = buffer_array(&self->slots, count, sizeof *slots);
    if (!slots)
        return fail_memory(error);
    larder_status status = LARDER_OK;
    for (size_t i = 0; !status && i < count; i++)
        status = db_check(self, bind_value(self, i, db_values_take(&values), &slots[i]), error);
    return status;
}

larder_status db_execute(db_statement *self, const char *sql, larder_text values, larder_error *error)
{
    larder_status status;
    if (values.size) {
        status = db_prepare(self, sql, error);
        if (!status)
            status = bind_values(self, values, error);
        return status ? status : db_check(self, libodbc->SQLExecute(self->handle), error);
    }
    self->prepared.size = 0;
    status = db_statement_reset(self, error);
    if (!status)
        status = db_check(self, libodbc->SQLFreeStmt(self->handle, SQL_RESET_PARAMS), error);
    return status ? status : db_check(self, libodbc->SQLExecDirect(self->handle, (SQLCHAR *)sql, SQL_NTS), error);
}

larder_status db_execute_built(db_statement *self, const buffer *sql, const buffer *values, larder_error *error)
{
    if (sql->failed || (values && values->failed))
        return fail_memory(error);
    return db_execute(self, sql->data, values ? buffer_text(values) : (larder_text){0}, error);
}

larder_status db_get_value(db_statement *self, size_t column, SQLSMALLINT c_type, buffer *out, bool *is_null,
                           larder_error *error)
{
    enum { FIRST_ROOM = 512 };
    size_t terminator = c_type == SQL_C_CHAR;
    size_t start = out->size;
    for (size_t wanted = FIRST_ROOM;;) {
        char *room = buffer_reserve(out, wanted + terminator);
        if (!room)
            return fail_memory(error);
        SQLLEN size = 0;
        SQLRETURN result = libodbc->SQLGetData(self->handle, (SQLUSMALLINT)(column + 1), c_type, room,
                                               (SQLLEN)(wanted + terminator), &size);
        *is_null = size == SQL_NULL_DATA;
        if (!SQL_SUCCEEDED(result) || *is_null)
            return db_check(self, result, error);
        if (size != SQL_NO_TOTAL && (size_t)size <= wanted) {
            out->size += (size_t)size;
            return LARDER_OK;
        }
        out->size += wanted;
        wanted = size == SQL_NO_TOTAL ? wanted * 2 : (size_t)size - wanted;
        if (out->size - start + (size == SQL_NO_TOTAL ? 0 : wanted) > LARDER_MAX_FIELD_SIZE)
            return fail(error, LARDER_LIMIT, "a value is longer than the limit of 256 MiB");
    }
}

larder_status db_next_strings(db_statement *self, arena *memory, const char **values, size_t count, bool *found,
                              larder_error *error)
{
    SQLRETURN result = libodbc->SQLFetch(self->handle);
    *found = SQL_SUCCEEDED(result);
    larder_status status = db_check(self, result, error);
    buffer text = {0};
    for (size_t i = 0; *found && !status && i < count; i++) {
        bool is_null = true;
        text.size = 0;
        status = db_get_value(self, i, SQL_C_CHAR, &text, &is_null, error);
        values[i] = status || is_null ? NULL : arena_copy(memory, buffer_text(&text));
    }
    buffer_release(&text);
    return !status && memory->failed ? fail_memory(error) : status;
}
