#include "lookup/change/change_reader.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "lookup/change/identity.h"

typedef struct {
    change_piece *piece;
    buffer changes;
} batch_changes;

typedef struct {
    const update_plan *plan;
    const larder_layout *layout;
    const larder_index *index;
    change_set *set;
    source *from;
    size_t *source_column; /* for each of the target's; SIZE_MAX where it is not needed */
    identifier *identifiers;
    batch_changes *slots;
} reader;

/* ---- Columns ---- */

static bool is_in_identity(const larder_index *index, size_t column)
{
    for (size_t i = 0; i < index_arity(index); i++)
        if (index_part_column(index, i) == column)
            return true;
    return false;
}

static larder_status bind_columns(void *context, const schema *candidate, larder_error *error)
{
    reader *self = context;
    const char *name = location_name(&self->plan->changes, false);
    for (size_t i = 0; i < self->layout->column_count; i++) {
        self->source_column[i] = SIZE_MAX;
        if (self->plan->deletes && !is_in_identity(self->index, i))
            continue;
        larder_text wanted = text_of(self->layout->columns[i].name);
        larder_status status = schema_find(candidate, wanted, name, &self->source_column[i], error);
        if (status && !self->plan->deletes)
            error_append(error, "\nA change replaces a whole row, so it needs every column of %s",
                         self->plan->target.text);
        if (status)
            return status;
    }
    return LARDER_OK;
}

/* The parts of a notation that bear on how the indexes read a column. */
static larder_notation notation_used_for(const larder_layout *layout, size_t column)
{
    larder_notation used = 0;
    for (const larder_index *index = layout->indexes; index < layout->indexes + layout->index_count; index++) {
        size_t columns[LARDER_MAX_INDEX_COLUMNS];
        for (size_t part = larder_index_columns(index, columns); part-- > 0;)
            used |= columns[part] == column ? rule_notation(index_part_rule(index, part)) : 0;
    }
    return used;
}

/* Values are stored as they are written, and will be read as the table's own were. */
static larder_status check_notation(const reader *self, larder_error *error)
{
    for (size_t i = 0; !self->plan->deletes && i < self->layout->column_count; i++) {
        const larder_column *own = &self->layout->columns[i];
        larder_notation given = self->from->schema.columns[self->source_column[i]].notation;
        if (given & ~own->notation & notation_used_for(self->layout, i))
            return fail(error, LARDER_BAD_CALL,
                        "%s and %s differ in --date-order or --decimal-comma, so the column %s would be misread\n"
                        "Write the changes as the table's source was written, or build the table again",
                        self->from->name, self->plan->target.text, show_string(own->name).text);
    }
    return LARDER_OK;
}

/* ---- Reading ---- */

static larder_status copy_row(const reader *self, const rows *from, size_t row, rows *into, larder_error *error)
{
    for (size_t i = 0; i < into->width; i++) {
        size_t column = self->source_column[i];
        if (column == SIZE_MAX) {
            rows_add_value(into, (larder_text){0});
            continue;
        }
        rows_add_field(into, rows_field(from, row, column));
        value_mark mark = rows_mark(from, row, column);
        if (mark == MARK_BROKEN && layout_indexes_column(self->layout, i)) {
            refuse_error_cell(self->layout->columns[i].name, rows_field(from, row, column), error);
            error_prepend(error, "%s: ", source_locate(self->from, rows_line(from, row), column).text);
            return error->status;
        }
        if (mark != MARK_NONE)
            rows_mark_last(into, mark);
    }
    rows_end_row(into, rows_line(from, row));
    return rows_failed(into) ? fail_memory(error) : LARDER_OK;
}

static larder_status note_change(const reader *self, identifier *ids, batch_changes *into, size_t row,
                                 larder_error *error)
{
    const rows *table = &into->piece->table;
    larder_text identity;
    larder_status status = identify_row(ids, table, row, &identity, error);
    if (status == LARDER_NULL_KEY)
        error_set(error, status, "the key is empty, so the change names no row");
    bool advises_notation = status == LARDER_INVALID_KEY &&
                            (strstr(error->message, "--date-order") || strstr(error->message, "--decimal-comma"));
    if (advises_notation && !self->plan->deletes)
        error_append(error, "\nChanges are read as the table's source was, so that option belongs to its build");
    if (status) {
        error_prepend(error, "%s: ", source_locate(self->from, rows_line(table, row), SIZE_MAX).text);
        return status;
    }
    change item = {.identity.size = identity.size, .table = table, .row = (uint32_t)row};
    buffer_append(&into->piece->identities, identity.data, identity.size);
    buffer_append(&into->changes, &item, sizeof item);
    return into->piece->identities.failed || into->changes.failed ? fail_memory(error) : LARDER_OK;
}

static larder_status read_batch(void *context, worker *runner, const batch *chunk, larder_error *error)
{
    reader *self = context;
    batch_changes *into = &self->slots[worker_slot(runner)];
    larder_status status = batch_check(chunk, self->from, error);
    if (status)
        return status;
    if (!(into->piece = calloc(1, sizeof *into->piece)))
        return fail_memory(error);
    rows_reset(&into->piece->table, self->layout->column_count, chunk->first_line);
    for (size_t row = 0; !status && row < chunk->rows.count; row++) {
        status = copy_row(self, &chunk->rows, row, &into->piece->table, error);
        if (!status)
            status = note_change(self, &self->identifiers[worker_number(runner)], into, row, error);
    }

    /* The identities have stopped moving. */
    const char *identity = into->piece->identities.data;
    change *items = (change *)(void *)into->changes.data;
    for (size_t i = 0; !status && i < chunk->rows.count; identity += items[i++].identity.size)
        items[i].identity.data = identity;
    return status;
}

