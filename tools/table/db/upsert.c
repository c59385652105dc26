#include "table/db/upsert.h"

#include <stdio.h>

#include "table/db/fit.h"

typedef enum { ALL_COLUMNS, KEY_COLUMNS, OTHER_COLUMNS } column_choice;

/* In `item`, $1 is a column, $2 its name in the stage, and $3 its mark. Lives as long as the target. */
static const char *list_columns(const db_upsert *self, column_choice choice, const char *item, const char *between)
{
    db_target *target = self->target;
    buffer sql = {0};
    for (size_t i = 0; i < target->offered->count; i++) {
        if (choice != ALL_COLUMNS && target->is_key[i] != (choice == KEY_COLUMNS))
            continue;
        char staged[32];
        snprintf(staged, sizeof staged, "larder_%zu", i + 1);
        sql_add(&sql, sql.size ? between : "");
        sql_expand(&sql, item, SQL_PIECES(target->columns[i].sql, staged, db_column_mark(&target->columns[i])));
    }
    return arena_keep(&target->memory, &sql);
}

/* The stage has the table's own types and collations, and then each row's number. */
static larder_status open_stage(db_upsert *self, larder_error *error)
{
    db_target *target = self->target;
    size_t count = target->offered->count;
    const char *stage =
        db_target_own_name(target, target->table.dialect->ddl_commits ? target->table.qualifier : "", "stage");
    const char *copies = list_columns(self, ALL_COLUMNS, "$1 AS $2", ", ");
    const db_dialect *dialect = target->table.dialect;
    const char *number_type =
        arena_printf(&target->memory, "%s:%s", dialect->name, dialect->declarations[LARDER_TYPE_INTEGER]);
    db_column *columns = arena_array(&target->memory, count + 1, sizeof *columns);
    for (size_t i = 0; columns && i <= count; i++)
        columns[i] = (db_column){.about.native = i < count ? target->columns[i].about.native : number_type,
                                 .sql = arena_printf(&target->memory, "larder_%zu", i < count ? i + 1 : 0),
                                 .traits = i < count ? target->columns[i].traits : 0};
    if (!columns || target->memory.failed)
        return fail_memory(error);
    larder_status status = db_run_template(
        self->connection, "CREATE TEMPORARY TABLE $1 AS SELECT $2, 9000000000 AS larder_0 FROM $3 WHERE 1 = 0",
        SQL_PIECES(stage, copies, target->filled), error);
    if (status) /* not every user may make one */
        return status == LARDER_SYSTEM && db_state_is(self->connection, "42") ? LARDER_OK : status;
    self->stage = stage;
    db_inserter_open(&self->inserter, self->connection, stage, columns, count + 1);
    return LARDER_OK;
}

larder_status db_upsert_open(db_upsert *self, db_target *target, db_connection *connection, larder_error *error)
{
    *self = (db_upsert){.inserter.failed_tag = NO_TAG,
                        .target = target,
                        .connection = connection,
                        .search.connection = connection,
                        .update.connection = connection};
    larder_status status = connection->dialect->update_from ? open_stage(self, error) : LARDER_OK;
    if (status || self->stage)
        return status;
    const char *has_key = list_columns(self, KEY_COLUMNS, "$1 = $3", " AND ");
    const char *assignments = list_columns(self, OTHER_COLUMNS, "$1 = $3", ", ");
    if (target->memory.failed)
        return fail_memory(error);
    sql_expand(&self->search_sql, "SELECT 1 FROM $1 WHERE $2", SQL_PIECES(target->filled, has_key));
    if (*assignments)
        sql_expand(&self->update_sql, "UPDATE $1 SET $2 WHERE $3", SQL_PIECES(target->filled, assignments, has_key));
    db_inserter_open(&self->inserter, connection, target->filled, target->columns, target->offered->count);
    return self->update_sql.failed ? fail_memory(error) : LARDER_OK;
}

