#include "table/csv/dialect.h"

#include <inttypes.h>
#include <strings.h>

#include "table/header.h"

enum { MOST_SEPARATORS = 4 };

/* The text so far, as it reads under one separator. */
typedef struct {
    char separator;
    csv_scan scan;
    size_t field; /* where the next row begins */
    size_t rows_read;
    size_t filled_rows;
} reading;

typedef struct {
    const source_request *request;
    chunker *chunks;
    source *table;
    buffer text; /* the pending text, with a line end after the last row of all */
    reading readings[MOST_SEPARATORS];
    size_t reading_count;
    header_search search;
    arena scratch;
    reading chosen; /* just past the header; its scan is borrowed, and its separator is 0 until there is one */
    csv_row header;
} finder;

static bool next_row(const finder *self, reading *from, csv_row *row)
{
    if (from->rows_read == from->scan.row_count)
        return false;
    *row = csv_row_at(self->text.data, csv_scan_starts(&from->scan), from->field, from->separator);
    from->field += row->count;
    from->rows_read++;
    from->filled_rows += csv_row_filled(self->text.data, row) > 0;
    return true;
}

static bool next_filled_row(const finder *self, reading *from, csv_row *row)
{
    while (next_row(self, from, row))
        if (csv_row_filled(self->text.data, row) > 0)
            return true;
    return false;
}

static larder_status scan_pending(finder *self, larder_error *error)
{
    const buffer *pending = &self->chunks->pending;
    self->text.size = 0;
    buffer_append(&self->text, pending->data, pending->size);
    if (self->chunks->at_end)
        buffer_append_byte(&self->text, '\n');
    for (size_t i = 0; i < self->reading_count; i++) {
        reading *each = &self->readings[i];
        each->field = each->rows_read = each->filled_rows = 0;
        if (self->text.failed ||
            !csv_scan_text(&each->scan, self->text.data,
                           csv_whole_rows(self->text.data, self->text.size, each->separator), each->separator))
            return fail_memory(error);
    }
    return LARDER_OK;
}

static larder_status row_values(finder *self, const csv_row *row, size_t count, larder_text **values,
                                larder_error *error)
{
    arena_reset(&self->scratch);
    *values = arena_array(&self->scratch, count, sizeof **values);
    for (size_t i = 0; *values && i < count; i++) {
        larder_text field = csv_row_field(self->text.data, row, i);
        (*values)[i] = csv_has_text_after_quote(field) ? field : field_value(field, &self->scratch);
    }
    return self->scratch.failed ? fail_memory(error) : LARDER_OK;
}

/* Whether a row under a lone name is a value of that column that happens to hold the name, as "red|tag" does. */
static bool is_value_of_lone_name(const finder *self, const reading *from)
{
    reading rest = *from;
    csv_row next;
    if (!self->chosen.separator || from->rows_read <= self->chosen.rows_read)
        return false;
    if (next_filled_row(self, &rest, &next))
        return next.count == 1;
    return self->chunks->at_end && from->filled_rows > self->chosen.filled_rows + 1;
}

/* Of two rows that would do, the one with more names wins: it has the right separator, or the other is a title. */
static larder_status offer_row(finder *self, const reading *from, const csv_row *row, larder_error *error)
{
    size_t count = csv_row_filled(self->text.data, row);
    if ((self->chosen.separator && count <= self->table->schema.count) || is_value_of_lone_name(self, from))
        return LARDER_OK;
    if (count > LARDER_MAX_COLUMNS)
        count = LARDER_MAX_COLUMNS + 1;
    larder_text *names;
    bool found = false;
    larder_status status = row_values(self, row, count, &names, error);
    if (!status)
        status = header_offer(&self->search, names, count, &self->table->schema, &found, error);
    if (found) {
        self->chosen = *from;
        self->header = *row;
    }
    return status;
}

