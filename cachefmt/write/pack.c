/* Encoding rows, and finding their places in the indexes. Nothing here touches the writer. */
#include <inttypes.h>
#include <stdlib.h>

#include "write/writer.h"

ALWAYS_INLINE unsigned special_bits(byte_vector bytes)
{
    return vector_bits((byte_vector)((bytes == ',') | (bytes == '"') | (bytes == '\n') | (bytes == '\r')));
}

/* Copies a value that is not empty, and returns whether it needs quotes. Reads nothing outside it. */
ALWAYS_INLINE bool copy_value(uint8_t *out, const char *value, size_t size)
{
    if (size >= VECTOR_SIZE) {
        unsigned specials = 0;
        for (size_t at = 0; at + VECTOR_SIZE < size; at += VECTOR_SIZE) {
            specials |= special_bits(vector_load(value + at));
            memcpy(out + at, value + at, VECTOR_SIZE);
        }
        memcpy(out + size - VECTOR_SIZE, value + size - VECTOR_SIZE, VECTOR_SIZE);
        return specials | special_bits(vector_load(value + size - VECTOR_SIZE));
    }
    if (size >= 4) {
        /* Four overlapping words cover any size from 4 to 15, with no branch. */
        size_t step = size >> 3 << 2;
        const size_t places[4] = {0, step, size - 4 - step, size - 4};
        uint64_t words[4];
        for (size_t i = 0; i < 4; i++) {
            words[i] = load(value + places[i], 4);
            store(out + places[i], words[i], 4);
        }
        return special_bits((byte_vector)(word_vector){words[0] | words[1] << 32, words[2] | words[3] << 32});
    }
    uint64_t first = out[0] = (uint8_t)value[0];
    uint64_t middle = out[size / 2] = (uint8_t)value[size / 2];
    uint64_t last = out[size - 1] = (uint8_t)value[size - 1];
    return special_bits((byte_vector)(word_vector){first | middle << 8 | last << 16, 0});
}

/* Writes the fields and their ends, and returns the row's form. */
ALWAYS_INLINE unsigned put_fields(uint8_t *text, uint32_t *ends, const larder_text *values, size_t columns)
{
    bool inner_quotes = false;
    size_t end = 0;
    for (size_t i = 0; i < columns; i++) {
        larder_text value = values[i];
        if (value.data && UNLIKELY(!value.size || copy_value(text + end, value.data, value.size))) {
            text[end++] = '"';
            memcpy(text + end, value.data, value.size);
            inner_quotes = inner_quotes || memchr(value.data, '"', value.size);
            text[end++ + value.size] = '"';
        }
        end += value.data ? value.size : 0;
        text[end++] = ',';
        ends[i] = (uint32_t)end;
    }
    return row_form_for(end, inner_quotes);
}

static larder_status refuse_row(const larder_writer *writer, uint64_t line, const larder_error *reason,
                                larder_error *error)
{
    lrd_blame_source(writer, reason->status, error);
    lrd_error_append(error, "%s %" PRIu64 ": %s", writer->options.line_name, line, reason->message);
    return reason->status;
}

__attribute__((cold, noinline)) static larder_status check_sizes(const larder_writer *writer, const larder_text *values,
                                                                 uint64_t line, larder_error *error)
{
    larder_error reason = {0};
    size_t total = 0;
    for (size_t i = 0; i < writer->layout.column_count && reason.status == LARDER_OK; i++) {
        size_t size = values[i].data ? values[i].size : 0;
        total += size;
        if (size > LARDER_MAX_FIELD_SIZE)
            lrd_error_set(&reason, LARDER_LIMIT, "column %s has %zu bytes; the limit for a field is 256 MiB",
                          lrd_show_string(writer->layout.columns[i].name).text, size);
        else if (total > LARDER_MAX_ROW_SIZE)
            lrd_error_set(&reason, LARDER_LIMIT, "the row is larger than the limit of 1 GiB");
    }
    return reason.status == LARDER_OK ? LARDER_OK : refuse_row(writer, line, &reason, error);
}

