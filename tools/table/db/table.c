#include "table/db/table.h"

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "table/base/nearest.h"
#include "table/db/values.h"

enum { MOST_NAME_PARTS = 3 };

/* catalog.schema.table, or the end of that. */
typedef struct {
    const char *parts[MOST_NAME_PARTS];
    size_t count;
} table_name;

/* A part may be in "quotes", `backticks` or [brackets], and then holds dots of its own. */
static bool split_name(const char *text, arena *memory, table_name *name)
{
    for (name->count = 0; name->count < MOST_NAME_PARTS;) {
        char closer = *text == '[' ? ']' : *text;
        const char *end = *text && strchr("\"`[", *text) ? strchr(text + 1, closer) : NULL;
        bool is_quoted = end && (end[1] == '.' || !end[1]);
        larder_text part =
            is_quoted ? (larder_text){text + 1, (size_t)(end - text - 1)} : (larder_text){text, strcspn(text, ".")};
        text = part.data + part.size + is_quoted;
        name->parts[name->count++] = arena_copy(memory, part);
        if (!part.size || !*text++)
            return part.size > 0;
    }
    return false;
}

static const char *schema_of(const table_name *name)
{
    return name->count > 1 ? name->parts[name->count - 2] : NULL;
}

static larder_status describe_columns(db_table *self, db_statement *statement, larder_error *error)
{
    SQLSMALLINT count = 0;
    larder_status status = db_check(statement, libodbc->SQLNumResultCols(statement->handle, &count), error);
    if (status)
        return status;
    if (count <= 0)
        return fail(error, LARDER_BAD_CALL, "%s gives no columns: it must be a table, a view or a SELECT", self->name);
    self->columns = arena_array(&self->memory, (size_t)count + 1, sizeof *self->columns);
    if (!self->columns)
        return fail_memory(error);
    bool is_renamed = self->kind == TABLE_QUERY && strstr(self->dialect->derived, "$2");
    for (size_t i = 0; !status && i < (size_t)count; i++) {
        status = db_column_describe(statement, i, &self->memory, &self->columns[i], error);
        buffer sql = {0};
        if (is_renamed)
            buffer_printf(&sql, "c%zu", i + 1);
        else if (!status)
            sql_add_name(&sql, self->dialect, self->columns[i].about.name);
        self->columns[i].sql = arena_keep(&self->memory, &sql);
    }
    return !status && self->memory.failed ? fail_memory(error) : status;
}

static bool says_missing(const db_connection *connection, const larder_error *error)
{
    const char *sign = connection->dialect->missing_table;
    return db_state_is(connection, "42S02") ||
           (sign && (db_state_is(connection, sign) || strstr(error->message, sign)));
}

/* Takes this name, and describes the table if there is one. */
static larder_status try_name(db_table *self, db_connection *connection, const table_name *name, larder_error *error)
{
    buffer sql = {0};
    for (size_t i = 0; i + 1 < name->count; i++) {
        sql_add_name(&sql, self->dialect, name->parts[i]);
        sql_add(&sql, ".");
    }
    self->qualifier = arena_copy(&self->memory, buffer_text(&sql));
    self->own_name = name->parts[name->count - 1];
    sql_add_name(&sql, self->dialect, self->own_name);
    self->sql = arena_keep(&self->memory, &sql);
    if (self->memory.failed)
        return fail_memory(error);

    db_statement statement = {.connection = connection};
    sql_expand(&sql, "SELECT * FROM $1 WHERE 1 = 0", &self->sql);
    larder_status status = sql.failed ? fail_memory(error) : db_prepare(&statement, sql.data, error);
    if (!status)
        status = describe_columns(self, &statement, error);
    db_statement_release(&statement);
    buffer_release(&sql);
    self->kind = status ? TABLE_MISSING : TABLE_PLAIN;
    return status == LARDER_SYSTEM && says_missing(connection, error) ? LARDER_OK : status;
}

