/*
 * Finding the columns of JSON objects, which have no header. To be sure of them takes a pass of its own, which a file
 * gets. Of a pipe only the start can be searched, and a member that was not foreseen there stops the run.
 */
#include "table/base/os.h"
#include "table/json/source.h"

/* The most that a pipe's first rows are held back. */
enum { PIPE_BYTES = 32 << 20, PIPE_MILLISECONDS = 500 };

typedef struct {
    json_reader *reader;
    const source_request *request;
    bool can_rewind;
    batch chunk;
    uint64_t objects;
    uint64_t bytes;
    uint64_t bad_rows;
    larder_error first_bad;
    int64_t deadline; /* for a pipe; 0 until it has given a member */
} survey;

static larder_status make_schema(const survey *self, schema *into, larder_error *error)
{
    const key_set *members = &self->reader->table.members;
    buffer room = {0};
    larder_text *names = buffer_array(&room, members->count, sizeof *names);
    if (!names)
        return fail_memory(error);
    for (size_t i = 0; i < members->count; i++)
        names[i] = key_set_at(members, i);
    larder_status status = schema_from_header(into, names, members->count, self->request->location->notation, error);
    buffer_release(&room);
    return status;
}

static larder_status check_accepted(const survey *self, const schema *candidate, larder_error *error)
{
    return self->request->accepts ? self->request->accepts(self->request->context, candidate, error) : LARDER_OK;
}

static bool pipe_has_more(survey *self)
{
    if (self->bytes >= PIPE_BYTES)
        return false;
    if (self->reader->table.members.count == 0)
        return true;
    if (self->deadline == 0)
        self->deadline = os_milliseconds() + PIPE_MILLISECONDS;
    while (os_milliseconds() < self->deadline)
        if (!input_paused(self->reader->text.input))
            return true;
    return false;
}

/* Of a file, this thread reads only as far as the first member. */
static bool wants_more(survey *self)
{
    bool has_members = self->reader->table.members.count > 0;
    if (self->reader->text.at_end || (!has_members && self->bad_rows >= HEADER_SEARCH_ROWS))
        return false;
    if (self->request->location->columns) /* only their spelling is looked for */
        return self->objects + self->bad_rows == 0;
    return self->can_rewind ? !has_members : pipe_has_more(self);
}

static larder_status survey_chunk(survey *self, larder_error *error)
{
    json_reader *reader = self->reader;
    batch *chunk = &self->chunk;
    bool done;
    chunk->paused = false;
    chunk->bad.size = 0;
    arena_reset(&chunk->scratch);
    larder_status status = json_reader_cut(reader, chunk, &done, error);
    if (status || done)
        return status;
    self->bytes += chunk->raw.size;
    if (!self->can_rewind)
        json_reader_hold(reader, chunk);
    status = json_survey(&reader->table, chunk, reader->text.at_end, &self->objects, error);
    if (self->bad_rows == 0)
        batch_check(chunk, &reader->base, &self->first_bad);
    self->bad_rows += batch_bad_count(chunk);
    bool is_too_wide = status == LARDER_LIMIT && reader->table.members.count == LARDER_MAX_COLUMNS;
    return is_too_wide && self->request->location->columns ? LARDER_OK : status;
}

/* Each name in --columns stands for the member that it matches as a column's name would, or else for itself. */
static larder_status choose_members(survey *self, larder_error *error)
{
    json_table *table = &self->reader->table;
    schema *columns = &self->reader->base.schema;
    const location *from = self->request->location;
    schema seen = {0};
    key_set chosen = {0};
    larder_status status = schema_from_list(columns, from->columns, from->notation, error);
    if (!status)
        status = make_schema(self, &seen, error);
    for (size_t i = 0; !status && i < columns->count; i++) {
        larder_text name = text_of(columns->columns[i].name);
        size_t match = schema_search(&seen, name);
        if (match != SIZE_MAX)
            name = key_set_at(&table->members, match);
        if (key_set_find(&chosen, name) != SIZE_MAX)
            status = fail(error, LARDER_BAD_CALL, "--columns names the member %s twice", show(name).text);
        else if (key_set_add(&chosen, name) == SIZE_MAX)
            status = fail_memory(error);
    }
    schema_release(&seen);
    key_set_release(&table->members);
    table->members = chosen;
    table->chosen = true;
    return status;
}

/* A table with no rows does not show its columns, so it has those that the command names. */
static larder_status assume_named_columns(survey *self, larder_error *error)
{
    json_reader *reader = self->reader;
    schema *columns = &reader->base.schema;
    buffer lacking = {0};
    larder_status status;
    do {
        status = source_offer(self->request, columns, &lacking, error);
        if (status != LARDER_BAD_CALL || lacking.size == 0 ||
            key_set_find(&reader->table.members, text_of(lacking.data)) != SIZE_MAX)
            break;
        schema_release(columns);
        status = key_set_add(&reader->table.members, text_of(lacking.data)) != SIZE_MAX
                     ? make_schema(self, columns, error)
                     : fail_memory(error);
    } while (!status);
    buffer_release(&lacking);
    if (!status && columns->count == 0)
        return fail(error, LARDER_MALFORMED,
                    "%s has no object with members, so its columns are unknown; name them with --columns A,B,...",
                    reader->base.name);
    return status;
}

static larder_status settle_columns(survey *self, larder_error *error)
{
    json_reader *reader = self->reader;
    if (self->request->location->columns)
        return choose_members(self, error);
    if (reader->table.members.count == 0 && self->bad_rows == 0)
        return assume_named_columns(self, error);
    larder_status status = reader->table.members.count ? make_schema(self, &reader->base.schema, error) : LARDER_OK;
    if (!status && reader->table.members.count == 0) {
        *error = self->first_bad;
        return LARDER_MALFORMED;
    }
    if (!status && (status = check_accepted(self, &reader->base.schema, error)) == LARDER_BAD_CALL &&
        !reader->text.at_end)
        error_append(error, "\nIf the member first appears further on, list the members with --columns A,B,...");
    return status;
}

larder_status json_find_columns(json_reader *reader, const source_request *request, larder_error *error)
{
    survey self = {.reader = reader, .request = request, .can_rewind = input_can_rewind(reader->text.input)};
    larder_status status = LARDER_OK;
    for (bool more = true; !status && more;)
        if (!(status = survey_chunk(&self, error)))
            more = wants_more(&self);
    batch_release(&self.chunk, NULL);
    if (!status && self.can_rewind && reader->table.members.count && !reader->text.at_end &&
        !request->location->columns)
        status = json_survey_rest(reader, request, error);
    if (!status && reader->held.failed)
        status = fail_memory(error);
    if (!status)
        status = settle_columns(&self, error);
    if (status || !self.can_rewind)
        return status;
    json_shape shape = reader->table.shape;
    status = chunker_rewind(&reader->text, error);
    if (!status)
        status = json_reader_start(reader, shape == JSON_LINES, error);
    if (!status && reader->table.shape != shape)
        return fail(error, LARDER_MALFORMED, "%s changed while it was being read; try again", reader->base.name);
    return status;
}
