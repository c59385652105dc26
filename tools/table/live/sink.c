/*
 * The rows are first built into a temporary cache file, so that they pass its very checks. They are then sorted by the
 * names of their groups, since LMDB takes entries in order many times faster.
 */
#include "table/live/sink.h"

#include <stdlib.h>

#include "table/cache/cache.h"
#include "table/live/sorter.h"
#include "table/live/table.h"

enum { CANCEL_STEP = 4096 };

typedef struct {
    sink base;
    sink_ops ops;
    const store_options *store;
    store_options bounded;
    location temporary;
    sink *compiler;
    larder_cache *cache;
    live_table table;
    sorter by_name; /* a row's number and its record, under each index */
    buffer name;
    buffer numbers;
    buffer records;
} live_sink;

static larder_status encode(sink *base, const view *from, sink_part *part, larder_error *error)
{
    sink *compiler = ((live_sink *)base)->compiler;
    return compiler->ops->encode(compiler, from, part, error);
}

static larder_status seal(sink *base, sink_part *part, larder_error *error)
{
    sink *compiler = ((live_sink *)base)->compiler;
    return compiler->ops->seal ? compiler->ops->seal(compiler, part, error) : LARDER_OK;
}

static larder_status write_part(sink *base, sink_part *part, larder_error *error)
{
    sink *compiler = ((live_sink *)base)->compiler;
    return compiler->ops->write(compiler, part, error);
}

static larder_status sort_row(live_sink *self, uint64_t number, larder_error *error)
{
    live_table *table = &self->table;
    char bytes[NUMBER_SIZE];
    self->records.size = 0;
    record_append(&self->records, table->values, table->layout.column_count);
    larder_status status = self->records.failed ? fail_memory(error) : LARDER_OK;
    for (size_t index = 0; !status && index < table->layout.index_count; index++) {
        larder_text name = {0};
        status = live_name_row(table, index, number, &name, error);
        if (!status && name.size)
            status = sorter_add(&self->by_name, name, number_put(bytes, number), buffer_text(&self->records), error);
    }
    return status;
}

static larder_status sort_slice(live_sink *self, larder_cursor *cursor, size_t slice, larder_error *error)
{
    live_table *table = &self->table;
    larder_match matches[256];
    size_t count;
    larder_status status = larder_scan(cursor, slice);
    while (!status && !(status = larder_next(cursor, matches, COUNT_OF(matches), &count)) && count) {
        for (size_t i = 0; i < count; i++) {
            for (size_t column = 0; column < table->layout.column_count; column++)
                table->values[column] = larder_value(cursor, matches[i].row, column);
            if ((status = sort_row(self, matches[i].probe + 1, error)))
                return status;
        }
    }
    if (status)
        *error = *larder_cursor_error(cursor);
    return status;
}

static larder_status sort_rows(live_sink *self, larder_error *error)
{
    live_table *table = &self->table;
    const larder_info *info = larder_cache_info(self->cache);
    table->layout = info->layout;
    table->source = info->source;
    table->state = (live_state){
        .rows = info->rows, .next_row = info->rows + 1, .changed = info->built, .surrogate_column = SIZE_MAX};
    table->values = arena_array(&table->memory, info->layout.column_count, sizeof *table->values);
    larder_cursor *cursor = NULL;
    larder_status status = table->values ? larder_cursor_open(self->cache, 0, &cursor, error) : fail_memory(error);
    for (size_t slice = 0; !status && slice < larder_slice_count(self->cache); slice++)
        status = is_cancelled(table->cancel) ? fail_cancelled(error) : sort_slice(self, cursor, slice, error);
    larder_cursor_close(cursor);
    return status ? status : os_random(&table->state.stamp, error);
}

/* It connects afresh, since the source may have taken longer than a server keeps an idle connection. */
static larder_status prepare(sink *base, larder_error *error)
{
    live_sink *self = (live_sink *)base;
    sink *compiler = self->compiler;
    cancel_check cancel = self->table.cancel;
    uint64_t old_rows = 0;
    larder_status status = compiler->ops->prepare(compiler, error);
    if (!status)
        status = compiler->ops->commit(compiler, error);
    live_close(&self->table);
    if (!status)
        status = live_open_to_replace(&self->table, base->name, cancel, &old_rows, error);
    if (!status)
        status = store_check_gates(self->store, base->name, old_rows, base->rows, error);
    return status ? status : sort_rows(self, error);
}