/* Finds how the database spells a name that was typed in another case, or else the nearest name. */
static larder_status respell(db_table *self, db_connection *connection, table_name *name, larder_error *error)
{
    enum { CATALOG, SCHEMA, TABLE, WIDTH };
    const char *wanted_schema = schema_of(name);
    const char *wanted = name->parts[name->count - 1];
    db_statement statement = {.connection = connection};
    buffer names = {0};
    larder_status status = db_statement_reset(&statement, error);
    if (!status)
        status = db_check(&statement,
                          libodbc->SQLTables(statement.handle, NULL, 0, (SQLCHAR *)(wanted_schema ? "%" : NULL),
                                             wanted_schema ? SQL_NTS : 0, NULL, 0, NULL, 0),
                          error);
    for (bool found = true; !status && found;) {
        const char *row[WIDTH] = {0};
        status = db_next_strings(&statement, &self->memory, row, WIDTH, &found, error);
        const char *in = row[SCHEMA] && *row[SCHEMA] ? row[SCHEMA] : row[CATALOG];
        if (status || !row[TABLE] || (wanted_schema && (!in || strcasecmp(in, wanted_schema) != 0)))
            continue;
        buffer_append(&names, &row[TABLE], sizeof row[TABLE]);
        if (strcasecmp(row[TABLE], wanted) != 0)
            continue;
        name->parts[name->count - 1] = row[TABLE];
        if (wanted_schema)
            name->parts[name->count - 2] = in;
    }
    if (names.size)
        self->nearest = nearest_word(text_of(wanted), (const char *const *)(void *)names.data,
                                     names.size / sizeof(char *), sizeof(char *));
    db_statement_release(&statement);
    bool ran_out = names.failed || status == LARDER_NO_MEMORY;
    buffer_release(&names);
    return ran_out ? fail_memory(error) : LARDER_OK; /* not every user may list the tables */
}

static void apply_catalog_row(db_table *self, const char *const *row, size_t *next)
{
    enum { NAME, DECLARED, FILLED_BY, KEY_PLACE, KIND };
    self->kind = strcmp(row[KIND], "heap") == 0       ? TABLE_HEAP
                 : strcmp(row[KIND], "view") == 0     ? TABLE_VIEW
                 : strcmp(row[KIND], "undoless") == 0 ? TABLE_UNDOLESS
                                                      : TABLE_PLAIN;
    db_column *column = &self->columns[*next];
    if (!column->sql || strcmp(column->about.name, row[NAME]) != 0)
        return; /* SELECT * leaves hidden columns out */
    ++*next;
    if (row[DECLARED])
        db_column_declare(column, self->dialect, row[DECLARED], &self->memory);
    column->is_identity = strcmp(row[FILLED_BY], "identity") == 0;
    column->has_default = *row[FILLED_BY] != '\0';
    column->key_place = (unsigned)strtoul(row[KEY_PLACE], NULL, 10);
}

static larder_status read_catalog(db_table *self, db_connection *connection, const table_name *name,
                                  larder_error *error)
{
    enum { WIDTH = 5 };
    db_statement statement = {.connection = connection};
    buffer values = {0};
    db_values_add_text(&values, text_of(schema_of(name)));
    db_values_add_text(&values, text_of(self->own_name));
    larder_status status = values.failed ? fail_memory(error)
                                         : db_execute(&statement, self->dialect->catalog, buffer_text(&values), error);
    size_t next = 0;
    for (bool found = true; !status && found;) {
        const char *row[WIDTH];
        status = db_next_strings(&statement, &self->memory, row, WIDTH, &found, error);
        if (!status && found && row[0] && row[2] && row[3] && row[4])
            apply_catalog_row(self, row, &next);
    }
    db_statement_release(&statement);
    buffer_release(&values);
    return !status && self->memory.failed ? fail_memory(error) : status;
}

static larder_status find_table(db_table *self, db_connection *connection, const char *written, larder_error *error)
{
    table_name name;
    if (!split_name(written, &self->memory, &name))
        name = (table_name){{written}, 1};
    if (self->memory.failed)
        return fail_memory(error);
    larder_status status = try_name(self, connection, &name, error);
    if (!status && self->kind == TABLE_MISSING) {
        table_name typed = name;
        status = respell(self, connection, &name, error);
        if (!status && name.parts[name.count - 1] != typed.parts[name.count - 1])
            status = try_name(self, connection, &name, error);
    }
    if (status || self->kind == TABLE_MISSING || !self->dialect->catalog)
        return status;
    return read_catalog(self, connection, &name, error);
}

static larder_status describe_query(db_table *self, db_connection *connection, const char *query, larder_error *error)
{
    larder_text text = text_of(query);
    while (text.size && strchr("; \t\r\n", query[text.size - 1]))
        text.size--;
    if (!text.size)
        return fail(error, LARDER_BAD_CALL, "--query is empty");
    self->kind = TABLE_QUERY;
    self->sql = arena_copy(&self->memory, text);
    if (!self->sql)
        return fail_memory(error);
    db_statement statement = {.connection = connection};
    SQLSMALLINT marks = 0;
    larder_status status = db_prepare(&statement, self->sql, error);
    if (!status)
        status = db_check(&statement, libodbc->SQLNumParams(statement.handle, &marks), error);
    if (!status)
        status = describe_columns(self, &statement, error);
    self->marks = (size_t)marks;
    db_statement_release(&statement);
    return status;
}

