/* Only the groups of the changed keys are read and written, in one transaction. */
#include <stdlib.h>

#include "lookup/change/change_reader.h"
#include "lookup/change/identity.h"
#include "table/base/key_set.h"
#include "table/base/os.h"
#include "table/live/edit.h"

/* Kept at the change that leads a group. */
typedef struct {
    bool has_old_rows;
    const change *unplaced; /* the next of the group to take an old row's number */
} placing;

typedef struct {
    const update_plan *plan;
    update_result *result;
    live_table table;
    size_t index;
    identifier ids;
    change_set changes;
    key_set names;
    placing *places;
    bool *is_placed; /* for each change */
    buffer removed;  /* live_row */
    buffer added;
    arena memory;
} live_updater;

static larder_status name_groups(live_updater *self, larder_error *error)
{
    for (const change *item = self->changes.items; item < self->changes.items + self->changes.count; item++) {
        if (item->is_repeat || item->first != item)
            continue;
        buffer *name = &self->table.bytes;
        name->size = 0;
        live_name_key(self->index, identity_key(self->ids.index, item->identity), name);
        if (name->failed || key_set_add(&self->names, buffer_text(name)) == SIZE_MAX)
            return fail_memory(error);
    }
    return LARDER_OK;
}

static void add_change(live_updater *self, const change *item, uint64_t number)
{
    live_table *table = &self->table;
    for (size_t i = 0; i < table->layout.column_count; i++)
        table->values[i] = field_value(rows_field(item->table, item->row, i), &table->scratch);
    live_row_append(table, number, table->values, &self->added);
    self->is_placed[item - self->changes.items] = true;
}

/* The table's values are the old row's. */
static larder_status visit_old_row(live_updater *self, live_row old, larder_error *error)
{
    larder_text identity;
    larder_status status = identify_values(&self->ids, self->table.values, &identity, error);
    const change *group = status ? NULL : changes_find(&self->changes, identity);
    if (!group)
        return status == LARDER_NULL_KEY ? LARDER_OK : status;
    buffer_append(&self->removed, &old, sizeof old);
    placing *at = &self->places[group - self->changes.items];
    const change *next = at->has_old_rows ? at->unplaced : group;
    *at = (placing){true, next ? next->next : NULL};
    if (next && !self->plan->deletes)
        add_change(self, next, old.number);
    return LARDER_OK;
}

static larder_status visit_old_rows(live_updater *self, larder_error *error)
{
    live_table *table = &self->table;
    size_t count = self->names.count;
    larder_text *names = arena_alloc(&table->scratch, count * sizeof *names);
    live_group *groups = arena_alloc(&table->scratch, count * sizeof *groups);
    if (!names || !groups)
        return fail_memory(error);
    for (size_t i = 0; i < count; i++)
        names[i] = key_set_at(&self->names, i);
    larder_status status = live_read(table, names, count, groups, error);
    for (size_t i = 0; !status && i < count; i++) {
        for (live_row old; !status && groups[i].numbers.size;) {
            status = live_group_take(table, &groups[i], &old, error);
            status = status ? status : visit_old_row(self, old, error);
        }
    }
    return status;
}

static void append_the_rest(live_updater *self)
{
    update_result *result = self->result;
    result->inserted = result->replaced = result->absent = 0;
    for (size_t i = 0; i < self->changes.count; i++) {
        const change *item = &self->changes.items[i];
        if (item->is_repeat)
            continue;
        bool was_there = self->places[item->first - self->changes.items].has_old_rows;
        if (self->plan->deletes) {
            result->absent += !was_there;
            continue;
        }
        *(was_there ? &result->replaced : &result->inserted) += 1;
        if (!self->is_placed[i])
            add_change(self, item, self->table.state.next_row++);
    }
}

static live_rows in_order(buffer *list)
{
    if (list->size)
        qsort(list->data, list->size / sizeof(live_row), sizeof(live_row), live_row_compare);
    return live_rows_in(list);
}

static larder_status apply(void *context, larder_error *error)
{
    live_updater *self = context;
    live_table *table = &self->table;
    arena_reset(&table->scratch);
    memset(self->places, 0, self->changes.count * sizeof *self->places);
    memset(self->is_placed, 0, self->changes.count * sizeof *self->is_placed);
    self->removed.size = self->added.size = 0;
    larder_status status = visit_old_rows(self, error);
    if (status)
        return status;
    append_the_rest(self);
    if (table->scratch.failed || self->removed.failed || self->added.failed)
        return fail_memory(error);

    live_rows removed = in_order(&self->removed);
    live_rows added = in_order(&self->added);
    update_result *result = self->result;
    result->rows = table->state.rows + added.count - removed.count;
    result->deleted = removed.count > result->replaced ? removed.count - result->replaced : 0;
    status = store_check_gates(&self->plan->store, table->name, table->state.rows, result->rows, error);
    if (status || (status = os_random(&table->state.stamp, error)))
        return status;
    status = live_edit(table, removed, added, error);
    if (status == LARDER_DUPLICATE || status == LARDER_OVERLAP || status == LARDER_INVALID_KEY) {
        error_prepend(error, "with the changes, ");
        error_append(error, "\nNew rows are numbered after the table's own; the table is unchanged");
    }
    return status;
}

static larder_status prepare(live_updater *self, larder_error *error)
{
    const update_plan *plan = self->plan;
    const larder_layout *layout = &self->table.layout;
    larder_status status = live_open(&self->table, plan->target.text, plan->control.cancel, error);
    if (!status)
        status = layout_choose_index(layout, plan->index, self->table.name, &self->index, error);
    if (!status)
        status = identifier_open(&self->ids, layout, self->index, error);
    if (!status)
        status = changes_read(plan, layout, self->index, &self->changes, self->result, error);
    if (status)
        return status;
    self->places = arena_alloc(&self->memory, self->changes.count * sizeof *self->places);
    self->is_placed = arena_alloc(&self->memory, self->changes.count * sizeof *self->is_placed);
    return self->places && self->is_placed ? name_groups(self, error) : fail_memory(error);
}

larder_status update_live(const update_plan *plan, update_result *result, larder_error *error)
{
    live_updater self = {.plan = plan, .result = result};
    larder_status status = prepare(&self, error);
    if (!status)
        status = self.table.kv->ops->change(self.table.kv, apply, &self, error);
    identifier_release(&self.ids);
    changes_release(&self.changes);
    key_set_release(&self.names);
    buffer_release(&self.removed);
    buffer_release(&self.added);
    arena_release(&self.memory);
    live_close(&self.table);
    return status;
}