/* Sets `*complete` unless more text could change the answer. */
static larder_status search_header(finder *self, bool *complete, larder_error *error)
{
    size_t limit = self->request->location->header_row ? 1 : HEADER_SEARCH_ROWS;
    self->search = (header_search){.request = self->request};
    size_t searched = 0;
    for (bool more = true; more && searched < limit; searched += more) {
        more = false;
        for (size_t i = 0; i < self->reading_count; i++) {
            csv_row row;
            if (!next_row(self, &self->readings[i], &row))
                continue;
            more = true;
            larder_status status = offer_row(self, &self->readings[i], &row, error);
            if (status)
                return status;
        }
        size_t enough = self->chosen.rows_read + (self->table->schema.count == 1 ? ROWS_AFTER_LONE_NAME : 0);
        if (self->chosen.separator && enough < limit)
            limit = enough;
    }
    reading rest = self->chosen;
    csv_row row;
    *complete = rest.separator ? next_filled_row(self, &rest, &row) : searched == limit;
    return LARDER_OK;
}

/* How well a separator suits --columns. */
typedef struct {
    size_t rows;  /* of the first thousand, those that it gives that many fields, perhaps with padding */
    size_t exact; /* those among them with no padding */
    size_t first_fields;
} width_fit;

static width_fit fit_width(const finder *self, reading trial)
{
    size_t width = self->table->schema.count;
    width_fit fit = {0};
    csv_row row;
    for (size_t i = 0; i < HEADER_SEARCH_ROWS && next_filled_row(self, &trial, &row); i++) {
        fit.rows += row.count >= width && csv_row_filled(self->text.data, &row) <= width;
        fit.exact += row.count == width;
        if (i == 0)
            fit.first_fields = row.count;
    }
    return fit;
}

static bool fits_better(width_fit a, width_fit b)
{
    if (a.rows != b.rows)
        return a.rows > b.rows;
    return a.rows ? a.exact > b.exact : a.first_fields > b.first_fields;
}

/* With --columns: the separator that gives the most rows that many fields, or else the first row the most. */
static larder_status choose_by_width(finder *self, bool *complete, larder_error *error)
{
    self->chosen = self->readings[0];
    width_fit best = fit_width(self, self->chosen);
    char rival = 0;
    /* One column, and a row that the usual separator splits: that is a fault to report, not a value. */
    for (size_t i = 1; i < self->reading_count && self->table->schema.count > 1; i++) {
        width_fit fit = fit_width(self, self->readings[i]);
        if (fits_better(fit, best)) {
            best = fit;
            self->chosen = self->readings[i];
            rival = 0;
        } else if (fit.rows > 0 && !fits_better(best, fit))
            rival = self->readings[i].separator;
    }
    *complete = best.first_fields > 0;
    /* A usual separator other than the comma comes from ".tsv" or --decimal-comma, which settles it. */
    if (!rival || (self->chosen.separator == self->readings[0].separator && self->chosen.separator != ','))
        return LARDER_OK;
    return fail(error, LARDER_BAD_CALL,
                "in %s, both %s and %s give the %zu fields that --columns names: say which it is with --separator",
                self->table->name, show((larder_text){&self->chosen.separator, 1}).text,
                show((larder_text){&rival, 1}).text, self->table->schema.count);
}

/*
 * Trailing separators are padding when the header, or every row, has them. A lone row with one field too many is
 * more likely to hold a separator that lacks its quotes. Returns how many fields the rows fill.
 */
static size_t measure_padding(const finder *self, csv_dialect *dialect)
{
    reading rest = self->chosen;
    size_t most_filled = 0;
    size_t fewest_fields = SIZE_MAX;
    csv_row row;
    for (size_t i = 0; i < HEADER_SEARCH_ROWS && next_filled_row(self, &rest, &row); i++) {
        size_t filled = csv_row_filled(self->text.data, &row);
        if (row.count == self->header.count && filled > most_filled)
            most_filled = filled;
        if (row.count < fewest_fields)
            fewest_fields = row.count;
        if (filled > dialect->width && row.count != self->header.count)
            fewest_fields = 0;
    }
    dialect->padded_width = self->header.count > dialect->width ? self->header.count : dialect->width;
    if (fewest_fields != SIZE_MAX && fewest_fields > dialect->padded_width)
        dialect->padded_width = fewest_fields;
    return most_filled;
}

