/* Each table is read more than once, so any that is not a cache file is compiled in memory first. */
#include "lookup/change/diff_open.h"

#include "table/cache/cache.h"

typedef struct {
    const diff_plan *plan;
    const char *name;
    const compared_cache *model; /* the other side, if this one is to take its key */
} keying;

static larder_status copy_key(const keying *self, const schema *columns, larder_index *index, larder_error *error)
{
    const larder_layout *model = &self->model->info->layout;
    size_t chosen;
    larder_status status = layout_choose_index(model, self->plan->index, self->model->name, &chosen, error);
    if (status)
        return status;
    *index = model->indexes[chosen];
    size_t *named[LARDER_MAX_KEY_PARTS + 2];
    size_t count = 0;
    for (; count < index->part_count; count++)
        named[count] = &index->columns[count];
    if (index->kind != LARDER_INDEX_EQUAL)
        named[count++] = &index->from_column;
    if (index->kind == LARDER_INDEX_RANGE)
        named[count++] = &index->to_column;
    for (size_t i = 0; !status && i < count; i++)
        status = schema_find(columns, text_of(model->columns[*named[i]].name), self->name, named[i], error);
    return status;
}

/* Rows are only paired, never searched, so none of them is in another's way. */
static larder_status bind_key(const keying *self, const schema *columns, const larder_layout *own, bound_layout *bound,
                              larder_error *error)
{
    larder_index indexes[LARDER_MAX_INDEXES];
    larder_layout all = {.indexes = indexes, .index_count = 1};
    larder_status status =
        self->model ? copy_key(self, columns, indexes, error)
                    : layout_bind_indexes(&self->plan->keys, columns, own, self->name, &bound->memory, &all, error);
    for (size_t i = 0; !status && i < all.index_count; i++) {
        indexes[i] = all.indexes[i];
        indexes[i].duplicates = LARDER_TIES_ALL;
        if (indexes[i].kind == LARDER_INDEX_RANGE)
            indexes[i].overlaps = LARDER_TIES_ALL;
    }
    return status ? status : layout_make(columns, indexes, all.index_count, NULL, bound, error);
}

static larder_status has_key(void *context, const schema *candidate, larder_error *error)
{
    bound_layout bound = {0};
    larder_status status = bind_key(context, candidate, NULL, &bound, error);
    layout_release(&bound);
    return status;
}

static larder_status compile(keying *key, const location *from, larder_cache **cache, copy_result *read,
                             larder_error *error)
{
    const run_control *control = &key->plan->control;
    source *table = NULL;
    bound_layout bound = {0};
    location target = {.text = key->name, .custom = &memory_cache_format, .custom_context = (void *)cache};
    store_options store = {.memory = key->plan->memory};
    larder_status status = source_open(&(source_request){.location = from,
                                                         .accepts = has_key,
                                                         .context = key,
                                                         .cancel = control->cancel,
                                                         .threads = control->threads,
                                                         .waits_for_end = true},
                                       &table, error);
    if (!status)
        status = bind_key(key, &table->schema, table->layout, &bound, error);
    if (!status)
        status = build_table(table, &bound, &target, &store, control, read, error);
    layout_release(&bound);
    source_close(table);
    return status;
}

larder_status diff_open_sides(const diff_plan *plan, compared_cache sides[SIDES], diff_result *result,
                              larder_error *error)
{
    const location *from[SIDES] = {[OLD] = &plan->old, [NEW] = &plan->new};
    const table_format *formats[SIDES];
    for (size_t side = 0; side < SIDES; side++) {
        if (location_format(from[side], false, &formats[side], error))
            return error->status;
        sides[side].name = location_name(from[side], false);
    }
    bool has_keys = layout_plan_has_keys(&plan->keys);
    if (strcmp(plan->old.text, "-") == 0 && strcmp(plan->new.text, "-") == 0)
        return fail(error, LARDER_BAD_CALL, "only one of the two tables can come from standard input");
    if (!has_keys && !formats[OLD]->is_indexed && !formats[NEW]->is_indexed)
        return fail(error, LARDER_BAD_CALL,
                    "neither %s nor %s is a cache, so name the columns that pair their rows, with --key COL",
                    sides[OLD].name, sides[NEW].name);

    size_t side = formats[OLD]->is_indexed || has_keys ? OLD : NEW;
    for (size_t i = 0; i < SIDES; i++, side = !side) {
        compared_cache *each = &sides[side];
        keying key = {plan, each->name, has_keys || formats[side]->is_indexed ? NULL : &sides[!side]};
        larder_status status = formats[side] == &cache_format && !has_keys
                                   ? larder_open(from[side]->text, NULL, &each->cache, error)
                                   : compile(&key, from[side], &each->cache, &result->compiled[side], error);
        if (status)
            return status;
        each->info = larder_cache_info(each->cache);
    }
    return LARDER_OK;
}