/* Encodes a row past the end of the pack's rows. */
ALWAYS_INLINE larder_status encode_row(larder_pack *pack, const larder_text *values, uint64_t line, size_t *size,
                                       larder_error *error)
{
    size_t columns = pack->writer->layout.column_count;
    size_t total = 0;
    size_t any_size = 0;
    for (size_t i = 0; i < columns; i++) {
        size_t value_size = values[i].data ? values[i].size : 0;
        total += value_size;
        any_size |= value_size;
    }
    if (UNLIKELY((any_size | total) > LARDER_MAX_FIELD_SIZE))
        LRD_TRY(check_sizes(pack->writer, values, line, error));
    uint8_t *row = lrd_reserve(&pack->rows, LONG_ENDS_AT + columns * (sizeof(uint32_t) + sizeof "\"\",") + total);
    if (!row)
        return lrd_fail_memory(error);

    /* Quotes seldom change the form, so the text goes where it would be without any. */
    uint32_t *ends = (uint32_t *)pack->ends.data;
    size_t guessed_head = row_head_size(row_form_for(total + columns, false), columns);
    unsigned form = put_fields(row + guessed_head, ends, values, columns);
    size_t head = row_head_size(form, columns);
    if (UNLIKELY(head != guessed_head))
        memmove(row + head, row + guessed_head, ends[columns - 1]);
    row_put_head(row, form, ends, columns);
    *size = head + ends[columns - 1];
    return LARDER_OK;
}

__attribute__((cold, noinline)) static larder_status refuse_key(larder_pack *pack, const larder_index *index,
                                                                row_view row, uint64_t line, larder_error *error)
{
    larder_error reason;
    row_key place;
    larder_status status = lrd_place_row(&pack->writer->layout, index, row, &pack->scratch, &place, &reason);
    if (status == LARDER_OK || status == LARDER_NULL_KEY || status == LARDER_NO_MEMORY)
        return lrd_fail_memory(error);
    return refuse_row(pack->writer, line, &reason, error);
}

/* Seals a row and adds its entries. */
ALWAYS_INLINE larder_status index_row(larder_pack *pack, size_t offset, uint64_t line, size_t *size,
                                      larder_error *error)
{
    const larder_layout *layout = &pack->writer->layout;
    uint8_t *row = pack->rows.data + offset;
    *size = row_size(row, layout->column_count);
    seal(pack->writer->hardware_crc, row, *size, 0);
    row_view view = row_open(row, layout->column_count);
    for (size_t i = 0; i < layout->index_count; i++) {
        const larder_index *index = &layout->indexes[i];
        entry_shape shape = shape_of(index);
        uint64_t digest = shape.digest ? XXH3_64bits(row, *size) : 0;
        larder_text key = shape.bounds ? (larder_text){NULL, 0} : key_in_place(index, view);
        row_key place;
        larder_status status = key.data ? LARDER_OK : lrd_place_row(layout, index, view, &pack->scratch, &place, NULL);
        if (status == LARDER_NULL_KEY)
            continue;
        if (UNLIKELY(status != LARDER_OK))
            return refuse_key(pack, index, view, line, error);
        if (!(key.data ? entry_put(&pack->entries[i], shape, &(entry){{.key = key}, offset, line, digest})
                       : entry_put(&pack->entries[i], shape, &(entry){place, offset, line, digest})))
            return lrd_fail_memory(error);
    }
    return LARDER_OK;
}

/* Rows are encoded some at a time before they are read again, since a load cannot be served by several fresh stores. */
static larder_status add_some(larder_pack *pack, const larder_text *values, const uint64_t *lines, size_t count,
                              larder_error *error)
{
    size_t offset = pack->rows.size;
    size_t encoded = 0;
    size_t size = 0;
    larder_status status = LARDER_OK;
    for (; encoded < count; encoded++, values += pack->writer->layout.column_count) {
        status = encode_row(pack, values, lines[encoded], &size, error);
        if (status != LARDER_OK)
            break;
        pack->rows.size += size;
    }
    /* The earliest row's fault is the one to report. */
    for (size_t i = 0; i < encoded; i++, offset += size)
        LRD_TRY(index_row(pack, offset, lines[i], &size, error));
    return status;
}

larder_status larder_pack_add(larder_pack *pack, const larder_text *values, const uint64_t *lines, size_t count,
                              larder_error *error)
{
    enum { SOME = 32 };
    const larder_layout *layout = &pack->writer->layout;
    size_t rows_size = pack->rows.size;
    size_t entries_sizes[LARDER_MAX_INDEXES];
    size_t index_count = layout->index_count;
    for (size_t i = 0; i < index_count; i++)
        entries_sizes[i] = pack->entries[i].size;
    larder_status status = LARDER_OK;
    for (size_t first = 0; first < count && status == LARDER_OK; first += SOME)
        status =
            add_some(pack, values + first * layout->column_count, lines + first, smaller(count - first, SOME), error);
    if (status != LARDER_OK) {
        pack->rows.size = rows_size;
        for (size_t i = 0; i < index_count; i++)
            pack->entries[i].size = entries_sizes[i];
    }
    return status;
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
