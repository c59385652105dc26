/* A sheet's table as a source: `cut` inflates a piece of whole rows, and `parse` reads its cells. */
#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "table/xlsx/sink.h"
#include "table/xlsx/survey.h"

/* A piece of short rows in a wide table becomes mostly NULLs; its bytes times the width are kept below this. */
enum { PIECE_BUDGET = 64 << 20 };

typedef struct {
    source base;
    workbook book;
    found_table table;
    sheet_window wide; /* the table's rows, with whatever stands beside them */
    larder_text null_text;
    pieces pieces;
    uint32_t last_row_cut;
    bool in_order; /* a row depends on those above it, so `cut` does the parsing */
    merges merged;
    uint32_t next_row; /* if in_order */
    /* A shared string can fill any number of cells, so the rows' text counts against the limit on expansion too. */
    _Atomic uint64_t expanded;

    pthread_mutex_t lock; /* for the rest */
    buffer remark;
    size_t notes_size; /* the start of the remark, which lists the notes */
    uint64_t stray_count;
    uint64_t first_stray; /* its row, and then its column, in 32 bits each */
} xlsx_source;

/* Values beside the table. */
typedef struct {
    uint64_t count;
    uint64_t first;
} strays;

static larder_status remark_on_strays(xlsx_source *self, strays found, larder_error *error)
{
    pthread_mutex_lock(&self->lock);
    if (self->stray_count == 0 || found.first < self->first_stray)
        self->first_stray = found.first;
    self->stray_count += found.count;
    self->remark.size = self->notes_size;
    if (self->notes_size)
        buffer_printf(&self->remark, "; ");
    else
        buffer_printf(&self->remark, "%s, sheet %s: ", self->book.name, show_string(self->wide.sheet->name).text);
    buffer_printf(&self->remark, "left out %" PRIu64 " cell%s beside the table, from %s", self->stray_count,
                  self->stray_count == 1 ? "" : "s",
                  name_cell((uint32_t)(self->first_stray >> 32), (uint32_t)self->first_stray).text);
    self->base.remark = self->remark.data;
    bool failed = self->remark.failed;
    pthread_mutex_unlock(&self->lock);
    return failed ? fail_memory(error) : LARDER_OK;
}

/* The part of a row that lies in the table's columns. */
static sheet_row within_table(sheet_row row, area data, strays *found)
{
    if (row.cells[0].column >= data.left && row.cells[row.count - 1].column <= data.right)
        return row;
    sheet_row inside = {.number = row.number, .cells = row.cells};
    bool has_value = false;
    for (const cell *each = row.cells; each < row.cells + row.count; each++) {
        inside.cells += each->column < data.left;
        if (each->column >= data.left && each->column <= data.right) {
            inside.count++;
            has_value |= each->text.size > 0;
        } else if (each->text.size && found->count++ == 0) {
            found->first = (uint64_t)row.number << 32 | each->column;
        }
    }
    inside.count = has_value ? inside.count : 0;
    return inside;
}

static void add_cell(const xlsx_source *self, rows *into, const cell *value)
{
    static const value_mark marks[CELL_UNREADABLE + 1] = {
        [CELL_NUMBER] = MARK_BARE, [CELL_BOOLEAN] = MARK_BARE, [CELL_MOMENT] = MARK_MOMENT, [CELL_ERROR] = MARK_BROKEN};
    if (self->null_text.data && text_equal(value->text, self->null_text)) {
        rows_add_value(into, (larder_text){0});
        return;
    }
    if (value->kind == CELL_NUMBER || value->kind == CELL_BOOLEAN)
        rows_add_field(into, value->text);
    else
        rows_add_value(into, value->text);
    if (marks[value->kind] != MARK_NONE)
        rows_mark_last(into, marks[value->kind]);
}

/* Looks at a row before any of it is copied. `*faulty` gets its first cell that has no proper value. */
static larder_status check_row(const xlsx_source *self, const sheet_row *row, const rows *so_far, const cell **faulty,
                               larder_error *error)
{
    size_t size = self->base.schema.count;
    for (const cell *each = row->cells + row->count; each-- > row->cells;) {
        if (each->text.size > LARDER_MAX_FIELD_SIZE)
            return fail(error, LARDER_LIMIT, "%s: the value is larger than the limit for a field, 256 MiB",
                        sheet_place(&self->wide, row->number, each->column).text);
        if (cell_is_faulty(each))
            *faulty = each;
        size += each->text.size;
    }
    if (self->expanded + so_far->text.size + size > package_allowance(self->book.package))
        return package_too_large(self->book.package, error);
    if (so_far->text.size + size > LARDER_MAX_ROW_SIZE)
        return fail(error, LARDER_LIMIT, "%s: this row and its neighbours are larger than the limit for a row, 1 GiB",
                    sheet_place(&self->wide, row->number, 0).text);
    return LARDER_OK;
}