static larder_status check_text_before(const finder *self, size_t begin, size_t end, larder_error *error)
{
    size_t fault = begin + valid_utf8_size(self->text.data + begin, end - begin);
    if (fault == end)
        return LARDER_OK;
    return fail(error, LARDER_MALFORMED,
                "%s, line %" PRIu64 ": the byte 0x%02X is not valid UTF-8; name the file's encoding, such as "
                "--encoding windows-1252",
                self->table->name, self->chunks->line + count_line_ends(self->text.data, fault),
                (uint8_t)self->text.data[fault]);
}

/* No row has the named columns. The cause may be that the text is being read as what it is not. */
static larder_status refuse_names(const finder *self, const csv_row *first, larder_error *error)
{
    const buffer *text = &self->text;
    const char *start = text->data + first->begin;
    larder_status status = header_not_found(&self->search, self->table->name, error);
    if (memchr(text->data, '\0', first->end))
        error_append(error, "\nIts first row has zero bytes. If it is UTF-16, give --encoding utf-16le or utf-16be.");
    else if (start[0] == '{' || (start[0] == '[' && (start[1] == '{' || is_line_end(start[1]))))
        error_append(error, "\nIt was read as delimited text. If it is JSON, give --format json or --format jsonl.");
    else if (valid_utf8_size(text->data, text->size) + sizeof(uint32_t) < text->size) /* a read may split a letter */
        error_append(error, "\nIt is not valid UTF-8: name its encoding, such as --encoding windows-1252.");
    return status;
}

static larder_status refuse_without_header(const finder *self, larder_error *error)
{
    reading first = self->readings[0];
    first.field = first.rows_read = 0;
    csv_row row;
    if (next_filled_row(self, &first, &row))
        return check_text_before(self, 0, row.end, error) ? error->status : refuse_names(self, &row, error);
    if (memchr(self->text.data, '"', self->text.size))
        return fail(error, LARDER_MALFORMED, "%s, line %" PRIu64 ": a quote in the header is never closed",
                    self->table->name, self->chunks->line + first.rows_read);
    return header_not_found(&self->search, self->table->name, error);
}

static larder_status take_header(finder *self, csv_dialect *dialect, larder_error *error)
{
    source *table = self->table;
    if (!self->chosen.separator)
        return refuse_without_header(self, error);
    larder_status status = check_text_before(self, self->header.begin, self->header.end, error);
    dialect->width = table->schema.count;
    size_t filled = measure_padding(self, dialect);
    if (!status && filled > dialect->width) {
        /* Columns at the end that have values but no names. */
        larder_text *names;
        dialect->width = filled;
        schema_release(&table->schema);
        status = row_values(self, &self->header, filled, &names, error);
        if (!status)
            status = schema_from_header(&table->schema, names, filled, self->request->location->notation, error);
    }
    table->skipped_rows += self->chosen.filled_rows - 1;
    size_t end = self->header.end;
    end += end < self->text.size && self->text.data[end - 1] == '\r' && self->text.data[end] == '\n';
    chunker_skip(self->chunks, end < self->chunks->pending.size ? end : self->chunks->pending.size);
    return status;
}

/* The size of the first line with its end, once it is all there. */
static larder_status read_line(chunker *text, size_t from, size_t *end, larder_error *error)
{
    const buffer *pending = &text->pending;
    for (*end = from;;) {
        while (*end < pending->size && !is_line_end(pending->data[*end]))
            ++*end;
        if (text->at_end || *end + 1 < pending->size || (*end < pending->size && pending->data[*end] == '\n'))
            break;
        larder_status status = chunker_read_more(text, error);
        if (status)
            return status;
    }
    if (*end + 1 < pending->size && memcmp(pending->data + *end, "\r\n", 2) == 0)
        ++*end;
    *end += *end < pending->size;
    return LARDER_OK;
}

