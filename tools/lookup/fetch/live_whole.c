/* The groups are read in the table's own order, each few in a transaction of their own, so no writer is held up. */
#include "lookup/fetch/live_whole.h"

#include <stdatomic.h>

#include "lookup/build.h"
#include "table/cache/cache.h"

enum { INDEXING_BYTES = 48 }; /* for each row, at the height of a build */

typedef struct {
    source base;
    live_table *table;
    live_state state; /* at the start */
    size_t memory;
    kv_scan scan;
    atomic_uint_fast64_t rows;
    atomic_uint_fast64_t bytes;
} group_source;

static larder_status cut(source *base, batch *into, bool *done, larder_error *error)
{
    group_source *self = (group_source *)base;
    *done = self->scan.is_done;
    if (*done)
        return LARDER_OK;
    larder_status status = live_scan_step(self->table, &self->scan, &into->raw, &into->scratch, error);
    if (!status && self->table->state.stamp != self->state.stamp)
        return fail(error, LARDER_REFUSED, "%s has changed", base->name);
    return status;
}

static larder_status check_size(group_source *self, const rows *added, larder_error *error)
{
    uint64_t size = added->text.size + added->count * INDEXING_BYTES;
    uint64_t count = atomic_fetch_add(&self->rows, added->count) + added->count;
    uint64_t bytes = atomic_fetch_add(&self->bytes, size) + size;
    if (bytes > self->memory || (count && bytes / count * self->state.rows > self->memory))
        return fail(error, LARDER_LIMIT, "%s is too large to hold", self->base.name);
    return LARDER_OK;
}

static larder_status parse(source *base, batch *chunk, larder_error *error)
{
    group_source *self = (group_source *)base;
    const kv_entry *entries = (const kv_entry *)(const void *)chunk->raw.data;
    larder_text *values = arena_alloc(&chunk->scratch, base->schema.count * sizeof *values);
    larder_status status = values ? LARDER_OK : fail_memory(error);
    for (size_t i = 0; !status && i < chunk->raw.size / sizeof *entries; i++) {
        live_group group = {0};
        status = live_decode_group(self->table, entries[i], &group, error);
        status = status ? status : live_add_rows(self->table, group.rows, &chunk->rows, values, error);
    }
    return status ? status : check_size(self, &chunk->rows, error);
}

larder_status live_compile_whole(live_table *table, size_t index, size_t memory, const run_control *control,
                                 larder_cache **cache, larder_error *error)
{
    static const source_ops ops = {.cut = cut, .parse = parse};
    group_source groups = {.base = {.ops = &ops, .name = table->name, .line_name = "fetched row"},
                           .table = table,
                           .state = table->state,
                           .memory = memory,
                           .scan = live_scan_start(index)};
    location target = {.text = table->name, .custom = &memory_cache_format, .custom_context = (void *)cache};
    run_control quietly = {.threads = control->threads, .cancel = control->cancel};
    bound_layout bound = {0};
    larder_status status = schema_from_layout(&groups.base.schema, &table->layout, error);
    if (!status)
        status = layout_make(&groups.base.schema, &table->layout.indexes[index], 1, NULL, &bound, error);
    if (!status)
        status = build_table(&groups.base, &bound, &target, &(store_options){0}, &quietly, &(copy_result){0}, error);
    layout_release(&bound);
    schema_release(&groups.base.schema);
    buffer_release(&groups.scan.position);
    return status;
}
