#include "lookup/fetch/sql_search.h"

#include <stdlib.h>

#include "table/db/misreading.h"
#include "table/live/records.h"

/* Oracle takes 1,000 items in a list. A union or an OR makes a branch to plan for each key. */
enum { MOST_KEYS = 500, MOST_BRANCHES = 100 };

/* Some of a call's keys. */
typedef struct {
    const fetch_keys *keys;
    const size_t *numbers;
    size_t first;
    size_t count;
} key_span;

static size_t key_number(key_span span, size_t i)
{
    return span.numbers ? span.numbers[span.first + i] : span.first + i;
}

static const larder_text *key_values(const fetch_keys *keys, size_t number)
{
    return keys->values + number * keys->arity;
}

/* A union can sort only by what it selects, so it selects its order too, after the rest. */
static void write_select(sql_search *self, const db_column *columns, size_t count)
{
    const db_table *table = &self->table->table;
    bool needs_order = sql_table_needs_order(self->table);
    for (size_t i = self->skipped; i < count; i++) {
        sql_add(&self->select, i > self->skipped ? ", " : "");
        db_column_select(&columns[i], table->dialect, &self->select);
    }
    for (size_t item = 0; needs_order && db_table_order(table, item); item++) {
        buffer_printf(&self->select, ", %s AS larder_order%zu", db_table_order(table, item), item);
        buffer_printf(&self->order, "%slarder_order%zu", item ? ", " : " ORDER BY ", item);
    }
    sql_add(&self->select, " FROM ");
    db_table_from(table, needs_order, &self->select);
}

larder_status sql_search_open(sql_search *self, const sql_table *table, larder_error *error)
{
    const db_table *from = &table->table;
    size_t width = table->bound.schema.count;
    self->table = table;
    self->statements[0].connection = self->statements[1].connection = &self->connection;
    self->joins = sql_condition_can_join(table);
    self->skipped = self->joins || (table->asks_collation && !from->marks);
    db_column *columns = arena_array(&self->memory, width + 1, sizeof *columns);
    self->sources = arena_array(&self->memory, width, sizeof *self->sources);
    self->row = arena_array(&self->memory, width, sizeof *self->row);
    if (self->memory.failed)
        return fail_memory(error);

    size_t count = self->skipped;
    columns[0] = (db_column){.about = {.name = "larder_key", .type = LARDER_TYPE_INTEGER}};
    for (size_t i = 0; i < width; i++) {
        size_t column = table->bound.source_column[i];
        self->sources[i] = column >= from->schema.count ? SIZE_MAX : from->marks ? column : count;
        if (!from->marks)
            columns[count++] = from->columns[column];
    }
    if (from->marks)
        db_table_select_all(from, &self->select);
    else
        write_select(self, columns, count);
    larder_status status = sql_condition_open(&self->condition, table, error);
    if (!status && self->joins)
        status = db_run(&self->connection, from->dialect->before_joins, error);
    if (!status)
        status = db_reader_open(&self->reader, from->dialect, from->marks ? from->columns : columns,
                                from->marks ? from->schema.count : count, error);
    return !status && (self->select.failed || self->order.failed) ? fail_memory(error) : status;
}

void sql_search_release(sql_search *self)
{
    db_statement_release(&self->statements[0]);
    db_statement_release(&self->statements[1]);
    db_disconnect(&self->connection);
    sql_condition_release(&self->condition);
    db_reader_release(&self->reader);
    sql_piece_release(&self->statement);
    key_set_release(&self->asked);
    buffer *buffers[] = {&self->rows, &self->records, &self->select, &self->order, &self->asked_keys, &self->scratch};
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        buffer_release(buffers[i]);
    arena_release(&self->memory);
}

/* Each of these three writes a statement for as many keys as fit, and sets span->count. It may need none. */

