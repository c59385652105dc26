/* A cache file never changes, so an update writes a new one: the old rows, with the changes among them. */
#include "lookup/change/update.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "lookup/change/change_reader.h"
#include "lookup/change/identity.h"
#include "table/cache/cache.h"

enum { CHANGES_IN_BATCH = 2048 };

typedef struct {
    identifier ids;
    buffer picks;
} thread_state;

typedef struct {
    const update_plan *plan;
    size_t index;
    change_set changes;
    _Atomic uint64_t *places; /* for each change that leads a group: the number of its first old row, or 0 */
    thread_state *threads;
    outputs outputs;
} updater;

/* ---- The old rows ---- */

/* Says whether this is the group's first old row of those seen so far. */
static bool claim_place(const updater *self, const change *group, uint64_t number)
{
    _Atomic uint64_t *first = &self->places[group - self->changes.items];
    uint64_t earliest = 0;
    while (!atomic_compare_exchange_weak(first, &earliest, number))
        if (earliest && earliest <= number)
            return earliest == number;
    return true;
}

static larder_status emit_rows(worker *runner, const rows *table, const uint32_t *picks, size_t count,
                               larder_error *error)
{
    return worker_emit(runner, 0, &(view_origin){table, picks}, count, error);
}

/* Moves `*row` on to the next one whose identity is among the changes. At the end, `*group` is NULL. */
static larder_status next_changed(const updater *self, identifier *ids, const rows *old, uint32_t *row,
                                  const change **group, larder_error *error)
{
    for (*group = NULL; *row < old->count; ++*row) {
        larder_text identity;
        larder_status status = identify_row(ids, old, *row, &identity, error);
        if (status && status != LARDER_NULL_KEY)
            return status;
        if (!status && (*group = changes_find(&self->changes, identity)))
            break;
    }
    return LARDER_OK;
}

static larder_status place_batch(void *context, worker *runner, const batch *chunk, larder_error *error)
{
    updater *self = context;
    identifier *ids = &self->threads[worker_number(runner)].ids;
    for (uint32_t row = 0;; row++) {
        const change *group;
        larder_status status = next_changed(self, ids, &chunk->rows, &row, &group, error);
        if (status || !group)
            return status;
        claim_place(self, group, rows_line(&chunk->rows, row));
    }
}

static larder_status merge_batch(void *context, worker *runner, const batch *chunk, larder_error *error)
{
    updater *self = context;
    thread_state *state = &self->threads[worker_number(runner)];
    const rows *old = &chunk->rows;
    uint32_t *picks = buffer_array(&state->picks, old->count, sizeof *picks);
    if (!picks)
        return fail_memory(error);
    for (uint32_t row = 0; row < old->count; row++)
        picks[row] = row;

    larder_status status = LARDER_OK;
    for (uint32_t row = 0; !status && row < old->count; row++) {
        uint32_t kept_from = row;
        const change *group;
        status = next_changed(self, &state->ids, old, &row, &group, error);
        if (!status)
            status = emit_rows(runner, old, picks + kept_from, row - kept_from, error);
        if (!status && group && claim_place(self, group, rows_line(old, row)) && !self->plan->deletes)
            for (const change *each = group; !status && each; each = each->next)
                status = emit_rows(runner, each->table, &each->row, 1, error);
    }
    return status;
}

