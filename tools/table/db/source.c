/* Reads a table or a query a page at a time, since drivers hold the whole of each result in memory. */
#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "table/db/db.h"
#include "table/db/fit.h"
#include "table/db/reader.h"

/* Pages grow until they hold about PAGE_BYTES, so that long rows cost no more memory than short ones. */
enum { FIRST_PAGE_ROWS = 2, PAGE_GROWTH = 8, PAGE_BYTES = 2 << 20, VALUE_OVERHEAD = 48 };

typedef enum { PAGES_NONE, PAGES_HELD, PAGES_BY_KEY } paging;

typedef struct {
    db_statement statement;
    db_reader reader;
    bool is_open; /* it may have rows left */
    size_t limit;
    size_t rows;
    size_t bytes;
} page;

typedef struct {
    source base;
    db_address address;
    db_connection connection;
    db_table table;
    db_fitter fitter;
    cancel_check cancel;
    buffer select;
    buffer sql;
    buffer last_key; /* the parameters of the next page */
    paging paging;
    bool is_started;
    bool is_finished;
    bool hands_out_pages; /* each batch gets a page of its own to convert, while the next is being fetched */
    page current;         /* otherwise */
    atomic_size_t page_limit;
    uint64_t rows;
} db_source;

static const db_column *key_column(const db_table *table, size_t part)
{
    for (size_t i = 0; i < table->schema.count; i++)
        if (table->columns[i].key_place == part + 1)
            return &table->columns[i];
    return NULL;
}

/* Only where the server compares a parameter with the column exactly as its index sorts. */
static bool can_page_by_key(const db_table *table)
{
    size_t part = 0;
    for (const db_column *column; (column = key_column(table, part)); part++) {
        larder_type type = column->about.type;
        bool is_string = type == LARDER_TYPE_TEXT && column->about.native && strstr(column->about.native, "char(");
        bool is_whole = type == LARDER_TYPE_INTEGER && !(column->traits & TRAIT_BITS);
        if (!is_string && !is_whole && type != LARDER_TYPE_DATE && type != LARDER_TYPE_TIMESTAMP)
            return false;
    }
    return part > 0 && table->dialect->snapshot;
}

static void add_order(const db_table *table, buffer *sql)
{
    for (size_t part = 0; db_table_order(table, part); part++)
        buffer_printf(sql, "%s%s", part ? ", " : " ORDER BY ", db_table_order(table, part));
}

/* (a > ?) OR (a = ? AND b > ?) and so on, which unlike (a, b) > (?, ?) uses the index. */
static void add_after_last_key(const db_table *table, buffer *sql)
{
    for (size_t last = 0; key_column(table, last); last++) {
        sql_add(sql, last ? " OR (" : " WHERE (");
        for (size_t part = 0; part <= last; part++)
            buffer_printf(sql, "%s %s", key_column(table, part)->sql, part < last ? "= ? AND " : "> ?)");
    }
}

static larder_status remember_last_key(db_source *self, larder_error *error)
{
    larder_status status = LARDER_OK;
    self->last_key.size = 0;
    for (size_t last = 0; key_column(&self->table, last); last++) {
        for (size_t part = 0; !status && part <= last; part++) {
            const db_column *column = key_column(&self->table, part);
            larder_text value = self->current.reader.values[column - self->table.columns];
            status = db_fit_or_fail(&self->fitter, column, &column->about, value, &self->last_key, error);
        }
    }
    return status;
}

static larder_status run_all(db_source *self, const char *const *templates, larder_error *error)
{
    larder_status status = LARDER_OK;
    for (; !status && *templates; templates++)
        status = db_run_template(&self->connection, *templates, SQL_PIECES(self->select.data), error);
    return status;
}

static larder_status start(db_source *self, larder_error *error)
{
    const db_dialect *dialect = self->table.dialect;
    self->is_started = true;
    db_table_select_all(&self->table, &self->select);
    if (can_page_by_key(&self->table))
        self->paging = PAGES_BY_KEY;
    else if (self->table.kind != TABLE_HEAP || dialect->is_dynamic) /* PostgreSQL would sort its heap for nothing */
        add_order(&self->table, &self->select);
    if (self->select.failed)
        return fail_memory(error);
    if (self->paging == PAGES_BY_KEY)
        return run_all(self, dialect->snapshot, error);
    if (!dialect->hold)
        return LARDER_OK;
    larder_status status = run_all(self, dialect->hold, error);
    self->paging = status ? PAGES_NONE : PAGES_HELD;
    self->hands_out_pages = !status && dialect->shares_connection;
    /* Not every statement can be held, nor by every user. Run as it is, it works or gives the true error. */
    return status == LARDER_SYSTEM && !db_state_is(&self->connection, "08") ? LARDER_OK : status;
}

