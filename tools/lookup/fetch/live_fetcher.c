#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "lookup/fetch/fetcher.h"
#include "lookup/fetch/live.h"
#include "lookup/fetch/live_values.h"
#include "lookup/fetch/live_whole.h"
#include "table/base/os.h"
#include "table/live/edit.h"

enum { SMALL_TABLE_VALUES = 100000 };

/* Effort is counted in keys that were asked for and rows that they gave. */
enum { ROWS_READ_WHOLE_FOR_ONE_FETCHED = 8, LEAST_EFFORT_OF_READING_WHOLE = 8192 };

typedef struct {
    fetcher base;
    live_table *tables; /* a connection for each worker, opened when it is first needed */
    size_t table_count;
    insert_columns settings;
    bool preview;
    int64_t previewed; /* the last number that a preview gave */
    run_control control;
    size_t whole_memory;         /* 0 for the default */
    atomic_bool may_read_whole;  /* false while a worker does, and for good once the table proves too large */
    atomic_uint_fast64_t effort; /* since the stamp changed, or the table was read whole */
    atomic_uint_fast64_t effort_stamp;
    arena memory;
} live_fetcher;

static larder_status table_of(live_fetcher *self, size_t thread, live_table **table, larder_error *error)
{
    live_table *own = *table = &self->tables[thread];
    arena_reset(&own->scratch);
    if (own->values)
        return LARDER_OK;
    larder_status status = live_open_again(own, &self->tables[0], error);
    if (status)
        live_close(own);
    return status;
}

static larder_status read_groups(const live_fetcher *self, live_table *table, const fetch_keys *keys,
                                 live_group **groups, larder_error *error)
{
    larder_text *names = arena_alloc(&table->scratch, keys->count * sizeof *names);
    *groups = arena_alloc(&table->scratch, keys->count * sizeof **groups);
    for (size_t i = 0; names && i < keys->count; i++) {
        table->bytes.size = 0;
        live_name_key(self->base.index, keys->canonical[i], &table->bytes);
        names[i] = (larder_text){arena_copy(&table->scratch, buffer_text(&table->bytes)), table->bytes.size};
    }
    if (!names || !*groups || table->scratch.failed || table->bytes.failed)
        return fail_memory(error);
    return live_read(table, names, keys->count, *groups, error);
}

static larder_status hand_over(const live_group *groups, size_t count, candidates *found, larder_error *error)
{
    larder_status status = LARDER_OK;
    for (size_t i = 0; !status && i < count; i++)
        status = candidates_add(found, i, groups[i].rows, error);
    return status;
}

static void count_effort(live_fetcher *self, uint64_t stamp, const live_group *groups, size_t count)
{
    size_t effort = count;
    for (size_t i = 0; i < count; i++)
        effort += groups[i].numbers.size / NUMBER_SIZE;
    if (atomic_exchange(&self->effort_stamp, stamp) != stamp)
        self->effort = 0;
    self->effort += effort;
}

static larder_status fetch(fetcher *base, size_t thread, const fetch_keys *keys, candidates *found, larder_error *error)
{
    live_fetcher *self = (live_fetcher *)base;
    live_table *table;
    live_group *groups = NULL;
    larder_status status = table_of(self, thread, &table, error);
    if (!status)
        status = read_groups(self, table, keys, &groups, error);
    if (status)
        return status;
    count_effort(self, table->state.stamp, groups, keys->count);
    return hand_over(groups, keys->count, found, error);
}

static larder_status version(fetcher *base, size_t thread, table_version *now, larder_error *error)
{
    live_table *table;
    larder_status status = table_of((live_fetcher *)base, thread, &table, error);
    if (!status)
        status = live_read(table, NULL, 0, NULL, error);
    *now = (table_version){table->state.stamp, table->state.next_row};
    return status;
}

static larder_status whole(fetcher *base, size_t thread, larder_cache **cache, table_version *of, larder_error *error)
{
    live_fetcher *self = (live_fetcher *)base;
    live_table *table = &self->tables[thread];
    *cache = NULL;
    if (self->effort < table->state.rows / ROWS_READ_WHOLE_FOR_ONE_FETCHED + LEAST_EFFORT_OF_READING_WHOLE ||
        !atomic_exchange(&self->may_read_whole, false))
        return LARDER_OK;
    size_t memory = self->whole_memory ? self->whole_memory : larder_default_memory();
    larder_status status = version(base, thread, of, error);
    if (!status)
        status = live_compile_whole(table, base->index, memory, &self->control, cache, error);
    bool is_too_large = status == LARDER_LIMIT || status == LARDER_NO_MEMORY;
    self->effort = 0;
    self->may_read_whole = !is_too_large;
    return is_too_large || status == LARDER_REFUSED ? LARDER_OK : status;
}

typedef struct {
    live_fetcher *from;
    live_table *table;
    const fetch_keys *keys;
    bool *inserted;
    live_group *groups;
    buffer added; /* live_row */
    int64_t last_number;
} insertion;