static larder_status write_list(sql_search *self, key_span *span, larder_error *error)
{
    sql_condition *condition = &self->condition;
    size_t room = MOST_PARAMETERS - span->keys->arity * MOST_PART_PARAMETERS;
    key_set_reset(&self->asked);
    self->asked_keys.size = 0;
    size_t count = 0;
    for (; count < span->count && count < (span->keys->arity > 1 ? MOST_BRANCHES : MOST_KEYS) &&
           condition->listed.count < 2 * MOST_KEYS - MOST_PART_PARAMETERS &&
           condition->listed.count + condition->terms.count <= room;
         count++) {
        size_t number = key_number(*span, count);
        buffer_append(&self->asked_keys, &number, sizeof number);
        if (key_set_add(&self->asked, span->keys->canonical[number]) == SIZE_MAX || self->asked_keys.failed)
            return fail_memory(error);
        larder_status status =
            sql_condition_add(condition, key_values(span->keys, number), span->keys->notations, error);
        if (status)
            return status;
    }
    span->count = count;
    buffer *sql = &self->statement.sql;
    buffer_printf(sql, "SELECT %s WHERE ", self->select.data);
    if (!sql_condition_take(condition, &self->statement))
        sql->size = 0;
    return LARDER_OK;
}

static larder_status add_branch(sql_search *self, size_t position, const larder_text *key,
                                const larder_notation *notations, larder_error *error)
{
    buffer *sql = &self->statement.sql;
    larder_status status = sql_condition_add(&self->condition, key, notations, error);
    if (status)
        return status;
    size_t before = sql->size;
    buffer_printf(sql, "%sSELECT %zu AS larder_key, %s WHERE ", before ? " UNION ALL " : "", position,
                  self->select.data);
    if (!sql_condition_take(&self->condition, &self->statement))
        sql->size = before;
    return LARDER_OK;
}

/* Each row comes with its key's place: from the list that is joined, or from a branch for that key alone. */
static larder_status write_union(sql_search *self, key_span *span, larder_error *error)
{
    const sql_piece *joined = &self->condition.joined;
    size_t room = MOST_PARAMETERS - span->keys->arity * MOST_PART_PARAMETERS;
    size_t count = 0;
    for (size_t branches = 0; count < span->count && count < MOST_KEYS && branches < MOST_BRANCHES &&
                              self->statement.count + joined->count <= room;
         count++) {
        const larder_text *key = key_values(span->keys, key_number(*span, count));
        const larder_notation *notations = span->keys->notations;
        larder_status status =
            self->joins ? sql_condition_add_row(&self->condition, count, key, notations, error) : LARDER_NULL_KEY;
        if (status == LARDER_NULL_KEY) {
            status = add_branch(self, count, key, notations, error);
            branches++;
        }
        if (status)
            return status;
    }
    span->count = count;
    buffer *sql = &self->statement.sql;
    if (joined->count) {
        buffer_printf(sql, "%sSELECT larder_key, %s", sql->size ? " UNION ALL " : "", self->select.data);
        sql_condition_take_rows(&self->condition, &self->statement);
    }
    return LARDER_OK;
}

static larder_status write_marked(sql_search *self, key_span *span, larder_error *error)
{
    const fetch_keys *keys = span->keys;
    span->count = 1;
    larder_status status = LARDER_OK;
    for (size_t i = 0; !status && i < keys->arity; i++)
        status = sql_mark_value(&self->condition, &self->table->parts[i], key_values(keys, key_number(*span, 0))[i],
                                keys->notations[i], &self->statement.values, error);
    self->statement.count = keys->arity;
    if (!status)
        sql_add(&self->statement.sql, self->select.data);
    return status == LARDER_INVALID_KEY ? LARDER_OK : status;
}

