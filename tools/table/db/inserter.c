#include "table/db/inserter.h"

#include <stdlib.h>

#include "table/db/arrays.h"

/* Well below what servers take in one packet. */
enum { STATEMENT_BYTES = 1 << 20, MOST_ARRAY_ROWS = 4096 };

typedef struct {
    uint64_t tag;
    size_t end; /* of its values */
} waiting_row;

void db_inserter_open(db_inserter *self, db_connection *connection, const char *table, const db_column *columns,
                      size_t count)
{
    *self = (db_inserter){.failed_tag = NO_TAG, .statement = {.connection = connection}, .width = count};
    buffer_printf(&self->head, "INSERT INTO %s (", table);
    for (size_t i = 0; i < count; i++) {
        buffer_printf(&self->head, "%s%s", columns[i].sql, i + 1 < count ? ", " : ") ");
        buffer_printf(&self->marks, "%s%s%s", i ? "" : "(", db_column_mark(&columns[i]), i + 1 < count ? "," : ")");
    }
    self->most_rows = connection->dialect->most_rows;
    if (self->most_rows * count > MOST_PARAMETERS)
        self->most_rows = count < MOST_PARAMETERS ? MOST_PARAMETERS / count : 1;
    sql_add(&self->arrays_sql, sql_text(&self->head));
    if (count && db_arrays_select(connection->dialect, columns, count, &self->arrays_sql)) {
        self->array_scratch = calloc(count, sizeof *self->array_scratch);
        self->head.failed |= !self->array_scratch;
        self->most_rows = MOST_ARRAY_ROWS;
    }
}

void db_inserter_release(db_inserter *self)
{
    db_statement_release(&self->statement);
    buffer_release(&self->head);
    buffer_release(&self->marks);
    buffer_release(&self->sql);
    buffer_release(&self->values);
    buffer_release(&self->waiting);
    buffer_release(&self->arrays_sql);
    buffer_release(&self->arrays);
    for (size_t i = 0; self->array_scratch && i < self->width; i++)
        buffer_release(&self->array_scratch[i]);
    free(self->array_scratch);
}

static larder_status insert(db_inserter *self, size_t count, larder_text values, larder_error *error)
{
    if (self->array_scratch && count > 1 && !self->head.failed) {
        db_arrays_make(values, self->width, self->array_scratch, &self->arrays);
        return db_execute_built(&self->statement, &self->arrays_sql, &self->arrays, error);
    }
    if (count != self->sql_rows) {
        self->sql.size = 0;
        sql_add(&self->sql, sql_text(&self->head));
        self->sql_rows = count;
        for (size_t i = 0; i < count; i++) {
            sql_add(&self->sql, i ? "," : "VALUES ");
            sql_add(&self->sql, sql_text(&self->marks));
        }
    }
    if (self->head.failed || self->marks.failed || self->sql.failed)
        return fail_memory(error);
    return db_execute(&self->statement, self->sql.data, values, error);
}

/* Bad data, a constraint or a trigger. */
static bool blames_a_row(const db_connection *connection)
{
    enum { SQLITE_CONSTRAINT = 19, SQLITE_MISMATCH = 20 };
    static const char *const states[] = {"01", "22", "23", "44", "45", "P0"};
    if (connection->dialect->is_dynamic)
        return connection->native_code == SQLITE_CONSTRAINT || connection->native_code == SQLITE_MISMATCH;
    for (size_t i = 0; i < COUNT_OF(states); i++)
        if (db_state_is(connection, states[i]))
            return true;
    return false;
}

/* A statement that fails undoes itself, so its rows can go again, one by one, as far as the culprit. */
static void find_culprit(db_inserter *self, const waiting_row *waiting, size_t count, larder_error *error)
{
    db_connection *connection = self->statement.connection;
    larder_error again;
    /* ON CONFLICT ROLLBACK may have ended SQLite's transaction, and these rows must not stay. */
    if (connection->dialect->begin)
        db_run(connection, connection->dialect->begin, &again);
    size_t start = 0;
    for (size_t i = 0; i < count; start = waiting[i++].end) {
        larder_status status =
            insert(self, 1, (larder_text){self->values.data + start, waiting[i].end - start}, &again);
        if (status == LARDER_SYSTEM && blames_a_row(connection)) {
            self->failed_tag = waiting[i].tag;
            *error = again;
        }
        if (status)
            return;
    }
}

larder_status db_inserter_flush(db_inserter *self, larder_error *error)
{
    if (self->values.failed || self->waiting.failed)
        return fail_memory(error);
    size_t count = self->waiting.size / sizeof(waiting_row);
    if (!count)
        return LARDER_OK;
    larder_status status = insert(self, count, buffer_text(&self->values), error);
    if (status == LARDER_SYSTEM && blames_a_row(self->statement.connection))
        find_culprit(self, (const waiting_row *)(void *)self->waiting.data, count, error);
    self->values.size = self->waiting.size = 0;
    return status;
}

larder_status db_inserter_add(db_inserter *self, larder_text values, uint64_t tag, larder_error *error)
{
    /* A long row goes by itself, since quoting it in an array could double its size. */
    larder_status status = values.size >= STATEMENT_BYTES ? db_inserter_flush(self, error) : LARDER_OK;
    if (status)
        return status;
    buffer_append(&self->values, values.data, values.size);
    waiting_row row = {tag, self->values.size};
    buffer_append(&self->waiting, &row, sizeof row);
    bool is_full = self->waiting.size / sizeof row >= self->most_rows || self->values.size >= STATEMENT_BYTES;
    return is_full ? db_inserter_flush(self, error) : LARDER_OK;
}
