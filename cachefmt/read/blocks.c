#include "read/blocks.h"

#include <stdlib.h>

#include "format/file.h"
#include "format/row.h"

/* A cursor that has decoded one block in this many is likely to come back to them. */
enum { LONG_RUN_SHARE = 32, MOST_BLOCK_OVERHEAD = 8 << 20 };

static larder_status decompress(block_decoder *self, const block_format *format, larder_text block)
{
    unsigned long long size = ZSTD_getFrameContentSize(block.data, block.size);
    /* By column, rows take at most twice the room that they do as rows. */
    if (size > LARDER_MAX_ROW_SIZE + MOST_BLOCK_OVERHEAD || size > 2 * format->rows_end)
        return LARDER_DAMAGED;
    if (!self->context)
        self->context = ZSTD_createDCtx();
    if (!self->context || !lrd_refill(&self->columns, size))
        return LARDER_NO_MEMORY;
    size_t made =
        ZSTD_decompress_usingDDict(self->context, self->columns.data, size, block.data, block.size, format->dictionary);
    return made == size ? LARDER_OK : LARDER_DAMAGED;
}

/* Where the next size and the next field of each column are. */
typedef struct {
    const uint8_t *field;
    const uint32_t *size;
} column_position;

ALWAYS_INLINE void copy_field(uint8_t *out, const uint8_t *field, size_t size)
{
    enum { STEP = 2 * VECTOR_SIZE };
    memcpy(out, field, STEP);
    if (UNLIKELY(size > STEP))
        memcpy(out, field, size);
    out[size] = ',';
}

static uint8_t *join_row(uint8_t *row, unsigned form, column_position *positions, uint32_t *ends, size_t columns)
{
    uint8_t *text = row + row_head_size(form, columns);
    uint32_t end = 0;
    for (size_t i = 0; i < columns; i++) {
        uint32_t size = *positions[i].size++;
        copy_field(text + end, positions[i].field, size);
        positions[i].field += size;
        end += size + 1;
        ends[i] = end;
    }
    store(row, 0, SEAL_SIZE);
    row_put_head(row, form, ends, 0, columns);
    return text + end;
}

/* Reads the sizes, and finds where each column's fields start. Returns the size of all fields, or SIZE_MAX. */
static size_t find_columns(byte_reader *block, size_t rows, size_t columns, uint32_t *sizes, column_position *positions)
{
    uint64_t all_sizes = 0;
    for (size_t i = 0; i < rows * columns; i++) {
        uint64_t size = take_varint(block);
        all_sizes |= size;
        sizes[i] = (uint32_t)size;
    }
    if (block->failed || all_sizes > UINT32_MAX)
        return SIZE_MAX;
    size_t total = 0;
    for (size_t column = 0; column < columns; column++) {
        uint64_t column_size = 0;
        for (size_t row = 0; row < rows; row++)
            column_size += sizes[column * rows + row];
        positions[column] = (column_position){take_bytes(block, column_size), sizes + column * rows};
        total += column_size;
    }
    return block->failed || block->at != block->end ? SIZE_MAX : total;
}

static larder_status join_rows(block_decoder *self, byte_reader *block, size_t columns)
{
    uint64_t rows = take_varint(block);
    const uint8_t *forms = take_bytes(block, rows);
    if (!forms || !rows || rows * columns > (size_t)(block->end - block->at))
        return LARDER_DAMAGED;
    column_position *positions =
        lrd_refill(&self->workings, columns * (sizeof *positions + (rows + 1) * sizeof(uint32_t)));
    if (!positions)
        return LARDER_NO_MEMORY;
    uint32_t *ends = (uint32_t *)(positions + columns);
    size_t size = find_columns(block, rows, columns, ends + columns, positions);
    if (size == SIZE_MAX)
        return LARDER_DAMAGED;
    for (size_t row = 0; row < rows; row++) {
        if (!row_form_is_known(forms[row]))
            return LARDER_DAMAGED;
        size += row_head_size(forms[row], columns) + columns;
    }
    uint8_t *out = lrd_refill(&self->rows, size);
    if (!out)
        return LARDER_NO_MEMORY;
    for (size_t row = 0; row < rows; row++)
        out = join_row(out, forms[row], positions, ends, columns);
    return LARDER_OK;
}

larder_status lrd_decode_block(block_decoder *self, const block_format *format, uint64_t number, larder_text block)
{
    self->rows.size = 0;
    self->decoded++;
    LRD_TRY(decompress(self, format, block));
    byte_reader columns = reader_of(lrd_buffer_text(&self->columns));
    uint64_t lead = take_varint(&columns);
    self->start = (number << format->shift) + lead;
    if (lead >> format->shift || self->start >= format->rows_end)
        return LARDER_DAMAGED;
    LRD_TRY(join_rows(self, &columns, format->columns));
    if (self->rows.size <= format->rows_end - self->start)
        return LARDER_OK;
    self->rows.size = 0;
    return LARDER_DAMAGED;
}

void lrd_decoder_release(block_decoder *self)
{
    ZSTD_freeDCtx(self->context);
    lrd_buffer_release(&self->columns);
    lrd_buffer_release(&self->workings);
    lrd_buffer_release(&self->rows);
}