static larder_status add_row(insertion *self, size_t key, larder_error *error)
{
    live_table *table = self->table;
    const insert_columns *settings = &self->from->settings;
    const larder_index *index = &table->layout.indexes[self->from->base.index];
    larder_text *values = table->values;
    larder_status status = live_new_values(table, index, self->keys, key, settings, error);
    if (status)
        return status;
    char number[24];
    if (settings->surrogate != SIZE_MAX) {
        if (self->last_number == INT64_MAX)
            return fail(error, LARDER_LIMIT, "the surrogates of %s have reached the limit of 2^63 - 1", table->name);
        snprintf(number, sizeof number, "%" PRId64, ++self->last_number);
        values[settings->surrogate] = text_of(number);
    }
    live_row_append(table, table->state.next_row++, values, &self->added);
    if (table->scratch.failed || self->added.failed)
        return fail_memory(error);
    live_rows added = live_rows_in(&self->added);
    self->groups[key].rows = added.items[added.count - 1].record;
    return LARDER_OK;
}

static larder_status insert_missing(void *context, larder_error *error)
{
    insertion *self = context;
    live_fetcher *from = self->from;
    live_table *table = self->table;
    arena_reset(&table->scratch);
    self->added.size = 0;
    larder_status status = read_groups(from, table, self->keys, &self->groups, error);
    if (!status && from->settings.surrogate != SIZE_MAX && !from->previewed)
        status = live_track_surrogate(table, from->settings.surrogate, error);
    self->last_number = table->state.surrogate > from->previewed ? table->state.surrogate : from->previewed;
    for (size_t i = 0; !status && i < self->keys->count; i++) {
        self->inserted[i] = !self->groups[i].rows.size;
        if (self->inserted[i])
            status = add_row(self, i, error);
    }
    if (from->preview)
        return status;
    /* Under another index a new row may join a key that has rows. Otherwise what readers remember still holds. */
    if (!status && table->layout.index_count > 1)
        status = os_random(&table->state.stamp, error);
    if (!status)
        status = live_edit(table, (live_rows){0}, live_rows_in(&self->added), error);
    if (status == LARDER_DUPLICATE || status == LARDER_OVERLAP || status == LARDER_INVALID_KEY)
        error_prepend(error, "with the inserted rows, ");
    return status;
}

static larder_status insert(fetcher *base, size_t thread, const fetch_keys *keys, bool *inserted, candidates *found,
                            larder_error *error)
{
    live_fetcher *self = (live_fetcher *)base;
    insertion job = {.from = self, .keys = keys, .inserted = inserted};
    larder_status status = table_of(self, thread, &job.table, error);
    if (status)
        return status;
    kv *store = job.table->kv;
    status = (self->preview ? store->ops->view : store->ops->change)(store, insert_missing, &job, error);
    self->previewed = self->preview ? job.last_number : 0;
    buffer_release(&job.added);
    return status ? status : hand_over(job.groups, keys->count, found, error);
}

static void close_fetcher(fetcher *base)
{
    live_fetcher *self = (live_fetcher *)base;
    for (size_t i = 0; i < self->table_count; i++)
        live_close(&self->tables[i]);
    arena_release(&self->memory);
    free(self);
}

static larder_status bind_insert(live_fetcher *self, const reference_plan *plan, larder_error *error)
{
    const larder_layout *layout = &self->base.layout;
    const larder_index *index = &layout->indexes[self->base.index];
    schema columns = {0};
    larder_status status = schema_from_layout(&columns, layout, error);
    if (!status)
        status = insert_columns_bind(plan, &columns, index, self->base.name, &self->memory, &self->settings, error);
    schema_release(&columns);
    return status ? status : live_fit_settings(&self->settings, layout, &self->memory, error);
}

static larder_status set_up(live_fetcher *self, const reference_request *request, larder_error *error)
{
    const reference_plan *plan = request->plan;
    size_t threads = run_threads(request->control);
    self->tables = arena_array(&self->memory, threads, sizeof *self->tables);
    if (!self->tables)
        return fail_memory(error);
    self->table_count = threads;
    larder_status status = live_open(&self->tables[0], self->base.name, request->control->cancel, error);
    if (status)
        return status;
    if (plan->build.index_count)
        return fail(error, LARDER_BAD_CALL,
                    "the keys of %s were settled when it was built: --key, --duplicates and the like do not apply\n"
                    "Name the input's columns with --on, and choose among its indexes with --index.",
                    self->base.name);
    self->base.layout = self->tables[0].layout;
    self->base.is_small = self->tables[0].state.rows * self->base.layout.column_count <= SMALL_TABLE_VALUES;
    self->control = *request->control;
    self->whole_memory = plan->compiled.memory;
    self->may_read_whole = starts_with(self->base.name, live_format.prefix); /* Redis scans no faster than it finds */
    status = layout_choose_index(&self->base.layout, plan->index, self->base.name, &self->base.index, error);
    return status || !request->inserts ? status : bind_insert(self, plan, error);
}

larder_status live_reference_open(const reference_request *request, reference **opened, larder_error *error)
{
    static const fetcher_ops ops = {
        .fetch = fetch, .insert = insert, .version = version, .whole = whole, .close = close_fetcher};
    live_fetcher *self = malloc(sizeof *self);
    if (!self)
        return fail_memory(error);
    *self = (live_fetcher){.base = {.ops = &ops, .name = request->plan->location.text}, .preview = request->preview};
    larder_status status = set_up(self, request, error);
    if (!status)
        return fetched_open(request, &self->base, NULL, opened, error);
    close_fetcher(&self->base);
    return status;
}