static larder_status merge_old(updater *self, larder_cache *old, larder_error *error)
{
    const larder_info *info = larder_cache_info(old);
    const char *name = self->plan->target.text;
    const run_control *control = &self->plan->control;
    size_t thread_count = run_threads(control);
    self->threads = calloc(thread_count, sizeof *self->threads);
    if (!self->threads)
        return fail_memory(error);
    larder_status status = LARDER_OK;
    for (size_t i = 0; !status && i < thread_count; i++)
        status = identifier_open(&self->threads[i].ids, &info->layout, self->index, error);

    /* Where old rows may share an identity, a first pass finds the one whose place the change takes. */
    if (!status && !self->plan->deletes && info->index_keys[self->index] != info->rows)
        status = cache_scan(old, name, &(outputs){0}, &(pipeline_step){.process = place_batch, .context = self},
                            control, error);
    if (!status)
        status = cache_scan(old, name, &self->outputs, &(pipeline_step){.process = merge_batch, .context = self},
                            control, error);

    for (thread_state *state = self->threads; state < self->threads + thread_count; state++) {
        identifier_release(&state->ids);
        buffer_release(&state->picks);
    }
    free(self->threads);
    return status;
}

/* ---- The new rows ---- */

typedef struct {
    source base;
    const updater *updater;
} new_rows;

static bool found_place(const updater *self, const change *item)
{
    return self->places[item->first - self->changes.items] != 0;
}

static larder_status cut_new_rows(source *self, batch *into, bool *done, larder_error *error)
{
    (void)error;
    *done = self->position >= self->total;
    into->first_line = self->position;
    self->position += CHANGES_IN_BATCH;
    return LARDER_OK;
}

static larder_status copy_new_rows(source *base, batch *chunk, larder_error *error)
{
    const updater *self = ((new_rows *)base)->updater;
    const run_output *target = self->outputs.items[0];
    rows_reset(&chunk->rows, target->schema.count, 1);
    for (size_t i = chunk->first_line; i < chunk->first_line + CHANGES_IN_BATCH && i < self->changes.count; i++) {
        const change *item = &self->changes.items[i];
        view_origin origin = {item->table, &item->row};
        if (!item->is_repeat && !found_place(self, item))
            rows_add_view(&chunk->rows, &(view){1, target->schema.count, &origin, target->columns});
    }
    return rows_failed(&chunk->rows) ? fail_memory(error) : LARDER_OK;
}

static larder_status append_new(updater *self, uint64_t *inserted, larder_error *error)
{
    static const source_ops ops = {.cut = cut_new_rows, .parse = copy_new_rows};
    new_rows from = {{.ops = &ops, .name = location_name(&self->plan->changes, false), .total = self->changes.count},
                     self};
    return pipeline_run(&from.base, &self->outputs, NULL, &self->plan->control, inserted, error);
}

/* ---- The whole ---- */

static bool is_same_index(const larder_index *a, const larder_index *b)
{
    bool is_same = a->kind == b->kind && a->part_count == b->part_count && a->from_column == b->from_column &&
                   a->to_column == b->to_column && a->probe_rule == b->probe_rule && a->bounds == b->bounds &&
                   a->duplicates == b->duplicates && a->overlaps == b->overlaps;
    for (size_t i = 0; is_same && i < a->part_count; i++)
        is_same = a->columns[i] == b->columns[i] && a->rules[i] == b->rules[i];
    return is_same;
}

static bool is_stored_alike(const larder_info *a, const larder_info *b)
{
    bool is_same = a->compression == b->compression && a->layout.column_count == b->layout.column_count &&
                   a->layout.index_count == b->layout.index_count;
    for (size_t i = 0; is_same && i < a->layout.column_count; i++) {
        const larder_column *one = &a->layout.columns[i];
        const larder_column *other = &b->layout.columns[i];
        is_same = strcmp(one->name, other->name) == 0 && one->type == other->type && one->notation == other->notation;
    }
    for (size_t i = 0; is_same && i < a->layout.index_count; i++)
        is_same = is_same_index(&a->layout.indexes[i], &b->layout.indexes[i]);
    return is_same;
}

static void count_changes(const updater *self, uint64_t old_rows, update_result *result)
{
    uint64_t placed = 0;
    for (const change *item = self->changes.items; item < self->changes.items + self->changes.count; item++)
        placed += !item->is_repeat && found_place(self, item);
    result->rows = self->outputs.items[0]->sink->rows;
    if (self->plan->deletes)
        result->absent = result->rows_in - result->repeated - placed;
    else
        result->replaced = placed;
    /* A group of changes may be smaller than the old rows that it replaces, or larger. */
    if (old_rows + result->inserted >= result->rows)
        result->deleted = old_rows + result->inserted - result->rows;
}

