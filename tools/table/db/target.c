#include "table/db/target.h"

#include <inttypes.h>
#include <stdio.h>

#include "table/base/os.h"

static const char upsert_prefix[] = "upsert:";

larder_status db_write_parse(const char *text, db_write *write, larder_error *error)
{
    if (!text || strcmp(text, "append") == 0)
        *write = WRITE_APPEND;
    else if (strcmp(text, "create") == 0)
        *write = WRITE_CREATE;
    else if (strcmp(text, "replace") == 0)
        *write = WRITE_REPLACE;
    else if (strcmp(text, "refill") == 0)
        *write = WRITE_REFILL;
    else if (starts_with(text, upsert_prefix) && text[strlen(upsert_prefix)])
        *write = WRITE_UPSERT;
    else
        return fail(error, LARDER_BAD_CALL,
                    "--write takes append, create, replace, refill or upsert:COL[,COL...], not %s",
                    show_string(text).text);
    return LARDER_OK;
}

/* `used` gets the table's columns that the output fills. */
static larder_status match_columns(db_target *self, bool *used, larder_error *error)
{
    const db_table *table = &self->table;
    for (size_t i = 0; i < self->offered->count; i++) {
        size_t found;
        larder_status status =
            schema_find(&table->schema, text_of(self->offered->columns[i].name), table->name, &found, error);
        if (status) {
            error_append(error, "\nChoose and rename the output's columns with --select COL[=NEW],...");
            return status;
        }
        if (used[found])
            return fail(error, LARDER_BAD_CALL,
                        "two of the output's columns would go to %s in %s: choose one with --select",
                        show_string(table->schema.columns[found].name).text, table->name);
        used[found] = true;
        self->columns[i] = table->columns[found];
    }
    return LARDER_OK;
}

/* To replace only the rows keeps the table's indexes, constraints and grants. */
static bool suits_as_it_is(const db_target *self, const bool *used)
{
    for (size_t i = 0; i < self->table.schema.count; i++) {
        const db_column *column = &self->table.columns[i];
        if (!used[i] && !column->has_default && !column->is_identity)
            return false;
    }
    return true;
}

static larder_status choose_table(db_target *self, larder_error *error)
{
    const db_table *table = &self->table;
    if (table->kind == TABLE_MISSING && (self->write == WRITE_APPEND || self->write == WRITE_REFILL)) {
        db_table_fail_missing(table, LARDER_BAD_CALL, error);
        error_append(error, "\nTo make it, add --write create.");
        return LARDER_BAD_CALL;
    }
    self->makes_table = table->kind == TABLE_MISSING;
    if (self->makes_table)
        return LARDER_OK;
    if (self->write == WRITE_CREATE)
        return fail(error, LARDER_BAD_CALL,
                    "%s exists already\nLeave out --write to add rows to it, or give --write replace.", table->name);

    bool *used = arena_array(&self->memory, table->schema.count, sizeof *used);
    larder_status status = used ? match_columns(self, used, error) : fail_memory(error);
    bool may_remake = self->write == WRITE_REPLACE && table->kind != TABLE_VIEW;
    self->makes_table = may_remake && (status == LARDER_BAD_CALL || (!status && !suits_as_it_is(self, used)));
    if (self->makes_table)
        return LARDER_OK;
    return status ? status : db_table_check_undo(table, error);
}

static void add_sized_decimal(const db_dialect *dialect, uint32_t digits, uint32_t decimals, buffer *sql)
{
    char precision[16], scale[16];
    snprintf(precision, sizeof precision, "%" PRIu32, digits);
    snprintf(scale, sizeof scale, "%" PRIu32, decimals);
    sql_expand(sql, dialect->sized_decimal, SQL_PIECES(precision, scale));
}

