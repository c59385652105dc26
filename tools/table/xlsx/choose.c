#include "table/xlsx/choose.h"

#include <stdio.h>

#include "table/header.h"
#include "table/xlsx/walk.h"

enum { SHEETS_LISTED = 8 };

typedef struct {
    const location *location;
    header_search headers;
    size_t header_row; /* 0 to search */
    bool saw_rows;     /* on any sheet */
    bool offered;      /* a row was offered as the header */
    buffer names;      /* larder_text: the row on offer */
    arena *memory;
} table_search;

static bool has_sides(area block)
{
    return block.right != SHEET_COLUMNS;
}

/* The columns from a row's first value to its last, unless the user has given them. */
static area extent_of(const sheet_row *row, area searched)
{
    const cell *first = row->cells;
    const cell *last = row->cells + row->count - 1;
    while (first->text.size == 0)
        first++;
    while (last->text.size == 0)
        last--;
    if (!has_sides(searched)) {
        searched.left = first->column;
        searched.right = last->column;
    }
    return searched;
}

static larder_status keep_names(table_search *self, const sheet_row *row, found_table *found, larder_error *error)
{
    area columns = found->window.cells;
    larder_text *names = arena_array(self->memory, area_width(columns), sizeof *names);
    for (const cell *each = row->cells; names && each < row->cells + row->count; each++) {
        if (cell_is_faulty(each))
            return fail(error, LARDER_MALFORMED, "%s: %s", sheet_place(&found->window, row->number, each->column).text,
                        cell_fault(each).text);
        if (each->text.size)
            names[each->column - columns.left] = (larder_text){arena_copy(self->memory, each->text), each->text.size};
    }
    found->names = names;
    return self->memory->failed ? fail_memory(error) : LARDER_OK;
}

static larder_status offer_row(table_search *self, const sheet_row *row, area columns, bool *accepted,
                               larder_error *error)
{
    larder_text *names = buffer_array(&self->names, area_width(columns), sizeof *names);
    if (!names)
        return fail_memory(error);
    memset(names, 0, area_width(columns) * sizeof *names);
    for (const cell *each = row->cells; each < row->cells + row->count; each++)
        if (each->text.size)
            names[each->column - columns.left] = each->text;
    schema header = {0};
    larder_status status = header_offer(&self->headers, names, area_width(columns), &header, accepted, error);
    schema_release(&header);
    self->offered = true;
    return status;
}

/* The table's first row: its header or, with --columns, its first data. */
static larder_status try_row(table_search *self, const sheet_row *row, found_table *found, bool *accepted,
                             larder_error *error)
{
    const char *given = self->location->columns;
    area columns = extent_of(row, found->searched);
    larder_status status = LARDER_OK;
    *accepted = given && row->number > self->header_row;
    if (!given && (!self->header_row || row->number == self->header_row))
        status = offer_row(self, row, columns, accepted, error);
    if (status || !*accepted)
        return status;
    columns.top = given ? row->number : row->number + 1;
    found->window.cells = columns;
    return given ? LARDER_OK : keep_names(self, row, found, error);
}

static bool is_lone(const sheet_row *row)
{
    return area_width(extent_of(row, WHOLE_SHEET)) == 1;
}

static larder_status search_sheet(table_search *self, found_table *found, bool *matched, larder_error *error)
{
    const sheet_window whole = found->window;
    bool searches = !self->header_row && !self->location->columns;
    size_t limit = searches ? HEADER_SEARCH_ROWS : SIZE_MAX;
    sheet_walk walk;
    const sheet_row *row;
    larder_status status = sheet_walk_open(&walk, &whole, error);
    for (size_t n = 0; !status && n < limit && !(status = sheet_walk_next(&walk, &row, error)) && row; n++) {
        bool accepted = false;
        self->saw_rows = true;
        if (!*matched || !is_lone(row))
            status = try_row(self, row, found, &accepted, error);
        if (accepted) {
            *matched = true;
            found->skipped_rows = n;
            limit = searches && is_lone(row) ? n + 1 + ROWS_AFTER_LONE_NAME : 0;
        }
        if (!searches && row->number > self->header_row)
            break;
    }
    sheet_walk_close(&walk);
    return status;
}

static larder_status no_table(const table_search *self, const workbook *book, const sheet *only, larder_error *error)
{
    place table;
    snprintf(table.text, sizeof table.text, "%s%s%s", book->name, only ? ", sheet " : "",
             only ? show_string(only->name).text : "");
    if (!self->saw_rows)
        return fail(error, LARDER_MALFORMED, "%s is empty where the table should be", table.text);
    if (!self->offered)
        return fail(error, LARDER_BAD_CALL, "%s has nothing %s row %zu; check --header-row", table.text,
                    self->location->columns ? "under" : "in", self->header_row);
    larder_status status = header_not_found(&self->headers, table.text, error);
    if (!only) {
        error_append(error, "\nThat is the likeliest header on any sheet. To see another, add #SHEET: ");
        describe_sheets(book, error);
    }
    return status;
}

