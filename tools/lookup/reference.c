#include "lookup/reference.h"

#include <inttypes.h>
#include <stdlib.h>

#include "lookup/build.h"
#include "table/cache/cache.h"

static larder_status bind_planned_index(const reference_plan *plan, const schema *columns, const larder_layout *own,
                                        const char *table, larder_index *index, larder_error *error)
{
    layout_plan build = plan->build;
    index_plan from_on = build.index_count ? build.indexes[0] : (index_plan){0};
    bool has_own_keys = own && own->index_count > 0 && !layout_plan_has_keys(&build);
    if (build.index_count <= 1 && !from_on.key && !has_own_keys) {
        if (from_on.probe && plan->on && !plan->at)
            return fail(
                error, LARDER_BAD_CALL,
                "%s is searched by a value: name the input's column for it with --at COL. --on is for a key beside it",
                table);
        from_on.key = plan->on;
        build = (layout_plan){&from_on, 1, NULL};
    }
    if (!has_own_keys && !layout_plan_has_keys(&build))
        return fail(error, LARDER_BAD_CALL,
                    "%s is not a cache, so it has no key yet: name one with --on COL, or with --key COL", table);

    arena memory = {0};
    larder_layout all = {0};
    size_t chosen = 0;
    larder_status status = layout_bind_indexes(&build, columns, own, table, &memory, &all, error);
    if (!status)
        status = layout_choose_index(&all, plan->index, table, &chosen, error);
    if (!status)
        *index = all.indexes[chosen];
    arena_release(&memory);
    return status;
}

larder_status reference_bind_index(const reference_plan *plan, const schema *columns, const char *table,
                                   larder_index *index, larder_error *error)
{
    return bind_planned_index(plan, columns, NULL, table, index, error);
}

larder_status reference_bind_layout(const reference_request *request, const schema *columns, const larder_index *index,
                                    bound_layout *bound, larder_error *error)
{
    if (!request->choose_columns)
        return layout_make(columns, index, 1, NULL, bound, error);
    bool *keep = arena_array(&bound->memory, columns->count, sizeof *keep);
    larder_status status =
        keep ? request->choose_columns(request->context, columns, index, keep, error) : fail_memory(error);
    return status ? status : layout_make(columns, index, 1, keep, bound, error);
}

static larder_status bind_used_columns(const reference_request *request, const schema *columns,
                                       const larder_layout *own, bound_layout *bound, larder_error *error)
{
    larder_index index;
    larder_status status =
        bind_planned_index(request->plan, columns, own, location_name(&request->plan->location, false), &index, error);
    return status ? status : reference_bind_layout(request, columns, &index, bound, error);
}

static larder_status has_used_columns(void *context, const schema *candidate, larder_error *error)
{
    bound_layout bound = {0};
    larder_status status = bind_used_columns(context, candidate, NULL, &bound, error);
    layout_release(&bound);
    return status;
}

larder_status reference_compile(const reference_request *request, reference *self, larder_error *error)
{
    const location *from = &request->plan->location;
    source *table = NULL;
    bound_layout bound = {0};
    copy_result read = {0};
    self->name = location_name(from, false);
    self->is_compiled = self->owns_cache = true;
    location target = {.text = self->name, .custom = &memory_cache_format, .custom_context = (void *)&self->cache};
    source_request reading = {.location = from,
                              .accepts = has_used_columns,
                              .context = (void *)request,
                              .cancel = request->control->cancel,
                              .threads = request->control->threads,
                              .waits_for_end = true};
    larder_status status = source_open(&reading, &table, error);
    if (!status)
        status = bind_used_columns(request, &table->schema, table->layout, &bound, error);
    if (!status)
        status = build_table(table, &bound, &target, &request->plan->compiled, request->control, &read, error);
    if (!status && read.rows < request->plan->compiled.min_rows)
        status = fail(error, LARDER_REFUSED, "%s has %" PRIu64 " row%s, and --min-rows asks for %" PRIu64, self->name,
                      read.rows, read.rows == 1 ? "" : "s", request->plan->compiled.min_rows);
    if (!status) {
        self->layout = larder_cache_info(self->cache)->layout;
        self->skipped_rows = read.skipped_rows;
        memcpy(self->remark, read.remark, sizeof self->remark);
    }
    layout_release(&bound);
    source_close(table);
    return status;
}

larder_status reference_open_cursor(const reference *self, const reference_plan *plan, larder_cache *cache,
                                    larder_cursor **cursor, larder_error *error)
{
    larder_status status = larder_cursor_open(cache, self->index, cursor, error);
    if (status)
        return status;
    for (size_t part = 0; !status && part < index_arity(&self->layout.indexes[self->index]); part++)
        status = larder_cursor_set_notation(*cursor, part, self->notations[part]);
    if (!status && plan->has_within && !self->applies_within)
        status = larder_cursor_set_within(*cursor, plan->within);
    if (status) {
        *error = *larder_cursor_error(*cursor);
        larder_cursor_close(*cursor);
        *cursor = NULL;
    }
    return status;
}

void reference_close(reference *self)
{
    if (!self)
        return;
    if (self->owns_cache)
        larder_close(self->cache);
    if (self->ops)
        self->ops->close(self);
    else
        free(self);
}