/* NULL for a decimal whose size only its values can tell. */
static const char *declaration_of(db_target *self, size_t column)
{
    enum { DIGITS_OF_64_BITS = 19 };
    const db_dialect *dialect = self->table.dialect;
    const larder_column *from = &self->offered->columns[column];
    const char *native = db_native_type(dialect, from->native);
    bool is_text = from->type == LARDER_TYPE_TEXT || type_is_mixed(from->type);
    if (is_text && self->is_key[column] && dialect->key_text)
        return dialect->key_text;
    if (native)
        return native;
    bool is_decimal =
        from->type == LARDER_TYPE_DECIMAL || (from->type == LARDER_TYPE_INTEGER && from->precision > DIGITS_OF_64_BITS);
    if (!is_decimal)
        return dialect->declarations[from->type <= LARDER_TYPE_JSON ? from->type : LARDER_TYPE_TEXT];
    if (!dialect->sized_decimal || !from->precision || from->scale > from->precision ||
        (dialect->most_digits && from->precision > dialect->most_digits))
        return dialect->declarations[LARDER_TYPE_DECIMAL];
    buffer sql = {0};
    add_sized_decimal(dialect, from->precision, from->scale, &sql);
    return arena_keep(&self->memory, &sql);
}

static larder_status plan_columns(db_target *self, larder_error *error)
{
    const db_dialect *dialect = self->table.dialect;
    if (!dialect->declarations[LARDER_TYPE_TEXT])
        return fail(error, LARDER_BAD_CALL,
                    "larder cannot make tables in this kind of database: create %s first, with the output's columns",
                    self->table.name);
    for (size_t i = 0; i < self->offered->count; i++) {
        const larder_column *from = &self->offered->columns[i];
        db_column *column = &self->columns[i];
        buffer sql = {0};
        sql_add_name(&sql, dialect, from->name);
        *column = (db_column){.about = {.name = from->name, .type = from->type},
                              .sql = arena_keep(&self->memory, &sql),
                              .decimals = ANY_DECIMALS};
        if (dialect->longest_name && strlen(from->name) > dialect->longest_name)
            return fail(error, LARDER_BAD_CALL,
                        "the name %s is longer than the %zu bytes that %s keeps: rename it with --select COL=NEW",
                        show_string(from->name).text, dialect->longest_name, self->table.name);
        const char *declared = declaration_of(self, i);
        if (declared)
            db_column_declare(column, dialect, declared, &self->memory);
        else
            self->decimals_seen[i] = 0;
    }
    return self->memory.failed ? fail_memory(error) : LARDER_OK;
}

static larder_status mark_keys(db_target *self, const char *list, larder_error *error)
{
    column_list keys;
    larder_status status = schema_parse_list(self->offered, list, 0, "the output", &self->memory, &keys, error);
    for (size_t i = 0; !status && i < keys.count; i++)
        self->is_key[keys.items[i].column] = true;
    return status;
}

larder_status db_target_open(db_target *self, db_connection *connection, const db_address *address,
                             const location *where, const schema *offered, larder_error *error)
{
    self->offered = offered;
    self->columns = arena_array(&self->memory, offered->count, sizeof *self->columns);
    self->is_key = arena_array(&self->memory, offered->count, sizeof *self->is_key);
    self->decimals_seen = arena_array(&self->memory, offered->count, sizeof *self->decimals_seen);
    if (self->memory.failed)
        return fail_memory(error);
    for (size_t i = 0; i < offered->count; i++)
        self->decimals_seen[i] = -1;
    larder_status status = os_random(&self->serial, error);
    if (!status)
        status = db_write_parse(where->write, &self->write, error);
    if (!status && self->write == WRITE_UPSERT)
        status = mark_keys(self, where->write + strlen(upsert_prefix), error);
    if (!status)
        status = db_table_open(connection, address, where, &self->table, error);
    if (!status)
        status = choose_table(self, error);
    return !status && self->makes_table ? plan_columns(self, error) : status;
}

void db_target_release(db_target *self)
{
    db_table_release(&self->table);
    buffer_release(&self->definition);
    arena_release(&self->memory);
}

void db_target_see_decimal(db_target *self, size_t column, larder_text value)
{
    enum { MOST_DECIMALS = 1000 };
    const char *point = memchr(value.data, '.', value.size);
    size_t count = point ? (size_t)(value.data + value.size - point - 1) : 0;
    int decimals = count < MOST_DECIMALS && !memchr(value.data, 'e', value.size) ? (int)count : MOST_DECIMALS;
    int most = self->decimals_seen[column];
    while (decimals > most && !atomic_compare_exchange_weak(&self->decimals_seen[column], &most, decimals))
        continue;
}

