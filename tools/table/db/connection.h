/* An ODBC connection and its statements. Each belongs to one thread at a time. */
#ifndef TABLE_DB_CONNECTION_H
#define TABLE_DB_CONNECTION_H

#include "table/db/address.h"
#include "table/db/libodbc.h"
#include "table/db/sql_text.h"

/* Every database and driver takes this many parameters in one statement. */
enum { MOST_PARAMETERS = 2000 };

/* All zeros is closed. */
typedef struct {
    const db_address *address;
    const db_dialect *dialect;
    SQLHENV environment;
    SQLHDBC handle;
    bool is_connected;
    bool in_transaction;
    bool has_turn;
    char state[6]; /* of the latest failure */
    SQLINTEGER native_code;
} db_connection;

/* `address` outlives it. A SQLite file that does not exist is made only if `may_create`. */
larder_status db_connect(db_connection *self, const db_address *address, bool may_create, larder_error *error);

/* Undoes whatever was not committed. Its statements must be released first. */
void db_disconnect(db_connection *self);

/* Runs a statement that has no parameters, and ignores any rows. */
larder_status db_run(db_connection *self, const char *sql, larder_error *error);
larder_status db_run_template(db_connection *self, const char *template, const char *const *pieces,
                              larder_error *error);

/* The first value of a query, in `memory`; NULL if it is NULL or there is none. `values` may be NULL. */
larder_status db_ask(db_connection *self, const char *sql, const buffer *values, arena *memory, const char **answer,
                     larder_error *error);

/* Does nothing within a transaction. */
larder_status db_begin(db_connection *self, larder_error *error);

/* Each does nothing outside one. */
larder_status db_commit(db_connection *self, larder_error *error);
larder_status db_rollback(db_connection *self, larder_error *error);

/* Whether the latest failure's SQLSTATE begins so. */
bool db_state_is(const db_connection *self, const char *start);

/* All zeros but `connection` to begin. */
typedef struct {
    db_connection *connection;
    SQLHSTMT handle;
    buffer prepared; /* its SQL */
    buffer slots;
} db_statement;

/* Makes the handle, if there is none, and drops any rows that were not read. */
larder_status db_statement_reset(db_statement *self, larder_error *error);
void db_statement_release(db_statement *self);

/* Does nothing if `sql` is what it has prepared already. */
larder_status db_prepare(db_statement *self, const char *sql, larder_error *error);

/* With `values`, it prepares `sql` and binds them; they must stay until the rows are read. */
larder_status db_execute(db_statement *self, const char *sql, larder_text values, larder_error *error);

/* The same for SQL and values that were just built, and may have run out of memory. `values` may be NULL. */
larder_status db_execute_built(db_statement *self, const buffer *sql, const buffer *values, larder_error *error);

/* The next row's first `count` values, as strings in `memory` or NULL. For short answers about the database itself. */
larder_status db_next_strings(db_statement *self, arena *memory, const char **values, size_t count, bool *found,
                              larder_error *error);

/* Appends the whole of a value in the current row to `out`. Columns count from 0. */
larder_status db_get_value(db_statement *self, size_t column, SQLSMALLINT c_type, buffer *out, bool *is_null,
                           larder_error *error);

/* Turns the result of an ODBC call on the statement into a status. */
larder_status db_check(db_statement *self, SQLRETURN result, larder_error *error);

#endif
