#include "table/live/edit.h"

#include <stdlib.h>

#include "table/base/key_set.h"
#include "table/base/number_text.h"
#include "table/base/os.h"

#define NO_ROW SIZE_MAX

enum { CANCEL_STEP = 4096 };

typedef struct {
    larder_text name;
    size_t first_added;
} touched_group;

/* The work on one index. */
typedef struct {
    live_table *table;
    size_t index;
    live_rows removed;
    live_rows added;
    key_set names;
    touched_group *groups; /* in order of name */
    size_t *next_added;    /* in the same group, for each added row */
    larder_writer *check;
    buffer numbers;
    buffer records;
    arena memory;
} index_edit;

void live_row_append(live_table *self, uint64_t number, const larder_text *values, buffer *list)
{
    size_t width = self->layout.column_count;
    size_t size = larder_record_encode(values, width, NULL, 0);
    char *record = arena_alloc(&self->scratch, size);
    if (!record)
        return;
    larder_record_encode(values, width, record, size);
    buffer_append(list, &(live_row){number, {record, size}}, sizeof(live_row));
}

static larder_status load_values(live_table *self, live_row row, larder_error *error)
{
    return record_take(&row.record, self->values, self->layout.column_count, error);
}

/* `*group` is NO_ROW for a row that the index leaves out. */
static larder_status touch(index_edit *self, live_row row, size_t *group, larder_error *error)
{
    larder_text name = {0};
    larder_status status = load_values(self->table, row, error);
    if (!status)
        status = live_name_row(self->table, self->index, row.number, &name, error);
    *group = name.size ? key_set_add(&self->names, name) : NO_ROW;
    return name.size && *group == SIZE_MAX ? fail_memory(error) : status;
}

static int compare_groups(const void *a, const void *b)
{
    return text_compare(((const touched_group *)a)->name, ((const touched_group *)b)->name);
}

static larder_status list_groups(index_edit *self, larder_error *error)
{
    size_t *next = self->next_added = arena_alloc(&self->memory, self->added.count * sizeof *next);
    larder_status status = next ? LARDER_OK : fail_memory(error);
    for (size_t i = 0; !status && i < self->added.count; i++)
        status = touch(self, self->added.items[i], &next[i], error);
    for (size_t i = 0, group = 0; !status && i < self->removed.count; i++)
        status = touch(self, self->removed.items[i], &group, error);
    if (status)
        return status;
    self->groups = arena_alloc(&self->memory, self->names.count * sizeof *self->groups);
    if (!self->groups)
        return fail_memory(error);
    for (size_t i = 0; i < self->names.count; i++)
        self->groups[i] = (touched_group){key_set_at(&self->names, i), NO_ROW};
    /* So far `next` holds each row's group. Going backwards turns it into chains that run forwards. */
    for (size_t i = self->added.count; i-- > 0;) {
        if (next[i] == NO_ROW)
            continue;
        touched_group *group = &self->groups[next[i]];
        next[i] = group->first_added;
        group->first_added = i;
    }
    qsort(self->groups, self->names.count, sizeof *self->groups, compare_groups);
    return LARDER_OK;
}

static larder_status keep_row(index_edit *self, live_row row, larder_error *error)
{
    char number[NUMBER_SIZE];
    buffer_append(&self->numbers, number_put(number, row.number).data, NUMBER_SIZE);
    buffer_append(&self->records, row.record.data, row.record.size);
    larder_status status = load_values(self->table, row, error);
    return status ? status : larder_writer_add(self->check, self->table->values, row.number, error);
}

static larder_status keep_added_below(index_edit *self, size_t *next, uint64_t number, larder_error *error)
{
    larder_status status = LARDER_OK;
    for (; !status && *next != NO_ROW && self->added.items[*next].number < number; *next = self->next_added[*next])
        status = keep_row(self, self->added.items[*next], error);
    return status;
}

static bool is_removed(const index_edit *self, const live_row *row)
{
    return self->removed.count && bsearch(row, self->removed.items, self->removed.count, sizeof *row, live_row_compare);
}

static larder_status rewrite_group(index_edit *self, touched_group group, live_group old, larder_error *error)
{
    larder_status status = LARDER_OK;
    self->numbers.size = self->records.size = 0;
    for (live_row row; !status && old.numbers.size;) {
        status = live_group_take(self->table, &old, &row, error);
        if (!status)
            status = keep_added_below(self, &group.first_added, row.number, error);
        if (!status && !is_removed(self, &row))
            status = keep_row(self, row, error);
    }
    if (!status)
        status = keep_added_below(self, &group.first_added, UINT64_MAX, error);
    if (!status && (self->numbers.failed || self->records.failed))
        status = fail_memory(error);
    live_group merged = {buffer_text(&self->numbers), buffer_text(&self->records)};
    return status ? status : live_write_group(self->table, group.name, merged, error);
}