/* Where the database chose the row: whether it also has the parts that are ours to judge. */
static larder_status has_own_parts(sql_search *self, const fetch_keys *keys, size_t number, bool *has,
                                   larder_error *error)
{
    const sql_table *table = self->table;
    *has = true;
    for (size_t i = 0; *has && i < table->index.part_count; i++) {
        const sql_part *part = &table->parts[i];
        bool is_exact = part->column.sql && part->asking == ASK_BY_RULE && rule_kind(part->rule) == LARDER_RULE_EXACT;
        if (table->table.marks && !is_exact)
            continue;
        larder_text wanted = key_values(keys, number)[i];
        larder_status status = sql_canonical(&self->condition, part->rule, keys->notations[i], &wanted, error);
        if (status)
            return status;
        if (wanted.data && part->asking == ASK_BY_COLLATION)
            continue;
        self->scratch.size = 0;
        if (wanted.data)
            buffer_append(&self->scratch, wanted.data, wanted.size);
        if (self->scratch.failed)
            return fail_memory(error);
        larder_text held = self->row[part->stored];
        status = sql_canonical(&self->condition, part->rule, 0, &held, error);
        if (status && status != LARDER_INVALID_KEY)
            return status;
        *has = !status && text_equal(held, wanted.data ? buffer_text(&self->scratch) : wanted);
    }
    return LARDER_OK;
}

/* The place in the span of the key that the database gave this row for. */
static size_t position_of_row(const sql_search *self)
{
    size_t position = 0;
    for (size_t i = 0; self->skipped && i < self->reader.values[0].size; i++)
        position = position * 10 + (size_t)(self->reader.values[0].data[i] - '0');
    return position;
}

/* SIZE_MAX for a row that the statement's condition let through, but that answers none of its keys. */
static larder_status key_of_row(sql_search *self, key_span span, size_t *number, larder_error *error)
{
    size_t position = position_of_row(self);
    *number = SIZE_MAX;
    if (position >= span.count)
        return LARDER_OK;
    size_t given_for = key_number(span, position);
    if (self->table->asks_collation || self->table->table.marks) {
        bool has = false;
        larder_status status = has_own_parts(self, span.keys, given_for, &has, error);
        *number = has ? given_for : SIZE_MAX;
        return status;
    }
    larder_text key;
    larder_status status = row_key(self->condition.encoder, &self->table->bound.layout, 0, self->row, &key, error);
    if (status)
        return status == LARDER_NULL_KEY || status == LARDER_INVALID_KEY ? LARDER_OK : status;
    if (self->joins) {
        *number = text_equal(key, span.keys->canonical[given_for]) ? given_for : SIZE_MAX;
        return LARDER_OK;
    }
    size_t asked = key_set_find(&self->asked, key);
    if (asked != SIZE_MAX)
        *number = ((const size_t *)(const void *)self->asked_keys.data)[asked];
    return LARDER_OK;
}

static larder_status read_rows(sql_search *self, db_statement *statement, key_span span, larder_error *error)
{
    size_t width = self->table->bound.schema.count;
    bool found = false;
    larder_status status = db_reader_start(&self->reader, statement, 0, error);
    while (!status && !(status = db_reader_next(&self->reader, &found, error)) && found) {
        for (size_t i = 0; i < width; i++)
            self->row[i] = self->sources[i] == SIZE_MAX ? (larder_text){0} : self->reader.values[self->sources[i]];
        sql_row row = {.size = self->records.size};
        status = key_of_row(self, span, &row.key, error);
        if (status || row.key == SIZE_MAX)
            continue;
        record_append(&self->records, self->row, width);
        row.size = self->records.size - row.size;
        buffer_append(&self->rows, &row, sizeof row);
    }
    if (!status && (self->records.failed || self->rows.failed))
        return fail_memory(error);
    return status ? status : db_statement_reset(statement, error);
}

/* A value that its type cannot read, or that its character set lacks. */
static bool is_bad_value(const db_connection *connection)
{
    enum { MIXED_COLLATIONS = 1267, MIXED_3_COLLATIONS = 1270, MIXED_N_COLLATIONS = 1271, NO_CONVERSION = 3988 };
    SQLINTEGER code = connection->native_code;
    return db_state_is(connection, "22") || code == MIXED_COLLATIONS || code == MIXED_3_COLLATIONS ||
           code == MIXED_N_COLLATIONS || code == NO_CONVERSION;
}

