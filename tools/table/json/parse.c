#include "table/json/parse.h"

#include <inttypes.h>

#include "table/base/simd.h"
#include "table/json/fields.h"

/*
 * Objects mostly repeat the one before. So the text from one value's end to the next one's start, such as `, "id": `,
 * is remembered for the column that it followed, and a single comparison then takes the place of reading the name.
 */
typedef struct {
    const char *text;
    uint32_t size; /* 0 if nothing is remembered */
    uint32_t column;
} lead;

enum { LEAD_COUNT = 1024, NO_COLUMN = LARDER_MAX_COLUMNS };

typedef struct {
    json_scanner scanner;
    const json_table *table;
    batch *chunk;
    const char *end;
    const char *valid_end; /* of the UTF-8 from the current row on */
    const char *counted;   /* the place that `line` is for */
    uint64_t line;
    json_value *values;  /* for each column; NULL in a survey */
    json_value stranger; /* the name of the row's first member that is not a column */
    size_t repeated;     /* one more than a column that the row has twice */
    buffer room;
    key_set *learned; /* in a survey */
    uint64_t objects;
    bool adding; /* the row is known to be good, and its strangers become columns */
    lead leads[LEAD_COUNT];
} parser;

/* ---- One object ---- */

static uint32_t find_column(parser *self, json_value name)
{
    larder_text text = json_string_text(name, &self->room);
    size_t column = key_set_find(&self->table->members, text);
    if (column != SIZE_MAX)
        return (uint32_t)column;
    if (self->adding && self->learned->count < LARDER_MAX_COLUMNS) {
        column = key_set_add(self->learned, text);
        self->room.failed |= column == SIZE_MAX;
        return column == SIZE_MAX ? NO_COLUMN : (uint32_t)column;
    }
    if (!self->table->chosen && !self->stranger.data)
        self->stranger = name;
    return NO_COLUMN;
}

/* `at` is the brace or comma before a member. Returns its value's start. */
static const char *read_lead(parser *self, const char *at, lead *found)
{
    json_value name;
    const char *value = json_scan_name(&self->scanner, json_skip_space(&self->scanner, at + 1), &name);
    if (!value)
        return NULL;
    *found = (lead){at, (uint32_t)(value - at), find_column(self, name)};
    if (self->scanner.lone_surrogate || (found->column == NO_COLUMN && !self->table->chosen))
        found->size = 0;
    return value;
}

/* `at` is the opening brace. */
static const char *scan_object(parser *self, const char *at)
{
    json_scanner *scanner = &self->scanner;
    json_value *values = self->values;
    const char *after_space = json_skip_space(scanner, at + 1);
    if (*after_space == '}')
        return after_space + 1;
    for (size_t slot = 0;;) {
        lead *next = &self->leads[slot];
        if (next->size && lanes_equal(at, next->text, next->size) && (unsigned char)at[next->size] > ' ')
            at += next->size;
        else if (!(at = read_lead(self, at, next)))
            return NULL;

        size_t column = next->column;
        json_value ignored, *value = values && column != NO_COLUMN ? &values[column] : &ignored;
        if (value != &ignored && value->form != JSON_ABSENT)
            self->repeated = column + 1;
        if (!(at = json_scan_value(scanner, at, value)))
            return NULL;
        if (*at != ',') {
            at = json_skip_space(scanner, at);
            if (*at != ',')
                return *at == '}' ? at + 1 : json_fault(scanner, at, "a comma or }");
        }
        /* Members that are left out take slots from the other end. */
        slot = (column == NO_COLUMN ? slot - 1 : column + 1) % LEAD_COUNT;
    }
}

/* An object, a pair, or a value that is in an object's place. */
static const char *scan_row(parser *self, const char *at)
{
    json_scanner *scanner = &self->scanner;
    json_value other;
    scanner->depth = self->table->shape != JSON_LINES;
    scanner->lone_surrogate = self->stranger.data = NULL;
    self->repeated = 0;
    if (self->table->shape == JSON_PAIRS) {
        at = json_scan_name(scanner, at, &self->values[0]);
        return at ? json_scan_value(scanner, at, &self->values[1]) : NULL;
    }
    if (*at != '{')
        return json_scan_value(scanner, at, &other);
    scanner->depth++;
    return scan_object(self, at);
}

/* ---- Faults ---- */

static larder_status fail_at_line(const parser *self, larder_error *error)
{
    error_prepend(error, "%s, %s %" PRIu64 ": ", self->table->name, self->table->counts_items ? "item" : "line",
                  self->line);
    return error->status;
}

static const char *line_end(const parser *self, const char *at)
{
    while (at < self->end && !is_line_end(*at))
        at++;
    return at;
}