larder_status db_table_open(db_connection *connection, const db_address *address, const location *where, db_table *self,
                            larder_error *error)
{
    *self = (db_table){.dialect = connection->dialect, .name = where->text};
    larder_status status = where->query ? describe_query(self, connection, where->query, error)
                                        : find_table(self, connection, address->table, error);
    for (const db_column *column = self->columns; !status && column && column->sql; column++)
        status = schema_add_unique(&self->schema, column->about, error);
    return status;
}

void db_table_release(db_table *self)
{
    schema_release(&self->schema);
    arena_release(&self->memory);
}

larder_status db_table_fail_missing(const db_table *self, larder_status status, larder_error *error)
{
    error_set(error, status, "%s: there is no such table", self->name);
    if (self->nearest)
        error_append(error, "; did you mean %s?", show_string(self->nearest).text);
    return status;
}

void db_table_from(const db_table *self, bool keeps_order, buffer *sql)
{
    const db_dialect *dialect = self->dialect;
    if (self->kind != TABLE_QUERY) {
        sql_add(sql, self->sql);
        if (keeps_order && dialect->no_index && self->kind != TABLE_VIEW && !db_table_order(self, 0))
            sql_add(sql, dialect->no_index);
        return;
    }
    buffer names = {0};
    for (size_t i = 0; i < self->schema.count; i++)
        buffer_printf(&names, "%s%s", i ? ", " : "", self->columns[i].sql);
    sql_expand(sql, keeps_order && dialect->derived_ordered ? dialect->derived_ordered : dialect->derived,
               SQL_PIECES(self->sql, sql_text(&names)));
    sql->failed |= names.failed;
    buffer_release(&names);
}

void db_table_select_all(const db_table *self, buffer *sql)
{
    bool runs_as_written = self->kind == TABLE_QUERY && !self->dialect->is_dynamic;
    for (size_t i = 0; i < self->schema.count; i++)
        runs_as_written &= !(self->columns[i].traits & (TRAIT_CAST | TRAIT_MONEY));
    if (runs_as_written) {
        sql_add(sql, self->sql);
        return;
    }
    for (size_t i = 0; i < self->schema.count; i++) {
        sql_add(sql, i ? ", " : "SELECT ");
        db_column_select(&self->columns[i], self->dialect, sql);
        if (self->dialect->is_dynamic) /* or else a column named rowid would hide that of the held rows */
            buffer_printf(sql, " AS larder_%zu", i + 1);
    }
    sql_add(sql, " FROM ");
    db_table_from(self, true, sql);
}

const char *db_table_order(const db_table *self, size_t item)
{
    if (self->kind == TABLE_HEAP)
        return item == 0 ? self->dialect->row_id : NULL;
    for (size_t i = 0; i < self->schema.count; i++)
        if (self->columns[i].key_place == item + 1)
            return self->columns[i].sql;
    return NULL;
}

larder_status db_table_check_undo(const db_table *self, larder_error *error)
{
    if (self->kind != TABLE_UNDOLESS)
        return LARDER_OK;
    return fail(error, LARDER_BAD_CALL,
                "%s has an engine without transactions, so a failed run would leave it half written\n"
                "Convert it with ALTER TABLE ... ENGINE = InnoDB.",
                self->name);
}

bool db_table_can_lock(const db_table *self)
{
    return self->dialect->begin || self->dialect->take_turn || self->dialect->lock_table;
}

/* A turn is named without the schema, which one run may write and another leave to its default. */
static larder_status take_turn(const db_table *self, db_connection *connection, larder_error *error)
{
    buffer name = {0};
    arena memory = {0};
    const char *answer;
    db_values_add_text(&name, text_of(self->own_name));
    larder_status status = db_ask(connection, self->dialect->take_turn, &name, &memory, &answer, error);
    connection->has_turn = true;
    if (!status && (!answer || strcmp(answer, "1") != 0))
        status = fail(error, LARDER_SYSTEM, "%s: the wait for another run that writes it was cut short", self->name);
    arena_release(&memory);
    buffer_release(&name);
    return status;
}

larder_status db_table_lock(const db_table *self, db_connection *connection, larder_error *error)
{
    const db_dialect *dialect = self->dialect;
    larder_status status = db_begin(connection, error);
    if (!status && dialect->take_turn)
        status = take_turn(self, connection, error);
    if (status || !dialect->lock_table || self->kind == TABLE_MISSING)
        return status;
    status = db_run_template(connection, dialect->lock_table, &self->sql, error);
    /* A user who may only insert may not lock; the turn still holds. */
    return status == LARDER_SYSTEM && dialect->take_turn && db_state_is(connection, "42") ? LARDER_OK : status;
}
