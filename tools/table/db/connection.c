#include "table/db/connection.h"

/*
 * Which driver will answer is unknown until it has, so each gets all of these, and ignores the others' keywords.
 * A1 is psqlODBC's short name for Protocol, a word that DB2 uses too: a failed statement then undoes only itself.
 */
static const char driver_settings[] = ";LongNames=1;SyncPragma=FULL"
                                      ";AUTO_RECONNECT=0"
                                      ";A1=7.4-2;UseDeclareFetch=0;UseServerSidePrepare=1;Parse=0;LFConversion=0"
                                      ";UnknownSizes=1;MaxVarcharSize=0;NumericAs=-1;BoolsAsChar=0;ShowOidColumn=0"
                                      ";ByteaAsLongVarBinary=1;TrueIsMinus1=0;CvtNullDate=0";

/* psqlODBC's Debug and CommLog. A DSN may set them, and anyone can read the password in their logs under /tmp. */
static const char driver_defaults[] = "B2=0;B3=0;";

/* Drops the chain of [vendor] tags before a message, and the line that psqlODBC adds after one. */
static char *message_itself(char *message)
{
    for (char *tag_end; *message == '[' && (tag_end = strchr(message, ']'));)
        message = tag_end + 1;
    char *afterword = strstr(message, ";\nError while ");
    afterword = afterword ? afterword : strstr(message, ";\nNo query has been executed");
    size_t size = afterword ? (size_t)(afterword - message) : strlen(message);
    while (size && strchr("\r\n ", message[size - 1]))
        size--;
    message[size] = '\0';
    return message;
}

static larder_status failure(db_connection *self, SQLSMALLINT handle_type, SQLHANDLE handle, larder_error *error)
{
    char message[4096] = "";
    self->state[0] = '\0';
    self->native_code = 0;
    libodbc->SQLGetDiagRec(handle_type, handle, 1, (SQLCHAR *)self->state, &self->native_code, (SQLCHAR *)message,
                           sizeof message - 1, NULL);
    error_set(error, LARDER_SYSTEM, "%s: ", self->address->database);
    db_address_quote_message(self->address,
                             *message ? message_itself(message) : "the driver failed, and gave no reason", error);
    return LARDER_SYSTEM;
}

static larder_status check(db_connection *self, SQLRETURN result, larder_error *error)
{
    return SQL_SUCCEEDED(result) ? LARDER_OK : failure(self, SQL_HANDLE_DBC, self->handle, error);
}

larder_status db_check(db_statement *self, SQLRETURN result, larder_error *error)
{
    if (SQL_SUCCEEDED(result) || result == SQL_NO_DATA)
        return LARDER_OK;
    return failure(self->connection, SQL_HANDLE_STMT, self->handle, error);
}

bool db_state_is(const db_connection *self, const char *start)
{
    return starts_with(self->state, start);
}

static larder_status explain_no_connection(db_connection *self, larder_error *error)
{
    const db_address *address = self->address;
    if (address->is_dsn && db_state_is(self, "IM002"))
        return fail(error, LARDER_BAD_CALL,
                    "%s is unknown: the variable %s is not set, and there is no such DSN\n"
                    "Set it to an ODBC connection string, such as 'Driver=SQLite3;Database=sales.db'.",
                    address->database, address->variable);
    error_prepend(error, "cannot connect to ");
    if (db_state_is(self, "IM") || db_state_is(self, "01000"))
        error_append(error, "\nName a driver with Driver=; `odbcinst -q -d` lists those that are installed.");
    else if (!address->is_dsn)
        error_append(error, "\nCheck the connection string in %s.", address->variable);
    return LARDER_SYSTEM;
}

static larder_status open_driver(db_connection *self, bool may_create, const char *more_settings, larder_error *error)
{
    if (libodbc_load(error))
        return error->status;
    if (!SQL_SUCCEEDED(libodbc->SQLAllocHandle(SQL_HANDLE_ENV, SQL_NULL_HANDLE, &self->environment)) ||
        !SQL_SUCCEEDED(libodbc->SQLSetEnvAttr(self->environment, SQL_ATTR_ODBC_VERSION, (SQLPOINTER)SQL_OV_ODBC3, 0)) ||
        !SQL_SUCCEEDED(libodbc->SQLAllocHandle(SQL_HANDLE_DBC, self->environment, &self->handle)))
        return fail(error, LARDER_SYSTEM, "%s: the ODBC driver manager cannot start", self->address->database);

    const char *given = self->address->string;
    size_t size = strlen(given);
    while (size && strchr("; \r\n", given[size - 1]))
        size--;
    buffer string = {0};
    buffer_printf(&string, "%s%.*s%s%s%s", driver_defaults, (int)size, given, may_create ? "" : ";NoCreat=1",
                  driver_settings, more_settings);
    if (string.failed)
        return fail_memory(error);
    SQLRETURN result = libodbc->SQLDriverConnect(self->handle, NULL, (SQLCHAR *)string.data, SQL_NTS, NULL, 0, NULL,
                                                 SQL_DRIVER_NOPROMPT);
    buffer_release(&string);
    self->is_connected = check(self, result, error) == LARDER_OK;
    return self->is_connected ? LARDER_OK : explain_no_connection(self, error);
}