static larder_status keep_batch(void *context, size_t slot, larder_error *error)
{
    reader *self = context;
    batch_changes *done = &self->slots[slot];
    change_piece *piece = done->piece;
    size_t count = done->changes.size / sizeof(change);
    done->piece = NULL;
    done->changes.size = 0;
    return changes_add(self->set, piece, (const change *)(void *)done->changes.data, count, error);
}

static larder_status open_identifier(const reader *self, identifier *ids, larder_error *error)
{
    larder_status status = identifier_open(ids, self->layout, (size_t)(self->index - self->layout->indexes), error);
    for (size_t i = 0; !status && i < ids->part_count; i++) {
        larder_notation given = self->from->schema.columns[self->source_column[ids->columns[i]]].notation;
        if (given && self->plan->deletes)
            ids->notations[i] = given;
    }
    return status;
}

static larder_status read_all(reader *self, arena *memory, uint64_t *row_count, larder_error *error)
{
    const run_control *control = &self->plan->control;
    size_t threads = run_threads(control);
    size_t slot_count = pipeline_slots(control);
    self->identifiers = arena_array(memory, threads, sizeof *self->identifiers);
    self->slots = arena_array(memory, slot_count, sizeof *self->slots);
    if (!self->identifiers || !self->slots)
        return fail_memory(error);

    larder_status status = LARDER_OK;
    for (size_t i = 0; !status && i < threads; i++)
        status = open_identifier(self, &self->identifiers[i], error);
    pipeline_step step = {.process = read_batch, .settle = keep_batch, .context = self};
    if (!status)
        status = pipeline_run(self->from, &(outputs){0}, &step, control, row_count, error);

    for (size_t i = 0; i < threads; i++)
        identifier_release(&self->identifiers[i]);
    for (size_t i = 0; i < slot_count; i++) {
        change_piece_free(self->slots[i].piece);
        buffer_release(&self->slots[i].changes);
    }
    return status;
}

/* ---- Repeats ---- */

static larder_text row_text(const change *item)
{
    return rows_text(item->table, item->row);
}

static larder_status conflicting_changes(const reader *self, const change *one, const change *other,
                                         larder_error *error)
{
    error_set(error, LARDER_DUPLICATE, "%s has two different rows for the duplicate key", self->from->name);
    for (size_t i = 0; i < index_arity(self->index); i++) {
        size_t column = index_part_column(self->index, i);
        error_append(error, "%s %s", i ? "," : "", show(rows_field(one->table, one->row, column)).text);
    }
    const change *both[] = {one, other};
    for (size_t i = 0; i < COUNT_OF(both); i++)
        error_append(error, "\n%s %" PRIu64 ": %s", self->from->line_name, rows_line(both[i]->table, both[i]->row),
                     show(row_text(both[i])).text);
    error_append(error, "\nKeep one of them: %s allows one row for a key", self->plan->target.text);
    return LARDER_DUPLICATE;
}

static larder_status count_repeats(const reader *self, update_result *result, larder_error *error)
{
    for (const change *item = self->set->items; item < self->set->items + self->set->count; item++) {
        if (item->is_repeat && !self->plan->deletes && !text_equal(row_text(item), row_text(item->first)))
            return conflicting_changes(self, item->first, item, error);
        result->repeated += item->is_repeat;
    }
    return LARDER_OK;
}

larder_status changes_read(const update_plan *plan, const larder_layout *layout, size_t index, change_set *set,
                           update_result *result, larder_error *error)
{
    arena memory = {0};
    reader self = {.plan = plan, .layout = layout, .index = &layout->indexes[index], .set = set};
    *set = (change_set){0};
    self.source_column = arena_array(&memory, layout->column_count, sizeof *self.source_column);
    source_request request = {.location = &plan->changes,
                              .accepts = bind_columns,
                              .context = &self,
                              .cancel = plan->control.cancel,
                              .threads = plan->control.threads,
                              .waits_for_end = true};
    larder_status status = self.source_column ? source_open(&request, &self.from, error) : fail_memory(error);
    if (status) {
        arena_release(&memory);
        return status;
    }
    self.from->keeps_empty_rows = false;
    status = bind_columns(&self, &self.from->schema, error);
    for (size_t i = 0; !status && i < layout->column_count; i++)
        if (self.source_column[i] != SIZE_MAX)
            status = source_want(self.from, self.source_column[i], error);
    if (!status)
        status = check_notation(&self, error);
    if (!status)
        status = read_all(&self, &memory, &result->rows_in, error);
    if (!status)
        status = changes_group(set, plan->deletes || !identity_may_repeat(self.index), error);
    if (!status)
        status = count_repeats(&self, result, error);
    result->skipped_rows = self.from->skipped_rows;
    snprintf(result->remark, sizeof result->remark, "%s", self.from->remark ? self.from->remark : "");
    source_close(self.from);
    arena_release(&memory);
    return status;
}