larder_status lrd_load_block(const larder_cache *cache, block_decoder *decoder, uint64_t number, larder_error *error)
{
    uint64_t entry_at = cache->stored_rows_end + number * BLOCK_ENTRY_SIZE;
    uint64_t start = load(cache->bytes + entry_at, BLOCK_ENTRY_SIZE);
    uint64_t end = load(cache->bytes + entry_at + BLOCK_ENTRY_SIZE, BLOCK_ENTRY_SIZE);
    if (end > cache->stored_rows_end || start >= end || end - start <= SEAL_SIZE)
        return lrd_damaged(cache, error, "block table", entry_at);
    prefetch_lines(cache->bytes, start, smaller(end - start, LRD_PAGE / 2));
    /* The seal vouches for the table too: no other bytes are sealed with this number. */
    larder_status status = LARDER_DAMAGED;
    if (is_sealed(cache->hardware_crc, cache->bytes + start, end - start, number)) {
        larder_text block = {(const char *)cache->bytes + start + SEAL_SIZE, end - start - SEAL_SIZE};
        status = lrd_decode_block(decoder, &cache->blocks->format, number, block);
    }
    if (status == LARDER_NO_MEMORY)
        return lrd_fail_memory(error);
    return status == LARDER_OK ? LARDER_OK : lrd_damaged(cache, error, "block", start);
}

static void map_mirror(lrd_blocks *self)
{
    size_t rows_size = divide_up(self->format.rows_end + LRD_SLACK, LRD_HUGE_PAGE) * LRD_HUGE_PAGE;
    size_t borders_size = (self->count + 1) * sizeof *self->borders;
    size_t tables_size = divide_up(borders_size + self->count + rows_size / LRD_PAGE, LRD_HUGE_PAGE) * LRD_HUGE_PAGE;
    self->mapped_size = rows_size + tables_size;
    self->mirror = lrd_os_map_zeros(self->mapped_size);
    if (!self->mirror)
        return;
    self->borders = (_Atomic uint64_t *)(self->mirror + rows_size);
    self->states = (_Atomic uint8_t *)(self->mirror + rows_size + borders_size);
    self->touched = self->states + self->count;
    if (rows_size > LRD_HUGE_PAGE && rows_size <= self->limit)
        lrd_os_prefer_huge_pages(self->mirror, rows_size);
}

larder_status lrd_blocks_open(larder_cache *cache, unsigned shift, larder_text dictionary, larder_error *error)
{
    lrd_blocks *self = cache->blocks = calloc(1, sizeof *self);
    if (!self)
        return lrd_fail_memory(error);
    if (dictionary.size) {
        self->dictionary = ZSTD_createDDict(dictionary.data, dictionary.size);
        if (!self->dictionary)
            return lrd_fail(error, LARDER_NO_MEMORY, "out of memory, or %s has a dictionary that zstd cannot read",
                            cache->name.text);
    }
    self->format = (block_format){self->dictionary, cache->columns, shift, cache->rows_end};
    self->count = block_count(cache->rows_end, shift);
    self->limit = cache->decoded_limit ? cache->decoded_limit : lrd_os_fair_memory();
    atomic_init(&self->resident, 0);
    map_mirror(self);
    cache->row_base = self->mirror;
    return LARDER_OK;
}

void lrd_blocks_close(lrd_blocks *self)
{
    if (!self)
        return;
    ZSTD_freeDDict(self->dictionary);
    lrd_os_unmap(self->mirror, self->mapped_size);
    free(self);
}

/* Counts the pages that the bytes would newly take, unless the limit is reached. */
static bool admit(lrd_blocks *self, uint64_t start, size_t size)
{
    if (self->format.rows_end <= self->limit)
        return true;
    if (atomic_load_explicit(&self->resident, memory_order_relaxed) + size > self->limit)
        return false;
    for (uint64_t page = start / LRD_PAGE; page <= (start + size - 1) / LRD_PAGE; page++)
        if (!atomic_exchange_explicit(&self->touched[page], 1, memory_order_relaxed))
            atomic_fetch_add_explicit(&self->resident, LRD_PAGE, memory_order_relaxed);
    return true;
}

/* A forged block could reach into its neighbours, and so change rows that were checked and handed out. */
static bool agree_on_borders(lrd_blocks *self, uint64_t start, uint64_t end)
{
    uint64_t first = start >> self->format.shift;
    for (uint64_t block = first; block <= larger(first + 1, end >> self->format.shift); block++) {
        uint64_t known = 0;
        uint64_t border = block == first ? start : end;
        if (!atomic_compare_exchange_strong(&self->borders[block], &known, border) && known != border)
            return false;
    }
    return true;
}

void lrd_offer_block(lrd_blocks *self, const block_decoder *decoder)
{
    if (!self->mirror || decoder->decoded <= self->count / LONG_RUN_SHARE ||
        !admit(self, decoder->start, decoder->rows.size))
        return;
    _Atomic uint8_t *state = &self->states[decoder->start >> self->format.shift];
    uint8_t absent = BLOCK_ABSENT;
    if (!atomic_compare_exchange_strong(state, &absent, BLOCK_CLAIMED) ||
        !agree_on_borders(self, decoder->start, decoder->start + decoder->rows.size))
        return;
    memcpy(self->mirror + decoder->start, decoder->rows.data, decoder->rows.size);
    atomic_store_explicit(state, BLOCK_MIRRORED, memory_order_release);
}