const char *db_target_own_name(db_target *self, const char *qualifier, const char *purpose)
{
    return arena_printf(&self->memory, "%slarder_%s_%" PRIx64, qualifier, purpose, self->serial);
}

static larder_status define_table(db_target *self, larder_error *error)
{
    const db_dialect *dialect = self->table.dialect;
    buffer *sql = &self->definition;
    for (size_t i = 0; i < self->offered->count; i++) {
        const db_column *column = &self->columns[i];
        buffer_printf(sql, "%s%s ", i ? ", " : "(", column->sql);
        if (self->decimals_seen[i] < 0)
            sql_add(sql, strchr(column->about.native, ':') + 1);
        else
            add_sized_decimal(dialect, dialect->most_digits, (uint32_t)self->decimals_seen[i], sql);
        sql_add(sql, self->is_key[i] ? " NOT NULL" : " NULL");
    }
    const char *before = ", PRIMARY KEY (";
    for (size_t i = 0; i < self->offered->count; i++) {
        if (self->is_key[i]) {
            buffer_printf(sql, "%s%s", before, self->columns[i].sql);
            before = ", ";
        }
    }
    buffer_printf(sql, "%s%s", self->write == WRITE_UPSERT ? "))" : ")",
                  dialect->table_options ? dialect->table_options : "");
    return sql->failed ? fail_memory(error) : LARDER_OK;
}

static larder_status make_table(db_target *self, db_connection *connection, larder_error *error)
{
    larder_status status = define_table(self, error);
    if (status)
        return status;
    const char *create = "CREATE TABLE $1 $2";
    if (self->table.dialect->ddl_commits) {
        create = "CREATE TEMPORARY TABLE $1 $2";
        self->filled = db_target_own_name(self, self->table.qualifier, "filled");
        if (!self->filled)
            return fail_memory(error);
    } else if (self->table.kind != TABLE_MISSING) {
        status = db_run_template(connection, "DROP TABLE $1", &self->filled, error);
    }
    return status ? status
                  : db_run_template(connection, create, SQL_PIECES(self->filled, self->definition.data), error);
}

larder_status db_target_make_ready(db_target *self, db_connection *connection, larder_error *error)
{
    self->filled = self->table.sql;
    /* Two runs that each deleted or updated only what they could see would leave the rows of both. */
    larder_status status =
        self->write == WRITE_APPEND ? db_begin(connection, error) : db_table_lock(&self->table, connection, error);
    if (status || self->makes_table)
        return status ? status : make_table(self, connection, error);
    bool empties = self->write == WRITE_REPLACE || self->write == WRITE_REFILL;
    return empties ? db_run_template(connection, "DELETE FROM $1", &self->filled, error) : LARDER_OK;
}

/* Each statement is atomic, and the table is whole under its name before and after every one. */
larder_status db_target_publish(db_target *self, db_connection *connection, larder_error *error)
{
    if (self->filled == self->table.sql)
        return LARDER_OK;
    static const char copy[] = "CREATE TABLE $1 $2 SELECT * FROM $3";
    const char *table = self->table.sql;
    if (self->table.kind == TABLE_MISSING)
        return db_run_template(connection, copy, SQL_PIECES(table, self->definition.data, self->filled), error);

    const char *new = db_target_own_name(self, self->table.qualifier, "new");
    const char *old = db_target_own_name(self, self->table.qualifier, "old");
    if (!new || !old)
        return fail_memory(error);
    static const char swap[] = "RENAME TABLE $1 TO $2, $3 TO $1";
    larder_error unheard;
    larder_status status =
        db_run_template(connection, copy, SQL_PIECES(new, self->definition.data, self->filled), error);
    if (status)
        return status;
    status = db_run_template(connection, swap, SQL_PIECES(table, old, new), error);
    if (!status) {
        status = db_run_template(connection, "DROP TABLE $1", &old, error);
        /* Such as when another table refers to it. */
        if (status && db_run_template(connection, swap, SQL_PIECES(table, new, old), &unheard))
            error_append(error, "\nThe new rows are in place, and the old ones are in %s.", old);
    }
    if (status)
        db_run_template(connection, "DROP TABLE IF EXISTS $1", &new, &unheard);
    return status;
}
