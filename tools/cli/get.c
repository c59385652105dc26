#include <stdlib.h>

#include "cli/commands.h"
#include "lookup/build.h"
#include "lookup/explain.h"
#include "lookup/open_reference.h"

/* One search, and then a source of its matches. */
typedef struct {
    reference_plan plan;
    larder_notation notation; /* of the parts */
    reference *table;
    larder_text parts[LARDER_MAX_KEY_PARTS + 1];
    larder_cursor *cursor;
    uint64_t rows_given;
} search;

typedef struct {
    source base;
    search *search;
} match_source;

static larder_status wrong_part_count(const search *self, size_t given, larder_error *error)
{
    const larder_index *index = &self->table->layout.indexes[self->table->index];
    buffer key = {0};
    index_describe(index, self->table->layout.columns, &key);
    error_set(error, LARDER_BAD_CALL, "%s has the index %.*s, so get needs ", self->table->name, (int)key.size,
              key.size ? key.data : "");
    buffer_release(&key);
    if (index->part_count)
        error_append(error, "%zu key %s%s", index->part_count, index->part_count == 1 ? "part" : "parts",
                     index->kind == LARDER_INDEX_EQUAL ? " and no --at" : " and ");
    error_append(error, "%s; it was given %zu%s", index->kind == LARDER_INDEX_EQUAL ? "" : "--at VALUE", given,
                 self->plan.at ? " and --at" : "");
    if (given && given < index->part_count)
        error_append(error, "\nEach part is an argument of its own");
    return LARDER_BAD_CALL;
}

static larder_status gather_parts(search *self, string_list given, larder_error *error)
{
    const larder_index *index = &self->table->layout.indexes[self->table->index];
    /* With no key before it, the only argument can only be the value to find. */
    bool is_lone_probe = index->part_count == 0 && given.count == 1 && !self->plan.at;
    bool fits = given.count == index->part_count && (self->plan.at != NULL) == (index->kind != LARDER_INDEX_EQUAL);
    if (!fits && !is_lone_probe)
        return wrong_part_count(self, given.count, error);
    for (size_t i = 0; i < index_arity(index); i++) {
        self->parts[i] = text_of(i < given.count ? given.items[i] : self->plan.at);
        self->table->notations[i] = self->notation;
    }
    return LARDER_OK;
}

static larder_status cursor_failure(const search *self, larder_status status, larder_error *error)
{
    return fail(error, status, "%s", larder_cursor_error(self->cursor)->message);
}

static larder_status find_matches(search *self, larder_error *error)
{
    reference *table = self->table;
    larder_cache *cache = table->cache;
    larder_status status = cache ? LARDER_OK : table->ops->fetch(table, 0, self->parts, 1, &cache, error);
    if (status || (status = reference_open_cursor(table, &self->plan, cache, &self->cursor, error)))
        return status;
    larder_status found;
    if ((status = larder_find_many(self->cursor, self->parts, 1, &found)))
        return cursor_failure(self, status, error);
    if (found)
        explain_miss(&(miss){table, cache, &self->plan, self->parts, found}, error);
    return found;
}

static larder_status cut_matches(source *base, batch *into, bool *done, larder_error *error)
{
    search *self = ((match_source *)base)->search;
    larder_match matches[256];
    size_t count;
    larder_status status = larder_next(self->cursor, matches, COUNT_OF(matches), &count);
    if (status)
        return cursor_failure(self, status, error);
    *done = count == 0;
    rows_reset(&into->rows, base->schema.count, self->rows_given + 1);
    rows_add_matches(&into->rows, self->cursor, matches, count, &(larder_span){0, base->schema.count}, 1);
    self->rows_given += count;
    return rows_failed(&into->rows) ? fail_memory(error) : LARDER_OK;
}

static void close_matches(source *self)
{
    free(self);
}

static larder_status open_matches(const source_request *request, source **opened, larder_error *error)
{
    static const source_ops ops = {.cut = cut_matches, .close = close_matches};
    match_source *self = calloc(1, sizeof *self);
    if (!self)
        return fail_memory(error);
    self->search = request->location->custom_context;
    self->base = (source){.ops = &ops, .name = self->search->table->name, .line_name = "match"};
    larder_status status = schema_from_layout(&self->base.schema, &self->search->table->layout, error);
    if (status)
        source_close(&self->base);
    else
        *opened = &self->base;
    return status;
}

/* --take becomes each output's --select. It is checked here, so that a message names the right option and table. */
static larder_status apply_take(call *self, const reference *table, larder_error *error)
{
    const char *take = self->table.take;
    if (!take)
        return LARDER_OK;
    for (size_t i = 0; i < self->output_count; i++) {
        if (self->outputs[i].select)
            return fail(error, LARDER_BAD_CALL, "--take and --select both choose the columns to print: give one");
        self->outputs[i].select = take;
    }
    schema columns = {0};
    column_list list = {0};
    larder_status status = schema_from_layout(&columns, &table->layout, error);
    if (!status)
        status = schema_parse_list(&columns, take, LIST_OTHER, table->name, &self->memory, &list, error);
    schema_release(&columns);
    return status || list.count ? status : fail(error, LARDER_BAD_CALL, "--take names no column to print");
}

static larder_status print_matches(const call *self, search *found, larder_error *error)
{
    static const table_format matches_format = {.name = "matches", .open_source = open_matches};
    location matches = {.text = found->table->name, .custom = &matches_format, .custom_context = found};
    copy_result result;
    return copy_run(&matches, self->outputs, self->output_count, &self->control, &result, error);
}

static bool lacks_key(const reference_plan *plan)
{
    const table_format *format;
    larder_error ignored;
    return !plan->build.index_count && !location_format(&plan->location, false, &format, &ignored) &&
           !format->is_indexed && !format->prefix;
}

static larder_status run_get(call *self, larder_error *error)
{
    search found = {.plan = self->table, .notation = self->table.location.notation};
    if (found.notation && stored_table_format(&found.plan.location))
        found.plan.location.notation = 0;
    self->control.threads = 1;

    larder_status status =
        reference_open(&(reference_request){.plan = &found.plan, .control = &self->control}, &found.table, error);
    if (status == LARDER_BAD_CALL && lacks_key(&found.plan))
        return fail(error, status, "%s is not a cache, so it has no key yet: name one with --key COL",
                    location_name(&found.plan.location, false));
    if (status)
        return status;
    status = apply_take(self, found.table, error);
    if (!status)
        status = gather_parts(&found, self->parts, error);
    if (!status)
        status = find_matches(&found, error);
    if (!status)
        status = print_matches(self, &found, error);
    larder_cursor_close(found.cursor);
    reference_close(found.table);
    return status;
}

const command get_command = {
    .name = "get",
    .bit = FOR_GET,
    .operands = {"CACHE"},
    .usage = "PART... [--at VALUE] [OPTION...]",
    .summary = "Print the rows for one key",
    .about = "Prints the header and the rows that have one key, with an argument for each of its parts. If there are "
             "none it says why, and exits with status 1.\n"
             "CACHE may also be a live or Redis table, or any other table with a --key.",
    .examples = "# One product\n"
                "larder get products.larder 707\n\n"
                "# One bare value, for a script\n"
                "larder get products.larder 707 --take ListPrice --no-header\n\n"
                "# The rate on a day, if it is at most five days old\n"
                "larder get rates.larder EUR --at 2024-03-03 --within 5d",
    .run = run_get,
};