/* Reads the groups as they are, and starts the cache that will check them as they become. */
static larder_status start_check(index_edit *self, live_group **old, larder_error *error)
{
    live_table *table = self->table;
    larder_text *names = arena_alloc(&self->memory, self->names.count * sizeof *names);
    *old = arena_alloc(&self->memory, self->names.count * sizeof **old);
    if (self->memory.failed)
        return fail_memory(error);
    for (size_t i = 0; i < self->names.count; i++)
        names[i] = self->groups[i].name;
    larder_layout layout = {table->layout.columns, table->layout.column_count, &table->layout.indexes[self->index], 1};
    larder_writer_options options = {.size = sizeof options, .source = table->name, .line_name = "row", .threads = 1};
    larder_status status = live_read(table, names, self->names.count, *old, error);
    return status ? status : larder_writer_open(NULL, &layout, &options, &self->check, error);
}

static larder_status edit_index(index_edit self, larder_error *error)
{
    live_group *old = NULL;
    larder_status status = list_groups(&self, error);
    if (!status)
        status = start_check(&self, &old, error);
    for (size_t i = 0; !status && i < self.names.count; i++) {
        if (i % CANCEL_STEP == 0 && is_cancelled(self.table->cancel))
            status = fail_cancelled(error);
        else
            status = rewrite_group(&self, self.groups[i], old[i], error);
    }
    if (!status)
        status = larder_writer_finish(self.check, error);
    larder_writer_close(self.check);
    key_set_release(&self.names);
    buffer_release(&self.numbers);
    buffer_release(&self.records);
    arena_release(&self.memory);
    return status;
}

/* False, and no change, unless the row in self->values has there nothing, or a whole number of 64 bits. */
static bool raise_surrogate(live_table *self, size_t column, int64_t *highest)
{
    larder_text value = self->values[column];
    larder_text plain;
    larder_rule rule = LARDER_RULE_NUMBER;
    const larder_notation *notation = &self->layout.columns[column].notation;
    larder_status status = larder_encode_key(self->encoder, &value, &rule, notation, 1, &plain, NULL);
    int64_t number;
    if (status || !read_signed(plain, &number))
        return status == LARDER_NULL_KEY;
    *highest = number > *highest ? number : *highest;
    return true;
}

typedef struct {
    live_table *table;
    size_t column;
    int64_t highest;
    uint64_t rows;
} surrogate_search;

static larder_status see_surrogate(void *context, live_row row, larder_error *error)
{
    (void)row;
    surrogate_search *search = context;
    live_table *table = search->table;
    search->rows++;
    if (raise_surrogate(table, search->column, &search->highest))
        return LARDER_OK;
    return fail(error, LARDER_BAD_CALL, "--surrogate needs a column of whole numbers below 2^63, and %s of %s holds %s",
                show_string(table->layout.columns[search->column].name).text, table->name,
                show(table->values[search->column]).text);
}

larder_status live_track_surrogate(live_table *self, size_t column, larder_error *error)
{
    if (self->state.surrogate_column == column)
        return LARDER_OK;
    surrogate_search search = {self, column, 0, 0};
    larder_status status = live_visit_rows(self, see_surrogate, &search, error);
    if (!status && search.rows < self->state.rows)
        status = live_check_count(self, search.rows, error);
    self->state.surrogate_column = column;
    self->state.surrogate = search.highest;
    return status;
}

/* A value that is no number ends the tracking, and the next insert then finds it and says so. */
static larder_status follow_surrogates(live_table *self, live_rows added, larder_error *error)
{
    live_state *state = &self->state;
    for (size_t i = 0; state->surrogate_column < self->layout.column_count && i < added.count; i++) {
        larder_status status = load_values(self, added.items[i], error);
        if (status)
            return status;
        if (!raise_surrogate(self, state->surrogate_column, &state->surrogate))
            state->surrogate_column = SIZE_MAX;
    }
    return LARDER_OK;
}

larder_status live_edit(live_table *self, live_rows removed, live_rows added, larder_error *error)
{
    if (!removed.count && !added.count)
        return LARDER_OK;
    live_state next = self->state; /* each read puts the stored one back */
    larder_status status = LARDER_OK;
    for (size_t index = 0; !status && index < self->layout.index_count; index++)
        status = edit_index((index_edit){self, index, removed, added, .check = NULL}, error);
    self->state = next;
    self->state.rows += added.count - removed.count;
    self->state.changed = os_now();
    if (!status)
        status = follow_surrogates(self, added, error);
    return status ? status : live_write_state(self, error);
}