/* The keys are to blame only if the statement fails with them, and not with NULLs, when it looks at no row. */
static larder_status blame_keys(sql_search *self, bool *are_to_blame, larder_error *error)
{
    db_statement statement = {.connection = &self->connection};
    buffer sql = {0};
    buffer nulls = {0};
    sql_expand(&sql, "SELECT 1 FROM ($1\n) larder_p WHERE 1 = 0", SQL_PIECES(self->statement.sql.data));
    for (size_t i = 0; i < self->statement.count; i++)
        db_values_add_text(&nulls, (larder_text){0});
    larder_error heard;
    larder_status status = db_execute_built(&statement, &sql, &self->statement.values, &heard);
    *are_to_blame = status == LARDER_SYSTEM && is_bad_value(&self->connection);
    if (*are_to_blame) {
        status = db_execute_built(&statement, &sql, &nulls, &heard);
        *are_to_blame = !status;
    }
    db_statement_release(&statement);
    buffer_release(&sql);
    buffer_release(&nulls);
    return status == LARDER_NO_MEMORY ? fail_memory(error) : LARDER_OK;
}

static larder_status read_marked_rows(sql_search *self, db_statement *statement, key_span span, larder_error *error)
{
    size_t rows_before = self->rows.size;
    size_t records_before = self->records.size;
    larder_status status = read_rows(self, statement, span, error);
    bool has_unread_text = false;
    for (size_t i = 0; i < span.keys->arity; i++)
        has_unread_text |=
            rule_kind(self->table->parts[i].rule) == LARDER_RULE_EXACT && !self->table->parts[i].column.sql;
    bool misread = false;
    if (!status && has_unread_text && self->rows.size > rows_before && self->connection.dialect->misreads)
        status =
            db_was_misread(statement, self->statement.sql.data, buffer_text(&self->statement.values), &misread, error);
    if (misread) {
        self->rows.size = rows_before;
        self->records.size = records_before;
    }
    return status;
}

static larder_status search_all(sql_search *self, key_span rest, larder_error *error);

/* Runs one statement, for as many of the keys as fit, and sets span->count. */
static larder_status search_some(sql_search *self, key_span *span, larder_error *error)
{
    const sql_table *table = self->table;
    sql_piece *piece = &self->statement;
    size_t offered = span->count;
    piece->sql.size = piece->values.size = piece->count = 0;
    larder_status status = table->table.marks ? write_marked(self, span, error)
                           : self->skipped    ? write_union(self, span, error)
                                              : write_list(self, span, error);
    if (status || (!piece->sql.size && !piece->sql.failed))
        return status;
    sql_add(&piece->sql, sql_text(&self->order));

    db_statement *statement = &self->statements[span->count == offered && !table->table.marks];
    self->queries++;
    status = db_execute_built(statement, &piece->sql, &piece->values, error);
    if (!status)
        return table->table.marks ? read_marked_rows(self, statement, *span, error)
                                  : read_rows(self, statement, *span, error);

    bool keys_are_to_blame = false;
    if (status == LARDER_SYSTEM && is_bad_value(&self->connection) && blame_keys(self, &keys_are_to_blame, error))
        return LARDER_NO_MEMORY;
    if (!keys_are_to_blame)
        return status;
    /* No row can hold such a key, so it is a miss. Halving finds it. */
    span->count = (span->count + 1) / 2;
    return offered == 1 ? LARDER_OK : search_all(self, *span, error);
}

static larder_status search_all(sql_search *self, key_span rest, larder_error *error)
{
    larder_status status = LARDER_OK;
    while (!status && rest.count) {
        key_span some = rest;
        status = search_some(self, &some, error);
        rest.first += some.count;
        rest.count -= some.count;
    }
    return status;
}

larder_status sql_search_run(sql_search *self, const fetch_keys *keys, const size_t *numbers, size_t count,
                             larder_error *error)
{
    larder_status status = search_all(self, (key_span){keys, numbers, 0, count}, error);
    if (!status || status == LARDER_NO_MEMORY)
        return status;
    db_address_unname(&self->table->address, error);
    error_prepend(error, "cannot search %s: ", self->table->table.name);
    return status;
}