static larder_status add_row(const xlsx_source *self, batch *chunk, const sheet_row *row, larder_error *error)
{
    const cell *faulty = NULL;
    larder_status status = check_row(self, row, &chunk->rows, &faulty, error);
    if (status)
        return status;
    area data = self->table.window.cells;
    size_t start = chunk->rows.text.size;
    const cell *next = row->cells;
    for (uint32_t column = data.left; column <= data.right; column++) {
        if (next < row->cells + row->count && next->column == column)
            add_cell(self, &chunk->rows, next++);
        else
            rows_add_value(&chunk->rows, (larder_text){0});
    }
    if (rows_failed(&chunk->rows))
        return fail_memory(error);
    if (!faulty) {
        rows_end_row(&chunk->rows, row->number);
        return LARDER_OK;
    }
    batch_add_bad(chunk, row->number, (larder_text){chunk->rows.text.data + start, chunk->rows.text.size - start - 1},
                  "in the cell %s, %s", name_cell(row->number, faulty->column).text, cell_fault(faulty).text);
    rows_drop_row(&chunk->rows);
    return LARDER_OK;
}

/*
 * Adds the empty rows from `*next` to just before `end`, if they are NULLs: in a table of one column, unless rows are
 * merged, and in a workbook that larder wrote.
 */
static larder_status add_empty_rows(const xlsx_source *self, batch *chunk, uint32_t *next, uint32_t end,
                                    larder_error *error)
{
    static const cell none[1];
    bool are_nulls = self->base.keeps_empty_rows || (self->base.schema.count == 1 && !self->merged.columns);
    larder_status status = LARDER_OK;
    for (; are_nulls && !status && *next < end; ++*next)
        status = add_row(self, chunk, &(sheet_row){*next, 0, none}, error);
    *next = end + 1;
    return status;
}

static larder_status add_filled_row(xlsx_source *self, batch *chunk, const sheet_row *row, larder_error *error)
{
    if (self->merged.columns && !(row = merges_fill(&self->merged, row, self->table.window.cells)))
        return fail_memory(error);
    return add_row(self, chunk, row, error);
}

/* larder writes an element for every row, so the empty ones at a piece's end are rows too. */
static larder_status add_own_last_rows(const xlsx_source *self, batch *chunk, uint32_t *next, larder_error *error)
{
    uint32_t last = last_row_number(&chunk->raw, (uint32_t)chunk->first_line - 1);
    uint32_t bottom = self->wide.cells.bottom;
    return add_empty_rows(self, chunk, next, (last < bottom ? last : bottom) + 1, error);
}

/* `*next` is the first row that has yet to be read. */
static larder_status read_rows(xlsx_source *self, batch *chunk, uint32_t *next, larder_error *error)
{
    row_reader reader = {0};
    strays found = {0};
    larder_status status = LARDER_OK;
    rows_reset(&chunk->rows, self->base.schema.count, chunk->first_line);
    row_reader_start(&reader, &self->wide, &chunk->raw, (uint32_t)chunk->first_line - 1, &chunk->scratch);
    while (!status && row_reader_next(&reader)) {
        sheet_row row = within_table(reader.row, self->table.window.cells, &found);
        if (row.count && !(status = add_empty_rows(self, chunk, next, row.number, error)))
            status = add_filled_row(self, chunk, &row, error);
    }
    if (!status)
        status = rows_failed(&chunk->rows) ? fail_memory(error) : row_reader_verdict(&reader, error);
    if (!status && self->book.is_own && !self->in_order)
        status = add_own_last_rows(self, chunk, next, error);
    row_reader_release(&reader);
    self->expanded += chunk->rows.text.size;
    return !status && found.count ? remark_on_strays(self, found, error) : status;
}