void db_upsert_release(db_upsert *self)
{
    db_inserter_release(&self->inserter);
    db_statement_release(&self->search);
    db_statement_release(&self->update);
    buffer_release(&self->search_sql);
    buffer_release(&self->update_sql);
    buffer_release(&self->keys);
    buffer_release(&self->values);
}

/* It searches first, because not every driver counts a row that an UPDATE leaves as it was. */
static larder_status upsert_one(db_upsert *self, larder_text values, uint64_t tag, larder_error *error)
{
    self->keys.size = self->values.size = 0;
    larder_text rest = values;
    for (size_t i = 0; rest.size; i++) {
        db_value value = db_values_take(&rest);
        db_values_add(self->target->is_key[i] ? &self->keys : &self->values, value.kind, value.bytes.data,
                      value.bytes.size);
    }
    buffer_append(&self->values, self->keys.data, self->keys.size);

    bool exists = false;
    larder_status status = db_execute_built(&self->search, &self->search_sql, &self->keys, error);
    if (!status)
        status = db_next_strings(&self->search, &self->target->memory, NULL, 0, &exists, error);
    if (!status)
        status = db_statement_reset(&self->search, error);
    if (!status && !exists)
        status = db_inserter_add(&self->inserter, values, tag, error);
    if (!status && !exists)
        status = db_inserter_flush(&self->inserter, error);
    if (!status && exists && self->update_sql.size)
        status = db_execute_built(&self->update, &self->update_sql, &self->values, error);
    if (status)
        self->inserter.failed_tag = tag;
    return status;
}

larder_status db_upsert_add(db_upsert *self, larder_text values, uint64_t tag, larder_error *error)
{
    if (!self->stage)
        return upsert_one(self, values, tag, error);
    self->values.size = 0;
    buffer_append(&self->values, values.data, values.size);
    db_fit_integer(self->connection->dialect, self->rows++, &self->values);
    if (self->values.failed)
        return fail_memory(error);
    return db_inserter_add(&self->inserter, buffer_text(&self->values), tag, error);
}

larder_status db_upsert_finish(db_upsert *self, larder_error *error)
{
    larder_status status = db_inserter_flush(&self->inserter, error);
    if (status || !self->stage)
        return status;
    db_target *target = self->target;
    const char *staged_keys = list_columns(self, KEY_COLUMNS, "$2", ", ");
    const char *same_key = list_columns(self, KEY_COLUMNS, "t.$1 = s.$2", " AND ");
    const char *no_key = list_columns(self, KEY_COLUMNS, "t.$1 IS NULL", " AND ");
    const char *assignments = list_columns(self, OTHER_COLUMNS, "$1 = s.$2", ", ");
    const char *columns = list_columns(self, ALL_COLUMNS, "$1", ", ");
    const char *staged = list_columns(self, ALL_COLUMNS, "s.$2", ", ");
    if (target->memory.failed)
        return fail_memory(error);
    buffer sql = {0};
    sql_expand(&sql,
               "(SELECT * FROM (SELECT a.*, row_number() OVER (PARTITION BY $2 ORDER BY larder_0 DESC) AS larder_age "
               "FROM $1 a) b WHERE larder_age = 1) s",
               SQL_PIECES(self->stage, staged_keys));
    const char *latest = arena_keep(&target->memory, &sql);
    if (!latest || target->memory.failed)
        return fail_memory(error);

    if (target->makes_table) /* it has no rows, and MySQL cannot join a temporary table while filling it */
        return db_run_template(self->connection, "INSERT INTO $1 ($2) SELECT $3 FROM $4 ORDER BY s.larder_0",
                               SQL_PIECES(target->filled, columns, staged, latest), error);
    if (*assignments)
        status = db_run_template(self->connection, self->connection->dialect->update_from,
                                 SQL_PIECES(target->filled, assignments, latest, same_key), error);
    if (status)
        return status;
    return db_run_template(self->connection,
                           "INSERT INTO $1 ($2) SELECT $3 FROM $4 LEFT JOIN $1 t ON $5 WHERE $6 ORDER BY s.larder_0",
                           SQL_PIECES(target->filled, columns, staged, latest, same_key, no_key), error);
}