static larder_status page_init(page *self, db_source *from, larder_error *error)
{
    *self = (page){.statement.connection = &from->connection};
    const db_table *table = &from->table;
    return db_reader_open(&self->reader, table->dialect, table->columns, table->schema.count, error);
}

static void page_release(page *self)
{
    db_statement_release(&self->statement);
    db_reader_release(&self->reader);
}

static larder_status open_page(db_source *self, page *next, larder_error *error)
{
    const db_dialect *dialect = self->table.dialect;
    next->limit = self->paging == PAGES_NONE ? SIZE_MAX : self->page_limit;
    next->rows = next->bytes = 0;
    char limit[24], done[24];
    snprintf(limit, sizeof limit, "%zu", next->limit);
    snprintf(done, sizeof done, "%" PRIu64, self->rows);

    self->sql.size = 0;
    if (self->paging == PAGES_HELD)
        sql_expand(&self->sql, dialect->page, SQL_PIECES(limit, done));
    else
        sql_add(&self->sql, self->select.data);
    if (self->paging == PAGES_BY_KEY) {
        if (self->rows)
            add_after_last_key(&self->table, &self->sql);
        add_order(&self->table, &self->sql);
        buffer_printf(&self->sql, " LIMIT %s", limit);
    }
    larder_status status = db_execute_built(&next->statement, &self->sql, &self->last_key, error);
    next->is_open = !status;
    size_t skipped = self->paging == PAGES_HELD && dialect->numbers_pages;
    return status ? status : db_reader_start(&next->reader, &next->statement, skipped, error);
}

/* Adds the page's next row, unless it has none. After the last row of a full page, it sizes the pages to come. */
static larder_status read_row(db_source *self, page *from, rows *into, larder_error *error)
{
    const db_reader *reader = &from->reader;
    larder_status status = db_reader_next(&from->reader, &from->is_open, error);
    if (status || !from->is_open)
        return status;
    size_t size = 0;
    for (size_t i = 0; i < reader->count; i++)
        size += reader->values[i].size;
    if (size > LARDER_MAX_ROW_SIZE)
        return fail(error, LARDER_LIMIT, "the row is longer than the limit of 1 GiB");
    for (size_t i = 0; i < reader->count; i++) {
        rows_add_value(into, reader->values[i]);
        if (reader->is_number[i] && reader->columns[i].about.type == LARDER_TYPE_TEXT)
            rows_mark_last(into, MARK_BARE);
    }
    if (rows_failed(into))
        return fail_memory(error);
    rows_end_row(into, into->first_line + into->count);

    from->bytes += size + reader->count * VALUE_OVERHEAD;
    from->is_open = ++from->rows < from->limit;
    if (!from->is_open) {
        size_t limit = PAGE_BYTES / (from->bytes / from->rows) + 1;
        self->page_limit = limit < from->rows * PAGE_GROWTH ? limit : from->rows * PAGE_GROWTH;
    }
    return LARDER_OK;
}

/* Its locks and its snapshot must not outlast the rows, since this run may write the same table. */
static larder_status finish(db_source *self, larder_error *error)
{
    const db_dialect *dialect = self->table.dialect;
    self->is_finished = true;
    larder_status status = db_statement_reset(&self->current.statement, error);
    return !status && dialect->end_hold ? db_run(&self->connection, dialect->end_hold, error) : status;
}

static larder_status fill(db_source *self, rows *into, larder_error *error)
{
    page *current = &self->current;
    larder_status status = LARDER_OK;
    while (!status && !self->is_finished && into->text.size < BATCH_BYTES) {
        if (!current->is_open)
            status = open_page(self, current, error);
        if (!status)
            status = read_row(self, current, into, error);
        self->rows = into->first_line - 1 + into->count;
        if (status || current->is_open)
            continue;
        if (current->rows < current->limit)
            status = finish(self, error);
        else if (self->paging == PAGES_BY_KEY)
            status = remember_last_key(self, error);
    }
    return status;
}

static larder_status hand_out_page(db_source *self, batch *into, larder_error *error)
{
    larder_status status = LARDER_OK;
    if (!into->state) {
        into->state = malloc(sizeof(page));
        status = into->state ? page_init(into->state, self, error) : fail_memory(error);
    }
    page *next = into->state;
    SQLLEN count = 0;
    if (!status)
        status = open_page(self, next, error);
    if (!status)
        status = db_check(&next->statement, libodbc->SQLRowCount(next->statement.handle, &count), error);
    if (!status && count < 0)
        return fail(error, LARDER_SYSTEM, "the driver does not say how many rows it fetched");
    self->rows += (uint64_t)count;
    return !status && (size_t)count < next->limit ? finish(self, error) : status;
}

