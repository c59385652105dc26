/* Seals rows, and finds their places in the indexes. Nothing here changes the writer. */
#include "write/pack.h"

#include <stdlib.h>

__attribute__((cold, noinline)) static larder_status refuse_key(larder_pack *pack, const larder_index *index,
                                                                const uint8_t *row, uint64_t line, larder_error *error)
{
    larder_error reason;
    row_key place;
    larder_status status = lrd_place_row(&pack->writer->layout, index, row, &pack->scratch, &place, &reason);
    if (status == LARDER_OK || status == LARDER_NULL_KEY || status == LARDER_NO_MEMORY)
        return lrd_fail_memory(error);
    return lrd_refuse_row(pack->writer, line, &reason, error);
}

/* Seals a row and adds its entries. */
ALWAYS_INLINE larder_status index_row(larder_pack *pack, size_t offset, uint64_t line, size_t *size,
                                      larder_error *error)
{
    const larder_layout *layout = &pack->writer->layout;
    uint8_t *row = pack->rows.data + offset;
    *size = row_size(row, layout->column_count);
    seal(pack->writer->hardware_crc, row, *size, 0);
    for (size_t i = 0; i < layout->index_count; i++) {
        const larder_index *index = &layout->indexes[i];
        entry_shape shape = shape_of(index);
        uint64_t digest = shape.digest ? XXH3_64bits(row, *size) : 0;
        row_key place;
        larder_status status = place_row(layout, index, row, &pack->scratch, &place);
        if (status == LARDER_NULL_KEY)
            continue;
        if (UNLIKELY(status != LARDER_OK))
            return refuse_key(pack, index, row, line, error);
        if (!entry_put(&pack->entries[i], shape, &(entry){place, offset, line, digest}))
            return lrd_fail_memory(error);
    }
    return LARDER_OK;
}

/* Rows as the caller has them: values, or else CSV. */
typedef struct {
    const larder_text *values;
    const char *text;
    const uint32_t *starts;
    const uint64_t *lines;
} given_rows;

/* Rows are encoded some at a time before they are read again, since a load cannot be served by several fresh stores. */
__attribute__((flatten)) static larder_status add_some(larder_pack *pack, const given_rows *given, size_t first,
                                                       size_t count, larder_error *error)
{
    size_t offset = pack->rows.size;
    size_t field = first * pack->writer->layout.column_count;
    const uint64_t *line = given->lines + first;
    larder_status status = given->values ? lrd_encode_values(pack, given->values + field, line, count, error)
                                         : lrd_encode_csv(pack, given->text, given->starts + field, line, count, error);
    /* The earliest row's fault is the one to report. */
    for (size_t size = 0; offset < pack->rows.size; offset += size)
        LRD_TRY(index_row(pack, offset, *line++, &size, error));
    return status;
}

static larder_status add_all_or_none(larder_pack *pack, const given_rows *given, size_t count, larder_error *error)
{
    enum { SOME = 32 };
    size_t rows_size = pack->rows.size;
    size_t entries_sizes[LARDER_MAX_INDEXES];
    size_t index_count = pack->index_count;
    for (size_t i = 0; i < index_count; i++)
        entries_sizes[i] = pack->entries[i].size;
    larder_status status = LARDER_OK;
    for (size_t first = 0; first < count && status == LARDER_OK; first += SOME)
        status = add_some(pack, given, first, smaller(count - first, SOME), error);
    if (status != LARDER_OK) {
        pack->rows.size = rows_size;
        for (size_t i = 0; i < index_count; i++)
            pack->entries[i].size = entries_sizes[i];
    }
    return status;
}

larder_status larder_pack_add(larder_pack *pack, const larder_text *values, const uint64_t *lines, size_t count,
                              larder_error *error)
{
    return add_all_or_none(pack, &(given_rows){.values = values, .lines = lines}, count, error);
}

larder_status larder_pack_add_csv(larder_pack *pack, const char *text, const uint32_t *starts, const uint64_t *lines,
                                  size_t count, larder_error *error)
{
    return add_all_or_none(pack, &(given_rows){.text = text, .starts = starts, .lines = lines}, count, error);
}

larder_status larder_pack_open(larder_writer *writer, larder_pack **pack, larder_error *error)
{
    *pack = NULL;
    larder_pack *self = calloc(1, sizeof *self + writer->layout.index_count * sizeof *self->entries);
    if (!self || !lrd_extend(&self->ends, writer->layout.column_count * sizeof(uint32_t))) {
        free(self);
        return lrd_fail_memory(error);
    }
    self->writer = writer;
    self->index_count = writer->layout.index_count;
    *pack = self;
    return LARDER_OK;
}

void larder_pack_close(larder_pack *pack)
{
    if (!pack)
        return;
    for (size_t i = 0; i < pack->index_count; i++)
        lrd_buffer_release(&pack->entries[i]);
    lrd_buffer_release(&pack->rows);
    lrd_buffer_release(&pack->ends);
    lrd_buffer_release(&pack->scratch);
    free(pack);
}
