#include "write/index/readback.h"

#include "write/compressor.h"

/* Makes `bytes` at least the `size` from `offset` on. */
static larder_status read_up_to(readback *self, larder_writer *writer, uint64_t offset, size_t size,
                                larder_error *error)
{
    size_t have = self->bytes.size;
    if (size <= have)
        return LARDER_OK;
    void *room = lrd_extend(&self->bytes, size - have);
    return room ? lrd_output_read(&writer->output, offset + have, room, size - have, error) : lrd_fail_memory(error);
}

static larder_status read_plain(readback *self, larder_writer *writer, uint64_t offset, larder_error *error)
{
    enum { LIKELY_TEXT = 128 };
    size_t columns = writer->layout.column_count;
    size_t with_head = LONG_ENDS_AT + columns * sizeof(uint32_t) + LIKELY_TEXT;
    LRD_TRY(read_up_to(self, writer, offset, smaller(with_head, writer->rows_end - offset), error));
    LRD_TRY(read_up_to(self, writer, offset, row_size(self->bytes.data, columns), error));
    self->row = self->bytes.data;
    return LARDER_OK;
}

static larder_status read_compressed(readback *self, larder_writer *writer, uint64_t offset, larder_error *error)
{
    if (!decoder_holds(&self->decoder, offset)) {
        const block_format *format = lrd_compressor_format(writer->compressor);
        uint64_t number = offset >> format->shift;
        uint64_t extent[2];
        LRD_TRY(lrd_output_read(&writer->output, writer->stored_rows_end + number * BLOCK_ENTRY_SIZE, extent,
                                sizeof extent, error));
        LRD_TRY(read_up_to(self, writer, extent[0] + SEAL_SIZE, extent[1] - extent[0] - SEAL_SIZE, error));
        larder_status status = lrd_decode_block(&self->decoder, format, number, lrd_buffer_text(&self->bytes));
        if (status == LARDER_NO_MEMORY)
            return lrd_fail_memory(error);
        if (status != LARDER_OK)
            return lrd_fail(error, LARDER_SYSTEM, "the new cache does not read back as it was written");
    }
    self->row = self->decoder.rows.data + (offset - self->decoder.start);
    return LARDER_OK;
}

larder_status lrd_read_back(readback *self, larder_writer *writer, uint64_t offset, larder_error *error)
{
    if (self->offset == offset)
        return LARDER_OK;
    self->offset = 0;
    self->bytes.size = 0;
    LRD_TRY((writer->compressor ? read_compressed : read_plain)(self, writer, offset, error));
    self->offset = offset;
    return LARDER_OK;
}

void lrd_readback_release(readback *self)
{
    lrd_buffer_release(&self->bytes);
    lrd_decoder_release(&self->decoder);
}