/* Says in `error` what the scanner found, without the place. */
static larder_status describe_fault(const parser *self, larder_error *error)
{
    enum { EXCERPT_SIZE = 30 };
    const char *at = self->scanner.fault_at, *expected = self->scanner.expected;
    if (!expected)
        return fail(error, LARDER_LIMIT, "the JSON is nested deeper than the limit of %d", JSON_MAX_DEPTH);
    larder_text excerpt = text_shorten((larder_text){at, (size_t)(line_end(self, at) - at)}, EXCERPT_SIZE);
    error_set(error, LARDER_MALFORMED, "invalid JSON: expected %s, but found ", expected);
    if (at < self->end && !is_line_end(*at))
        error_append(error, "%s", show(excerpt).text);
    else if (self->scanner.one_line)
        error_append(error, "the end of the line; JSON Lines has a whole object on each line, as `jq -c` writes");
    else
        error_append(error, at == self->end ? "the end of the text; it may be cut off" : "the end of the line");
    return LARDER_MALFORMED;
}

/* A row that keeps to the grammar may still be no good. Says why in `error`, without the place. */
static bool find_flaw(const parser *self, larder_text row, larder_error *error)
{
    if (row.data + row.size > self->valid_end)
        error_set(error, LARDER_MALFORMED,
                  "the byte 0x%02X is not valid UTF-8; give the file's own encoding, as in --encoding windows-1252",
                  (unsigned char)*self->valid_end);
    else if (self->scanner.lone_surrogate)
        error_set(error, LARDER_MALFORMED, "%.6s is half of a surrogate pair, which stands for no character",
                  self->scanner.lone_surrogate);
    else if (row.data[0] != '{' && self->table->shape != JSON_PAIRS)
        error_set(error, LARDER_MALFORMED, "a row must be an object, such as {\"id\": 1}, but this is %s",
                  show(row).text);
    else if (self->repeated)
        error_set(error, LARDER_MALFORMED, "the object has the member %s twice; remove one",
                  show(key_set_at(&self->table->members, self->repeated - 1)).text);
    else
        return false;
    return true;
}

static void reject_row(parser *self, larder_text row, const larder_error *cause)
{
    batch_add_bad(self->chunk, self->line, row, "%s", cause->message);
    if (self->values)
        memset(self->values, 0, self->chunk->rows.width * sizeof *self->values);
    const char *end = row.data + row.size;
    if (end > self->valid_end)
        self->valid_end = end + valid_utf8_size(end, (size_t)(self->end - end));
}

static larder_status refuse_stranger(parser *self, larder_error *error)
{
    enum { MOST_LISTED = 30 };
    const key_set *members = &self->table->members;
    shown name = show(json_string_text(self->stranger, &self->room));
    error_set(error, LARDER_MALFORMED,
              "the member %s first appears here, after the columns were settled from the objects before it\n"
              "List the members to read with --columns A,B,...; any others are then left out. So far there were",
              name.text);
    for (size_t i = 0; i < members->count && i < MOST_LISTED; i++)
        error_append(error, "%s %s", i ? "," : "", show(key_set_at(members, i)).text);
    error_append(error, members->count > MOST_LISTED ? " and more." : ".");
    return fail_at_line(self, error);
}

/* ---- Rows ---- */

static larder_status learn_row(parser *self, larder_text row, larder_error *error)
{
    self->objects++;
    if (!self->stranger.data)
        return LARDER_OK;
    self->adding = true;
    scan_row(self, row.data);
    self->adding = false;
    if (!self->stranger.data)
        return LARDER_OK;
    error_set(error, LARDER_LIMIT,
              "the objects have more different members than the limit of 32,767 columns; pick some with --columns");
    return fail_at_line(self, error);
}

static larder_status check_field_sizes(parser *self, larder_error *error)
{
    for (size_t i = 0; i < self->chunk->rows.width; i++) {
        if (json_value_size(self->values[i], &self->room) > LARDER_MAX_FIELD_SIZE) {
            error_set(error, LARDER_LIMIT, "field %zu is longer than the limit of 256 MiB", i + 1);
            return fail_at_line(self, error);
        }
    }
    return LARDER_OK;
}

static larder_status take_row(parser *self, larder_text row, larder_error *error)
{
    if (find_flaw(self, row, error)) {
        reject_row(self, row, error);
        return LARDER_OK;
    }
    if (self->learned)
        return learn_row(self, row, error);
    if (self->stranger.data)
        return refuse_stranger(self, error);
    if (row.size > LARDER_MAX_FIELD_SIZE && check_field_sizes(self, error))
        return LARDER_LIMIT;
    json_add_row(&self->chunk->rows, self->values, row.size, self->line, self->table->null_text, &self->room);
    return LARDER_OK;
}

