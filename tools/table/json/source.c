/* JSON as a source: telling the text's shape, and handing it out in chunks. */
#include "table/json/source.h"

#include <stdlib.h>

#include "table/base/simd.h"
#include "table/json/json.h"
#include "table/json/scan.h"
#include "table/json/split.h"

/* A first value that is longer than this is taken for the whole text. */
enum { SHAPE_SEARCH_BYTES = 1 << 20 };

/* An absent member takes memory but no text, so the chunks of a wide table are smaller. */
enum { WIDTH_OF_FULL_CHUNKS = 64 };

/* Gives false if more text is needed to tell. JSON Lines is often saved as .json, and an array as .jsonl. */
static bool tell_shape(const char *first, const char *end, bool lines, json_shape *shape)
{
    json_scanner scanner = {0};
    *shape = JSON_LINES;
    if (*first == '[') {
        const char *item = json_skip_space(&scanner, first + 1);
        if (!lines || *item == '{')
            *shape = JSON_ARRAY;
        return item != end;
    }
    if (*first != '{' || lines)
        return first != end;
    json_value object;
    const char *next = json_scan_value(&scanner, first, &object);
    next = next ? json_skip_space(&scanner, next) : end;
    if (*next != '{' || memchr(first, '\n', object.size))
        *shape = JSON_PAIRS;
    return next != end || end - first > SHAPE_SEARCH_BYTES;
}

static size_t whole_rows_within(json_reader *self, larder_text text, size_t enough)
{
    return self->table.shape == JSON_LINES ? json_whole_lines(text, enough)
                                           : json_whole_items(text, enough, &self->items_found);
}

static size_t whole_rows(void *context, const char *text, size_t size)
{
    return whole_rows_within(context, (larder_text){text, size}, size);
}

/* Whether more than a few rows lie on one line, as a minifier leaves them. */
static bool lacks_line_ends(json_reader *self, larder_text text)
{
    size_t size = whole_rows_within(self, text, BATCH_BYTES);
    return size && count_line_ends(text.data, size) == 0;
}

larder_status json_reader_start(json_reader *self, bool lines, larder_error *error)
{
    chunker *text = &self->text;
    larder_status status;
    while (!(status = chunker_read_more(text, error))) {
        char *end = text->pending.data + text->pending.size;
        *end = '\0';
        const char *first = json_skip_space(&(json_scanner){0}, text->pending.data);
        if (!lines && first == end && text->at_end)
            return fail(error, LARDER_MALFORMED, "%s is empty, perhaps cut off; JSON with no rows is written []",
                        self->base.name);
        if (tell_shape(first, end, lines, &self->table.shape) || text->at_end) {
            chunker_skip(text, (size_t)(first - text->pending.data));
            break;
        }
    }
    if (status)
        return status;
    text->whole_rows = whole_rows;
    text->context = self;
    if (self->table.shape != JSON_LINES) {
        text->overlong_hint = "a quote or a bracket may not be closed";
        self->table.counts_items = lacks_line_ends(self, buffer_text(&text->pending));
    }
    self->base.line_name = self->table.counts_items ? "item" : "line";
    self->next_item = 1;
    return LARDER_OK;
}

larder_status json_reader_cut(json_reader *self, batch *into, bool *done, larder_error *error)
{
    self->items_found = 0;
    larder_status status = chunker_cut(&self->text, &self->base, into, done, error);
    if (self->table.counts_items)
        into->first_line = self->next_item;
    self->next_item += self->items_found;
    return status;
}

void json_reader_hold(json_reader *self, const batch *chunk)
{
    if (self->held.size == 0)
        self->held_line = chunk->first_line;
    buffer_append(&self->held, chunk->raw.data, chunk->raw.size);
}

static void cut_held(json_reader *self, batch *into)
{
    size_t enough = BATCH_BYTES / (1 + self->base.schema.count / WIDTH_OF_FULL_CHUNKS);
    larder_text rest = {self->held.data + self->held_from, self->held.size - self->held_from};
    size_t size = whole_rows_within(self, rest, enough);
    if (size == 0) {
        size = rest.size;
        self->items_found = 1;
    }
    into->raw.size = 0;
    buffer_append(&into->raw, rest.data, size);
    into->first_line = self->held_line;
    self->held_line += self->table.counts_items ? self->items_found : count_line_ends(rest.data, size);
    self->held_from += size;
    if (size == rest.size) {
        buffer_release(&self->held);
        self->held_from = 0;
        into->paused = !self->text.at_end && input_paused(self->text.input);
    }
}

/* A batch's state is not its own: it is the source for the last chunk, and NULL for the others. */
static larder_status cut(source *base, batch *into, bool *done, larder_error *error)
{
    json_reader *self = (json_reader *)base;
    if (self->held.size == 0) {
        larder_status status = json_reader_cut(self, into, done, error);
        if (status || *done)
            return status;
        if (base->schema.count >= WIDTH_OF_FULL_CHUNKS)
            json_reader_hold(self, into);
    }
    if (self->held.size)
        cut_held(self, into);
    into->state = self->text.at_end && self->text.pending.size == 0 && self->held.size == 0 ? self : NULL;
    return self->held.failed || into->raw.failed ? fail_memory(error) : LARDER_OK;
}

static larder_status parse(source *base, batch *chunk, larder_error *error)
{
    return json_parse(&((json_reader *)base)->table, chunk, chunk->state != NULL, error);
}

static void close_reader(source *base)
{
    json_reader *self = (json_reader *)base;
    chunker_release(&self->text);
    key_set_release(&self->table.members);
    buffer_release(&self->held);
    free(self);
}

static const source_ops json_ops = {.cut = cut, .parse = parse, .close = close_reader};

/* Like a map, the table comes with its key. */
static larder_status name_pairs(json_reader *self, const location *from, larder_error *error)
{
    schema *columns = &self->base.schema;
    larder_status status =
        schema_from_list(columns, from->columns ? from->columns : "key,value", from->notation, error);
    if (!status && columns->count != 2)
        return fail(error, LARDER_BAD_CALL,
                    "%s is one JSON object, which is read as the two columns key and value, but --columns names %zu; "
                    "to read the object as one row, give --format jsonl",
                    self->base.name, columns->count);
    columns->note = "It is one JSON object, so each member is a row. To read the object as one row, give "
                    "--format jsonl; to read an array inside it, take that out first, as `jq .data` does.";
    self->index = (larder_index){.part_count = 1};
    self->layout = (larder_layout){columns->columns, columns->count, &self->index, 1};
    self->base.layout = &self->layout;
    return status;
}

larder_status json_open_source(const source_request *request, bool lines, source **opened, larder_error *error)
{
    const location *from = request->location;
    if (from->notation & LARDER_DECIMAL_COMMA) /* it would take the number 1.500 for 1500 */
        return fail(error, LARDER_BAD_CALL, "--decimal-comma does not apply to %s: JSON's numbers have a decimal point",
                    location_name(from, false));
    json_reader *self = calloc(1, sizeof *self);
    if (!self)
        return fail_memory(error);
    self->base = (source){.ops = &json_ops, .name = location_name(from, false), .marks_values = true};
    *opened = &self->base;
    self->table = (json_table){.name = self->base.name, .null_text = text_of(from->null_text)};
    larder_status status = chunker_open(&self->text, request, request->waits_for_end && !from->columns, error);
    if (!status)
        status = json_reader_start(self, lines, error);
    if (!status)
        status =
            self->table.shape == JSON_PAIRS ? name_pairs(self, from, error) : json_find_columns(self, request, error);
    return status;
}