/* `list` is a message that names the sheets that would do. */
static larder_status search_sheets(table_search *self, const sheet_choice *choice, found_table *found, size_t *matches,
                                   larder_error *list, larder_error *error)
{
    const found_table blank = *found;
    const workbook *book = blank.window.book;
    for (const sheet *each = book->sheets; each < book->sheets + book->sheet_count; each++) {
        if (!each->part || (choice->sheet && each != choice->sheet))
            continue;
        found_table candidate = blank;
        candidate.window.sheet = each;
        bool matched = false;
        larder_status status = search_sheet(self, &candidate, &matched, error);
        if (status)
            return status;
        if (!matched)
            continue;
        if (++*matches == 1)
            *found = candidate;
        if (*matches > SHEETS_LISTED) {
            error_append(list, " and more");
            break;
        }
        error_append(list, "%s%s%s", *matches > 1 ? ", " : "", show_string(each->name).text,
                     each->hidden ? " (hidden)" : "");
    }
    return LARDER_OK;
}

/* A named table knows its columns, whether or not it shows them. */
static larder_status take_named_table(const named_table *table, const location *from, found_table *found,
                                      larder_error *error)
{
    if (from->header_row)
        return fail(error, LARDER_BAD_CALL, "--header-row cannot apply to the table %s, which has a header of its own",
                    show_string(table->name).text);
    if (table->column_count != area_width(table->cells))
        return package_damaged(found->window.book->package, error, "its table %s has the wrong number of columns",
                               show_string(table->name).text);
    found->window.cells.top += table->header_rows;
    found->window.cells.bottom -= table->total_rows;
    found->names = from->columns ? NULL : table->columns;
    found->skipped_rows = table->total_rows;
    return LARDER_OK;
}

larder_status find_table(const workbook *book, const sheet_choice *choice, const source_request *request, arena *memory,
                         found_table *found, larder_error *error)
{
    const location *from = request->location;
    *found = (found_table){.window = {book, choice->sheet, choice->cells, from->notation & LARDER_DECIMAL_COMMA},
                           .searched = choice->cells};
    if (choice->table)
        return take_named_table(choice->table, from, found, error);

    table_search search = {
        .location = from, .headers = {.request = request}, .header_row = from->header_row, .memory = memory};
    larder_error list = {0};
    size_t matches = 0;
    larder_status status = search_sheets(&search, choice, found, &matches, &list, error);
    buffer_release(&search.names);
    if (status || matches == 1)
        return status;
    if (matches == 0)
        return no_table(&search, book, book->sheet_count == 1 ? book->sheets : choice->sheet, error);
    return fail(error, LARDER_BAD_CALL, "%s has several sheets that could be meant: %s; name one, as in %s#SHEET",
                book->name, list.message, book->name);
}

/* Like Excel's "current region": what touches the table belongs to it, and an empty column ends it. */
static larder_status widen(found_table *table, larder_error *error)
{
    area *columns = &table->window.cells;
    sheet_window whole = table->window;
    whole.cells.left = table->searched.left;
    whole.cells.right = table->searched.right;
    bool is_used[SHEET_COLUMNS + 2] = {false};
    sheet_walk walk;
    const sheet_row *row;
    larder_status status = sheet_walk_open(&walk, &whole, error);
    for (size_t n = 0; !status && n < HEADER_SEARCH_ROWS && !(status = sheet_walk_next(&walk, &row, error)) && row;
         n++) {
        area extent = extent_of(row, whole.cells);
        if (extent.right < columns->left || extent.left > columns->right)
            continue;
        for (size_t i = 0; i < row->count; i++)
            is_used[row->cells[i].column] |= row->cells[i].text.size > 0;
    }
    sheet_walk_close(&walk);
    while (is_used[columns->left - 1])
        columns->left--;
    while (is_used[columns->right + 1])
        columns->right++;
    return status;
}

static larder_status name_by_list(found_table *table, const location *from, schema *columns, larder_error *error)
{
    area *cells = &table->window.cells;
    larder_status status = schema_from_list(columns, from->columns, from->notation, error);
    if (status)
        return status;
    if (columns->count != area_width(*cells))
        return fail(error, LARDER_BAD_CALL,
                    "%s: --columns gives %zu names, but the table has %zu columns, from %s; name them all, or give "
                    "the block, as in #SHEET!A:F",
                    sheet_place(&table->window, cells->top, 0).text, columns->count, area_width(*cells),
                    name_area((area){cells->top, cells->top, cells->left, cells->right}).text);
    return LARDER_OK;
}

larder_status settle_columns(found_table *table, const location *from, schema *columns, larder_error *error)
{
    area named = table->window.cells;
    larder_status status = has_sides(table->searched) ? LARDER_OK : widen(table, error);
    if (status || !table->names)
        return status ? status : name_by_list(table, from, columns, error);
    size_t width = area_width(table->window.cells);
    arena scratch = {0};
    larder_text *names = arena_array(&scratch, width, sizeof *names);
    if (!names)
        return fail_memory(error);
    memcpy(names + (named.left - table->window.cells.left), table->names, area_width(named) * sizeof *names);
    status = schema_from_header(columns, names, width, from->notation, error);
    arena_release(&scratch);
    return status;
}
