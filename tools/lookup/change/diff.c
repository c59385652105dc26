#include "lookup/change/diff.h"

#include <stdio.h>
#include <stdlib.h>

#include "lookup/change/diff_open.h"
#include "lookup/change/identity.h"
#include "table/cache/cache.h"

typedef struct {
    const diff_plan *plan;
    comparison both;
    schema columns; /* of the output: the word, and then the columns of both */
    outputs outputs;
    size_t side;   /* whose rows are being written */
    rows *reports; /* for each thread */
    arena memory;
} differ;

/* ---- Columns ---- */

static larder_status add_word_column(differ *self, const schema names[SIDES], larder_error *error)
{
    char name[32] = "change";
    for (size_t number = 2;
         schema_search(&names[OLD], text_of(name)) != SIZE_MAX || schema_search(&names[NEW], text_of(name)) != SIZE_MAX;
         number++)
        snprintf(name, sizeof name, "change_%zu", number);
    return schema_add(&self->columns, (larder_column){.name = name}, error);
}

static larder_status add_column(differ *self, larder_column column, size_t in_old, size_t in_new, larder_error *error)
{
    self->both.sides[OLD].own_column[self->both.column_count] = in_old;
    self->both.sides[NEW].own_column[self->both.column_count++] = in_new;
    return schema_add(&self->columns, column, error);
}

/* A name that differs only in case is the same column, unless the new cache has the old spelling too. */
static size_t old_column_for(const schema names[SIDES], size_t column)
{
    const char *name = names[NEW].columns[column].name;
    if (column < names[OLD].count && strcmp(name, names[OLD].columns[column].name) == 0)
        return column;
    size_t found = schema_search(&names[OLD], text_of(name));
    bool is_mutual = found != SIZE_MAX && schema_search(&names[NEW], text_of(names[OLD].columns[found].name)) == column;
    return is_mutual ? found : SIZE_MAX;
}

static larder_status merge_columns(differ *self, const schema names[SIDES], diff_result *result, larder_error *error)
{
    bool *is_kept = arena_array(&self->memory, names[OLD].count, sizeof *is_kept);
    for (size_t side = 0; side < SIDES; side++)
        self->both.sides[side].own_column =
            arena_array(&self->memory, names[OLD].count + names[NEW].count, sizeof(size_t));
    larder_status status = self->memory.failed ? fail_memory(error) : add_word_column(self, names, error);

    for (size_t i = 0; !status && i < names[NEW].count; i++) {
        larder_column column = names[NEW].columns[i];
        size_t in_old = old_column_for(names, i);
        if (in_old == SIZE_MAX)
            status = schema_add(&result->added_columns, column, error);
        else {
            is_kept[in_old] = true;
            if (names[OLD].columns[in_old].type != column.type)
                column = (larder_column){.name = column.name};
        }
        if (!status)
            status = add_column(self, column, in_old, i, error);
    }
    for (size_t i = 0; !status && i < names[OLD].count; i++)
        if (!is_kept[i] && !(status = add_column(self, names[OLD].columns[i], i, SIZE_MAX, error)))
            status = schema_add(&result->removed_columns, names[OLD].columns[i], error);
    return status;
}

static bool has_same_identity(const comparison *both, const larder_index *old, const larder_index *new)
{
    bool is_same = index_arity(old) == index_arity(new);
    for (size_t i = 0; is_same && i < index_arity(new); i++)
        is_same = both->sides[OLD].own_column[index_part_column(new, i)] == index_part_column(old, i);
    return is_same;
}

static larder_status choose_identity(differ *self, larder_error *error)
{
    const compared_cache *old = &self->both.sides[OLD];
    const compared_cache *new = &self->both.sides[NEW];
    larder_status status =
        layout_choose_index(&new->info->layout, self->plan->index, new->name, &self->both.index, error);
    if (status)
        return status;
    const larder_index *index = &new->info->layout.indexes[self->both.index];
    for (size_t i = 0; i < index_arity(index); i++)
        if (old->own_column[index_part_column(index, i)] == SIZE_MAX)
            return fail(error, LARDER_BAD_CALL, "%s has no column %s, which is in the key of %s", old->name,
                        show_string(new->info->layout.columns[index_part_column(index, i)].name).text, new->name);
    const larder_layout *before = &old->info->layout;
    if (!self->plan->index && before->index_count && !has_same_identity(&self->both, &before->indexes[0], index))
        return fail(error, LARDER_BAD_CALL,
                    "%s and %s have different keys\nSay which index of %s pairs the rows, with --index COL,...",
                    old->name, new->name, new->name);
    return LARDER_OK;
}