/* psqlODBC's ReadOnly refuses SET and cursors along with writes, so the server is told to refuse the writes instead. */
static larder_status move_read_only_to_server(db_connection *self, larder_error *error)
{
    char is_read_only[2] = "";
    larder_status status = check(
        self, libodbc->SQLGetInfo(self->handle, SQL_DATA_SOURCE_READ_ONLY, is_read_only, sizeof is_read_only, NULL),
        error);
    if (status || *is_read_only != 'Y')
        return status;
    db_disconnect(self);
    status = open_driver(self, false, ";ReadOnly=0", error);
    return status ? status : db_run(self, self->dialect->read_only, error);
}

larder_status db_connect(db_connection *self, const db_address *address, bool may_create, larder_error *error)
{
    *self = (db_connection){.address = address};
    char product[64] = "";
    larder_status status = open_driver(self, may_create, "", error);
    if (!status)
        status = check(self, libodbc->SQLGetInfo(self->handle, SQL_DBMS_NAME, product, sizeof product, NULL), error);
    self->dialect = db_dialect_for(product);
    if (!status && self->dialect->read_only)
        status = move_read_only_to_server(self, error);
    for (const char *const *sql = self->dialect->session; !status && sql && *sql; sql++)
        status = db_run(self, *sql, error);
    if (status)
        db_disconnect(self);
    return status;
}

void db_disconnect(db_connection *self)
{
    larder_error unheard; /* the server undoes the transaction of a connection that is lost */
    db_rollback(self, &unheard);
    if (self->is_connected && !SQL_SUCCEEDED(libodbc->SQLDisconnect(self->handle))) {
        /* The driver manager holds on to a connection whose rollback failed, until it is back in autocommit. */
        libodbc->SQLEndTran(SQL_HANDLE_DBC, self->handle, SQL_ROLLBACK);
        libodbc->SQLDisconnect(self->handle);
    }
    if (self->handle)
        libodbc->SQLFreeHandle(SQL_HANDLE_DBC, self->handle);
    if (self->environment)
        libodbc->SQLFreeHandle(SQL_HANDLE_ENV, self->environment);
    *self = (db_connection){.address = self->address, .dialect = self->dialect};
}

larder_status db_run(db_connection *self, const char *sql, larder_error *error)
{
    db_statement statement = {.connection = self};
    larder_status status = db_execute(&statement, sql, (larder_text){0}, error);
    db_statement_release(&statement);
    return status;
}

larder_status db_run_template(db_connection *self, const char *template, const char *const *pieces, larder_error *error)
{
    buffer sql = {0};
    sql_expand(&sql, template, pieces);
    larder_status status = sql.failed ? fail_memory(error) : db_run(self, sql.data, error);
    buffer_release(&sql);
    return status;
}

larder_status db_ask(db_connection *self, const char *sql, const buffer *values, arena *memory, const char **answer,
                     larder_error *error)
{
    *answer = NULL;
    if (values && values->failed)
        return fail_memory(error);
    db_statement statement = {.connection = self};
    bool found;
    larder_status status = db_execute(&statement, sql, values ? buffer_text(values) : (larder_text){0}, error);
    if (!status)
        status = db_next_strings(&statement, memory, answer, 1, &found, error);
    db_statement_release(&statement);
    return status;
}

static larder_status set_autocommit(db_connection *self, bool on, larder_error *error)
{
    SQLPOINTER value = on ? (SQLPOINTER)SQL_AUTOCOMMIT_ON : (SQLPOINTER)SQL_AUTOCOMMIT_OFF;
    return check(self, libodbc->SQLSetConnectAttr(self->handle, SQL_ATTR_AUTOCOMMIT, value, 0), error);
}

larder_status db_begin(db_connection *self, larder_error *error)
{
    if (self->in_transaction)
        return LARDER_OK;
    const char *begin = self->dialect->begin;
    larder_status status = begin ? db_run(self, begin, error) : set_autocommit(self, false, error);
    self->in_transaction = !status;
    return status;
}

static larder_status end_transaction(db_connection *self, bool commit, larder_error *error)
{
    if (!self->in_transaction)
        return LARDER_OK;
    larder_status status =
        self->dialect->begin
            ? db_run(self, commit ? "COMMIT" : "ROLLBACK", error)
            : check(self, libodbc->SQLEndTran(SQL_HANDLE_DBC, self->handle, commit ? SQL_COMMIT : SQL_ROLLBACK), error);
    if (status)
        return status;
    /* It has ended, whatever happens now. If these fail the connection is lost, which its next use will report. */
    larder_error unheard;
    if (!self->dialect->begin)
        set_autocommit(self, true, &unheard);
    if (self->has_turn && self->dialect->end_turn)
        db_run(self, self->dialect->end_turn, &unheard);
    self->in_transaction = self->has_turn = false;
    return LARDER_OK;
}

larder_status db_commit(db_connection *self, larder_error *error)
{
    return end_transaction(self, true, error);
}

larder_status db_rollback(db_connection *self, larder_error *error)
{
    return end_transaction(self, false, error);
}