static larder_status say_where(source *base, const rows *read, larder_status status, larder_error *error)
{
    if (!status || status == LARDER_NO_MEMORY)
        return status;
    db_address_unname(&((db_source *)base)->address, error);
    error_prepend(error, "cannot read %s: ", source_locate(base, read->first_line + read->count, SIZE_MAX).text);
    return status;
}

static larder_status cut(source *base, batch *into, bool *done, larder_error *error)
{
    db_source *self = (db_source *)base;
    if (is_cancelled(self->cancel))
        return fail_cancelled(error);
    *done = self->is_finished;
    if (*done)
        return LARDER_OK;
    into->first_line = self->rows + 1;
    rows_reset(&into->rows, base->schema.count, into->first_line);
    larder_status status = self->is_started ? LARDER_OK : start(self, error);
    if (!status)
        status = self->hands_out_pages ? hand_out_page(self, into, error) : fill(self, &into->rows, error);
    base->position = self->rows;
    return say_where(base, &into->rows, status, error);
}

static larder_status parse(source *base, batch *chunk, larder_error *error)
{
    page *own = chunk->state;
    larder_status status = LARDER_OK;
    while (!status && own && own->is_open)
        status = read_row((db_source *)base, own, &chunk->rows, error);
    if (!status && own)
        status = db_statement_reset(&own->statement, error);
    return say_where(base, &chunk->rows, status, error);
}

static void release_state(void *state)
{
    page_release(state);
    free(state);
}

static void close_source(source *base)
{
    db_source *self = (db_source *)base;
    page_release(&self->current);
    db_disconnect(&self->connection);
    db_fitter_release(&self->fitter);
    db_table_release(&self->table);
    db_address_release(&self->address);
    buffer_release(&self->select);
    buffer_release(&self->sql);
    buffer_release(&self->last_key);
    free(self);
}

larder_status db_open_to_read(const location *where, db_address *address, db_connection *connection, db_table *table,
                              larder_error *error)
{
    larder_status status = db_address_parse(where->text, address, error);
    if (status)
        return status;
    if (!address->table == !where->query)
        return fail(error, LARDER_BAD_CALL, "write either %s/TABLE, or %s --query SQL", address->database,
                    address->database);
    status = db_connect(connection, address, false, error);
    if (!status)
        status = db_table_open(connection, address, where, table, error);
    return !status && table->kind == TABLE_MISSING ? db_table_fail_missing(table, LARDER_SYSTEM, error) : status;
}

larder_status db_offer_columns(const db_table *table, larder_notation notation, schema *offered, larder_error *error)
{
    larder_status status = LARDER_OK;
    for (size_t i = 0; !status && i < table->schema.count; i++) {
        larder_column column = table->schema.columns[i];
        column.notation = column.type == LARDER_TYPE_TEXT ? notation : 0;
        status = schema_add(offered, column, error);
    }
    return status;
}

static larder_status describe(db_source *self, const source_request *request, larder_error *error)
{
    db_table *table = &self->table;
    larder_status status = db_open_to_read(request->location, &self->address, &self->connection, table, error);
    if (!status && table->marks)
        return fail(error, LARDER_BAD_CALL,
                    "the query for %s has ? marks, which only a lookup with --mode partial or --mode none fills",
                    table->name);
    if (!status)
        status = db_offer_columns(table, request->location->notation, &self->base.schema, error);
    if (!status && request->accepts)
        status = request->accepts(request->context, &self->base.schema, error);
    if (!status)
        status = db_fitter_open(&self->fitter, table->dialect, error);
    return status ? status : page_init(&self->current, self, error);
}

static larder_status open_source(const source_request *request, source **opened, larder_error *error)
{
    static const source_ops ops = {.cut = cut, .parse = parse, .release_state = release_state, .close = close_source};
    db_source *self = calloc(1, sizeof *self);
    if (!self)
        return fail_memory(error);
    self->base = (source){.ops = &ops, .name = request->location->text, .line_name = "row", .marks_values = true};
    *opened = &self->base;
    self->page_limit = FIRST_PAGE_ROWS;
    self->cancel = request->cancel;
    return describe(self, request, error);
}

const table_format db_format = {
    .name = "a database",
    .prefix = "db:",
    .source_options = OPTION_QUERY | OPTION_NOTATION,
    .sink_options = OPTION_WRITE,
    .open_source = open_source,
    .open_sink = db_open_sink,
};