static larder_status cut(source *base, batch *into, bool *done, larder_error *error)
{
    xlsx_source *self = (xlsx_source *)base;
    uint32_t bottom = self->wide.cells.bottom;
    if ((*done = self->pieces.at_end || (self->last_row_cut >= bottom && bottom != SHEET_ROWS)))
        return LARDER_OK;
    larder_status status = pieces_next(&self->pieces, &into->raw, error);
    if (status)
        return status;
    into->first_line = self->last_row_cut + 1;
    self->last_row_cut = last_row_number(&into->raw, self->last_row_cut);
    base->position = self->pieces.position;
    return self->in_order ? read_rows(self, into, &self->next_row, error) : LARDER_OK;
}

static larder_status parse(source *base, batch *chunk, larder_error *error)
{
    xlsx_source *self = (xlsx_source *)base;
    uint32_t next = chunk->first_line > self->wide.cells.top ? (uint32_t)chunk->first_line : self->wide.cells.top;
    return self->in_order ? LARDER_OK : read_rows(self, chunk, &next, error);
}

static place locate(const source *base, uint64_t line, size_t column)
{
    const sheet_window *window = &((const xlsx_source *)base)->table.window;
    return sheet_place(window, (uint32_t)line, column == SIZE_MAX ? 0 : window->cells.left + (uint32_t)column);
}

static void close_source(source *base)
{
    xlsx_source *self = (xlsx_source *)base;
    pieces_close(&self->pieces);
    merges_release(&self->merged);
    workbook_close(&self->book);
    buffer_release(&self->remark);
    pthread_mutex_destroy(&self->lock);
    free(self);
}

static larder_status find_rows(xlsx_source *self, const source_request *request, larder_error *error)
{
    workbook *book = &self->book;
    workbook_address address = workbook_address_of(request->location, &book->memory);
    if (!address.path)
        return fail_memory(error);
    sheet_choice choice;
    larder_status status = workbook_open(book, address.path, request->cancel, error);
    if (status || (status = workbook_load(book, error)) ||
        (status = choose_sheet(book, address.fragment, &choice, error)) ||
        (status = find_table(book, &choice, request, &book->memory, &self->table, error)) ||
        (status = survey_sheet(&self->table, &self->merged, &self->remark, error)) ||
        (status = settle_columns(&self->table, request->location, &self->base.schema, error)))
        return status;
    return merges_prepare(&self->merged, self->table.window.cells, error);
}

static larder_status start_reading(xlsx_source *self, larder_error *error)
{
    self->wide = self->table.window;
    self->wide.cells.left = self->table.searched.left;
    self->wide.cells.right = self->table.searched.right;
    self->in_order = self->merged.columns || (self->base.schema.count == 1 && !self->book.is_own);
    self->next_row = self->wide.cells.top;
    self->base.keeps_empty_rows = self->book.is_own && !self->merged.columns && self->base.schema.count > 1;
    self->notes_size = self->remark.size;
    self->base.remark = self->remark.data;
    self->base.skipped_rows = self->table.skipped_rows;
    larder_status status = pieces_open(&self->pieces, self->book.package, self->wide.sheet->part, "row", error);
    if (status)
        return status;
    if (self->pieces.piece_bytes > PIECE_BUDGET / self->base.schema.count)
        self->pieces.piece_bytes = PIECE_BUDGET / self->base.schema.count;
    self->base.total = part_size(self->pieces.part);
    return LARDER_OK;
}

static larder_status open_source(const source_request *request, source **opened, larder_error *error)
{
    static const source_ops ops = {.cut = cut, .parse = parse, .locate = locate, .close = close_source};
    xlsx_source *self = malloc(sizeof *self);
    if (!self)
        return fail_memory(error);
    *self = (xlsx_source){.base = {.ops = &ops,
                                   .name = location_name(request->location, false),
                                   .line_name = "row",
                                   .marks_values = true},
                          .null_text = text_of(request->location->null_text),
                          .lock = PTHREAD_MUTEX_INITIALIZER};
    *opened = &self->base;
    larder_status status = find_rows(self, request, error);
    return status ? status : start_reading(self, error);
}

const table_format xlsx_format = {
    .name = "xlsx",
    .extensions = ".xlsx .xlsm .xltx .xltm .xlsb .xls .ods", /* the last three only get their explanation */
    .has_sheets = true,
    .source_options = OPTION_COLUMNS | OPTION_HEADER_ROW | OPTION_NULL | OPTION_NOTATION,
    .sink_options = OPTION_NO_HEADER,
    .open_source = open_source,
    .open_sink = xlsx_open_sink,
};