static larder_status bind_columns(differ *self, diff_result *result, larder_error *error)
{
    schema names[SIDES] = {{0}};
    larder_status status = LARDER_OK;
    for (size_t side = 0; !status && side < SIDES; side++)
        status = schema_from_layout(&names[side], &self->both.sides[side].info->layout, error);
    if (!status)
        status = merge_columns(self, names, result, error);
    for (size_t side = 0; side < SIDES; side++)
        schema_release(&names[side]);
    return status ? status : choose_identity(self, error);
}

/* ---- Writing the differences ---- */

static larder_status report_batch(void *context, worker *runner, const batch *chunk, larder_error *error)
{
    differ *self = context;
    const compared_cache *side = &self->both.sides[self->side];
    rows *report = &self->reports[worker_number(runner)];
    rows_reset(report, self->columns.count, chunk->first_line);
    for (size_t row = 0; row < chunk->rows.count; row++) {
        uint64_t line = rows_line(&chunk->rows, row);
        row_verdict verdict = side->verdicts[line - 1];
        if (verdict == ROW_SAME || verdict == ROW_SUPERSEDED)
            continue;
        rows_add_field(report, text_of(verdict == ROW_CHANGED ? "changed" : self->side == NEW ? "added" : "removed"));
        for (size_t i = 0; i < self->both.column_count; i++) {
            size_t column = side->own_column[i];
            rows_add_field(report, column == SIZE_MAX ? text_of("") : rows_field(&chunk->rows, row, column));
        }
        rows_end_row(report, line);
    }
    larder_status status = rows_failed(report) ? fail_memory(error) : LARDER_OK;
    for (size_t i = 0; !status && report->count && i < self->outputs.count; i++)
        status = worker_emit(runner, i, &(view_origin){.table = report}, report->count, error);
    return status;
}

static larder_status report_rows(differ *self, const diff_result *result, larder_error *error)
{
    const run_control *control = &self->plan->control;
    uint64_t wanted[SIDES] = {[OLD] = result->removed, [NEW] = result->added + result->changed};
    pipeline_step step = {.process = report_batch, .context = self};
    self->reports = arena_array(&self->memory, run_threads(control), sizeof *self->reports);
    if (!self->reports)
        return fail_memory(error);
    larder_status status = LARDER_OK;
    for (self->side = OLD; !status && self->side < SIDES; self->side++) {
        const compared_cache *side = &self->both.sides[self->side];
        if (wanted[self->side])
            status = cache_scan(side->cache, side->name, &self->outputs, &step, control, error);
    }
    for (size_t i = 0; i < run_threads(control); i++)
        rows_release(&self->reports[i]);
    return status;
}

static larder_status compare_and_report(differ *self, diff_result *result, larder_error *error)
{
    const diff_plan *plan = self->plan;
    const compared_cache *sides = self->both.sides;
    larder_status status = bind_columns(self, result, error);
    for (size_t i = 0; !status && i < plan->output_count; i++) {
        sink_request request = {.location = &plan->outputs[i],
                                .schema = &self->columns,
                                .threads = run_threads(&plan->control),
                                .cancel = plan->control.cancel};
        status = outputs_add(&self->outputs, request, NULL, error);
    }

    result->ids_differ = strcmp(sides[OLD].info->id, sides[NEW].info->id) != 0;
    if (!status && result->ids_differ)
        status = compare_rows(plan, &self->both, result, error);
    result->same = sides[NEW].info->rows - result->added - result->changed;
    if (!status)
        status = report_rows(self, result, error);
    if (!status)
        status = outputs_publish(&self->outputs, plan->control.cancel, error);
    return status;
}

larder_status diff_run(const diff_plan *plan, diff_result *result, larder_error *error)
{
    differ self = {.plan = plan};
    *result = (diff_result){0};
    larder_status status = diff_open_sides(plan, self.both.sides, result, error);
    for (compared_cache *side = self.both.sides; !status && side < self.both.sides + SIDES; side++)
        if (!(side->verdicts = calloc(side->info->rows + 1, sizeof *side->verdicts)))
            status = fail_memory(error);
    if (!status)
        status = compare_and_report(&self, result, error);

    outputs_release(&self.outputs);
    for (size_t side = 0; side < SIDES; side++) {
        free(self.both.sides[side].verdicts);
        larder_close(self.both.sides[side].cache);
    }
    schema_release(&self.columns);
    arena_release(&self.memory);
    return status;
}

void diff_result_release(diff_result *result)
{
    schema_release(&result->added_columns);
    schema_release(&result->removed_columns);
}