/* The writer's message begins with the source that it records, which had no part in this. */
static void blame_changes(const update_plan *plan, const char *recorded_source, larder_error *error)
{
    const char *changes = location_name(&plan->changes, false);
    size_t size = strlen(recorded_source);
    if (strncmp(error->message, recorded_source, size) == 0 && strncmp(error->message + size, ", ", 2) == 0)
        memmove(error->message, error->message + size + 2, strlen(error->message + size + 2) + 1);
    error_prepend(error, "%s cannot be applied to %s: ", changes, plan->target.text);
    error_append(error,
                 "\nRows are numbered by their place in %s or in %s. Only a build can change an index's options.",
                 plan->target.text, changes);
}

/* This writer has its turn, so the cache that is there now stays there until it is replaced. */
static larder_status rewrite(updater *self, const larder_info *expected, update_result *result, larder_error *error)
{
    const update_plan *plan = self->plan;
    larder_cache *old;
    larder_status status = larder_open(plan->target.text, NULL, &old, error);
    if (status)
        return status;
    if (!is_stored_alike(larder_cache_info(old), expected))
        status = fail(error, LARDER_REFUSED,
                      "%s was built again, with other columns or keys, while this update waited; run it again",
                      plan->target.text);
    if (!status)
        status = merge_old(self, old, error);
    if (!status && !plan->deletes)
        status = append_new(self, &result->inserted, error);
    if (!status) {
        count_changes(self, larder_cache_info(old)->rows, result);
        status = outputs_publish(&self->outputs, plan->control.cancel, error);
    }
    if (status == LARDER_DUPLICATE || status == LARDER_OVERLAP || status == LARDER_INVALID_KEY)
        blame_changes(plan, expected->source, error);
    larder_close(old);
    return status;
}

static larder_status take_turn_and_rewrite(updater *self, const larder_info *info, update_result *result,
                                           larder_error *error)
{
    const update_plan *plan = self->plan;
    schema columns = {0};
    store_options store = plan->store;
    store.compression = info->compression;
    location target = {.text = plan->target.text, .format = cache_format.name};
    sink_request request = {.location = &target,
                            .schema = &columns,
                            .layout = &info->layout,
                            .store = &store,
                            .input = &(source){.ops = &(source_ops){0}, .name = info->source, .line_name = "row"},
                            .threads = run_threads(&plan->control),
                            .cancel = plan->control.cancel};
    larder_status status = schema_from_layout(&columns, &info->layout, error);
    if (!status)
        status = outputs_add(&self->outputs, request, NULL, error);
    if (!status)
        status = rewrite(self, info, result, error);
    outputs_release(&self->outputs);
    schema_release(&columns);
    return status;
}

/* The changes are read before the turn begins, so that a slow pipe holds no other writer up. */
larder_status update_file(const update_plan *plan, update_result *result, larder_error *error)
{
    larder_cache *first_look;
    larder_status status = larder_open(plan->target.text, NULL, &first_look, error);
    if (status)
        return status;
    const larder_info *info = larder_cache_info(first_look);
    updater self = {.plan = plan};
    status = layout_choose_index(&info->layout, plan->index, plan->target.text, &self.index, error);
    if (!status)
        status = changes_read(plan, &info->layout, self.index, &self.changes, result, error);
    if (!status && !(self.places = calloc(self.changes.count + 1, sizeof *self.places)))
        status = fail_memory(error);
    if (!status)
        status = take_turn_and_rewrite(&self, info, result, error);
    free((void *)self.places);
    changes_release(&self.changes);
    larder_close(first_look);
    return status;
}