/* Writes the group that begins with `row`, and leaves there the first row of the next. */
static larder_status write_group(live_sink *self, kv_entry *row, larder_error *error)
{
    larder_status status = LARDER_OK;
    self->name.size = self->numbers.size = self->records.size = 0;
    buffer_append(&self->name, row->name.data, row->name.size);
    while (!status && row->name.data && text_equal(row->name, buffer_text(&self->name))) {
        buffer_append(&self->numbers, row->value.data, NUMBER_SIZE);
        buffer_append(&self->records, row->value.data + NUMBER_SIZE, row->value.size - NUMBER_SIZE);
        status = sorter_next(&self->by_name, row, error);
    }
    if (self->name.failed || self->numbers.failed || self->records.failed)
        return fail_memory(error);
    live_group group = {buffer_text(&self->numbers), buffer_text(&self->records)};
    return status ? status : live_write_group(&self->table, buffer_text(&self->name), group, error);
}

static larder_status fill(void *context, larder_error *error)
{
    live_sink *self = context;
    kv_entry row = {0};
    larder_status status = sorter_rewind(&self->by_name, error);
    if (!status)
        status = sorter_next(&self->by_name, &row, error);
    for (size_t i = 0; !status && row.name.data; i++)
        status = i % CANCEL_STEP == 0 && is_cancelled(self->table.cancel) ? fail_cancelled(error)
                                                                          : write_group(self, &row, error);
    return status ? status : live_write_description(&self->table, error);
}

static larder_status commit(sink *base, larder_error *error)
{
    enum { ENTRY_OVERHEAD = 48 };
    live_sink *self = (live_sink *)base;
    const larder_info *info = larder_cache_info(self->cache);
    size_t size = (size_t)(info->rows_size + info->rows * ENTRY_OVERHEAD) * info->layout.index_count;
    return self->table.kv->ops->replace(self->table.kv, size, fill, self, error);
}

static void close_sink(sink *base)
{
    live_sink *self = (live_sink *)base;
    live_close(&self->table);
    sink_close(self->compiler);
    larder_close(self->cache);
    sorter_release(&self->by_name);
    buffer_release(&self->name);
    buffer_release(&self->numbers);
    buffer_release(&self->records);
    free(self);
}

static larder_status open_compiler(live_sink *self, sink_request request, larder_error *error)
{
    self->temporary =
        (location){.text = self->base.name, .custom = &memory_cache_format, .custom_context = (void *)&self->cache};
    self->bounded = *request.store;
    self->bounded.memory = self->bounded.memory ? self->bounded.memory : larder_default_memory();
    request.location = &self->temporary;
    request.store = &self->bounded;
    return sink_open(&request, &self->compiler, error);
}

larder_status live_open_sink(const sink_request *request, sink **opened, larder_error *error)
{
    if (request->store->compression)
        return fail(error, LARDER_BAD_CALL, "--compress applies to a cache file, not to a live or Redis table");
    live_sink *self = calloc(1, sizeof *self);
    if (!self)
        return fail_memory(error);
    const char *name = request->location->text;
    self->ops = (sink_ops){
        .encode = encode, .seal = seal, .write = write_part, .prepare = prepare, .commit = commit, .close = close_sink};
    self->base = (sink){.ops = &self->ops, .name = name, .commits_first = true};
    *opened = &self->base;
    self->store = request->store;
    size_t memory = self->store->memory;
    self->by_name.memory = memory && memory / 2 < SORTER_MEMORY ? memory / 2 : SORTER_MEMORY;
    /* A target that cannot be used should say so before the source is read. */
    uint64_t old_rows;
    larder_status status = live_open_to_replace(&self->table, name, request->cancel, &old_rows, error);
    if (!status)
        status = open_compiler(self, *request, error);
    if (!status)
        self->ops.release_state = self->compiler->ops->release_state;
    return status;
}