/* Excel's "sep=;" line. */
static larder_status take_separator_line(chunker *text, char *separator, larder_error *error)
{
    size_t size;
    larder_status status = read_line(text, 0, &size, error);
    if (status || size < strlen("sep=;"))
        return status;
    const char *line = text->pending.data;
    size_t quoted = line[0] == '"';
    size_t end = strlen("sep=;") + 2 * quoted;
    char named = line[quoted + strlen("sep=")];
    if (end > size || strncasecmp(line + quoted, "sep=", strlen("sep=")) != 0 ||
        (end < size && !is_line_end(line[end]) && line[end] != named) || is_line_end(named) || named == '"' ||
        (uint8_t)named >= 0x80)
        return LARDER_OK;
    if (!*separator)
        *separator = named;
    chunker_skip(text, size);
    return LARDER_OK;
}

static larder_status skip_to_line(chunker *text, uint64_t line, source *table, larder_error *error)
{
    size_t skipped = 0;
    for (uint64_t at = text->line; at < line; at++) {
        size_t begin = skipped;
        larder_status status = read_line(text, begin, &skipped, error);
        if (status)
            return status;
        if (skipped == begin)
            return fail(error, LARDER_BAD_CALL, "%s ends before the line that --header-row names", table->name);
        table->skipped_rows += !is_line_end(text->pending.data[begin]);
    }
    chunker_skip(text, skipped);
    return LARDER_OK;
}

static void list_separators(finder *self, char given, char usual)
{
    self->readings[self->reading_count++].separator = given ? given : usual;
    for (const char *other = ",;\t|"; !given && *other; other++)
        if (*other != usual)
            self->readings[self->reading_count++].separator = *other;
}

static larder_status find(finder *self, csv_dialect *dialect, larder_error *error)
{
    const location *from = self->request->location;
    for (bool complete = false; !complete;) {
        self->chosen = (reading){0};
        larder_status status = scan_pending(self, error);
        if (!status && from->columns)
            status = choose_by_width(self, &complete, error);
        else if (!status)
            status = search_header(self, &complete, error);
        complete |= self->chunks->at_end;
        if (!status && !complete)
            status = chunker_read_more(self->chunks, error);
        if (status)
            return status;
    }
    *dialect = (csv_dialect){.separator = self->chosen.separator,
                             .width = self->table->schema.count,
                             .null_text = text_of(from->null_text),
                             .has_header = !from->columns,
                             .keeps_empty_rows = &self->table->keeps_empty_rows};
    larder_status status = LARDER_OK;
    if (dialect->has_header)
        status = take_header(self, dialect, error);
    else
        measure_padding(self, dialect);
    self->table->keeps_empty_rows = dialect->width > 1;
    return status;
}

larder_status csv_find_dialect(const source_request *request, char usual, chunker *text, source *table,
                               csv_dialect *dialect, larder_error *error)
{
    const location *from = request->location;
    char separator = from->separator;
    larder_status status = take_separator_line(text, &separator, error);
    /* With --columns as well, the header row is replaced. */
    if (!status && from->header_row)
        status = skip_to_line(text, from->header_row + (from->columns != NULL), table, error);
    if (!status && from->columns)
        status = schema_from_list(&table->schema, from->columns, from->notation, error);
    if (status)
        return status;

    finder self = {.request = request, .chunks = text, .table = table};
    list_separators(&self, separator, usual == ',' && (from->notation & LARDER_DECIMAL_COMMA) ? ';' : usual);
    status = find(&self, dialect, error);
    for (size_t i = 0; i < self.reading_count; i++)
        csv_scan_release(&self.readings[i].scan);
    buffer_release(&self.text);
    arena_release(&self.scratch);
    return status;
}