static larder_status parse_lines(parser *self, const char *at, larder_error *error)
{
    for (; (at = json_skip_space(&self->scanner, at)) < self->end; self->line++) {
        const char *start = at;
        larder_status status = LARDER_OK;
        if (!is_line_end(*at) && (at = scan_row(self, start))) {
            larder_text row = {start, (size_t)(at - start)};
            at = json_skip_space(&self->scanner, at);
            if (is_line_end(*at) || at == self->end)
                status = take_row(self, row, error);
            else
                at = json_fault(&self->scanner, at, "the end of the line");
        }
        if (!at) {
            if (describe_fault(self, error) == LARDER_LIMIT)
                return fail_at_line(self, error);
            at = line_end(self, self->scanner.fault_at);
            reject_row(self, (larder_text){start, (size_t)(at - start)}, error);
        }
        if (status)
            return status;
        at += (at < self->end) + (at[0] == '\r' && at[1] == '\n');
    }
    return LARDER_OK;
}

/* An item at a time, which is too little text for count_line_ends to be quick. */
static void count_lines_to(parser *self, const char *end)
{
    for (const char *at = self->counted; at < end && !self->table->counts_items; at += LANE_COUNT) {
        lanes bytes = lanes_load(at);
        unsigned found = lanes_mask((bytes == '\n') | ((bytes == '\r') & (lanes_load(at + 1) != '\n')));
        for (; found && at + __builtin_ctz(found) < end; found &= found - 1)
            self->line++;
    }
    self->counted = end;
}

/* What may follow a chunk's last item. */
static const char *scan_ending(parser *self, const char *at, bool is_last)
{
    bool is_array = self->table->shape == JSON_ARRAY;
    if (at == self->end && !is_last)
        return at;
    if (*at != (is_array ? ']' : '}'))
        return json_fault(&self->scanner, at, is_array ? "a comma or ]" : "a comma or }");
    at = json_skip_space(&self->scanner, at + 1);
    if (at == self->end && is_last)
        return at;
    return json_fault(&self->scanner, at, "nothing after the closing bracket (`jq -c` turns several into JSON Lines)");
}

/* Past a fault in the grammar, there is no telling where the next item starts, so it ends the run. */
static larder_status parse_items(parser *self, const char *at, bool is_last, larder_error *error)
{
    const char *first = json_skip_space(&self->scanner, at + 1);
    bool has_item = *at == ',' || (*first != ']' && *first != '}');
    for (at = first; has_item;) {
        const char *start = at;
        count_lines_to(self, start);
        if (!(at = scan_row(self, start)))
            break;
        larder_status status = take_row(self, (larder_text){start, (size_t)(at - start)}, error);
        if (status)
            return status;
        at = json_skip_space(&self->scanner, at);
        has_item = *at == ',';
        if (has_item) {
            at = json_skip_space(&self->scanner, at + 1);
            self->line += self->table->counts_items;
        }
    }
    if (at && scan_ending(self, at, is_last))
        return LARDER_OK;
    count_lines_to(self, self->scanner.fault_at);
    describe_fault(self, error);
    return fail_at_line(self, error);
}

static larder_status parse_chunk(parser *self, bool is_last, larder_error *error)
{
    buffer *text = &self->chunk->raw;
    if (text->size == 0)
        return LARDER_OK;
    text->data[text->size] = '\0';
    self->end = text->data + text->size;
    self->valid_end = text->data + valid_utf8_size(text->data, text->size);
    self->counted = text->data;
    self->line = self->chunk->first_line;
    self->scanner.one_line = self->table->shape == JSON_LINES;
    larder_status status =
        self->scanner.one_line ? parse_lines(self, text->data, error) : parse_items(self, text->data, is_last, error);
    if (self->room.failed || self->chunk->scratch.failed || self->chunk->bad.failed)
        status = fail_memory(error);
    buffer_release(&self->room);
    return status;
}

larder_status json_parse(const json_table *table, batch *chunk, bool is_last, larder_error *error)
{
    parser self = {.table = table, .chunk = chunk};
    self.values = arena_array(&chunk->scratch, chunk->rows.width, sizeof *self.values);
    return self.values ? parse_chunk(&self, is_last, error) : fail_memory(error);
}

larder_status json_survey(json_table *table, batch *chunk, bool is_last, uint64_t *objects, larder_error *error)
{
    parser self = {.table = table, .chunk = chunk, .learned = &table->members};
    larder_status status = parse_chunk(&self, is_last, error);
    *objects += self.objects;
    return status;
}
