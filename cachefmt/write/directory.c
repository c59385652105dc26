/* The parts of a file that describe the others: the slice table, the directory and the header. */
#include "format/content_id.h"
#include "write/compressor.h"
#include "write/writer.h"

static const uint8_t zeros[TRAILER_SIZE];

larder_status lrd_write_slices(larder_writer *writer, larder_error *error)
{
    const slice_start *slices = (const slice_start *)writer->slices.data;
    size_t count = writer->slices.size / sizeof *slices;
    for (size_t i = 0; i < count; i++) {
        uint8_t bytes[SLICE_ENTRY_SIZE];
        store(bytes + SLICE_START_AT, slices[i].offset, 8);
        store(bytes + SLICE_END_AT, i + 1 < count ? slices[i + 1].offset : writer->rows_end, 8);
        store(bytes + SLICE_FIRST_ROW_AT, slices[i].row, 8);
        seal(writer->hardware_crc, bytes, sizeof bytes, output_size(&writer->output));
        LRD_TRY(lrd_output_put(&writer->output, bytes, sizeof bytes, error));
    }
    return lrd_output_put(&writer->output, zeros, -output_size(&writer->output) % BUCKET_SIZE, error);
}

static void put_about(larder_writer *writer, lrd_buffer *body)
{
    XXH128_canonical_t id;
    body->failed |= !lrd_content_id(&writer->digest, &writer->layout, &id);
    lrd_put(body, id.digest, ID_BYTES);
    lrd_put_varint(body, (uint64_t)writer->options.built);
    lrd_put_string(body, writer->options.source);
    lrd_put_string(body, KEY_UNICODE_VERSION);
}

static void put_columns(const larder_layout *layout, lrd_buffer *body)
{
    lrd_put_varint(body, layout->column_count);
    for (const larder_column *column = layout->columns; column < layout->columns + layout->column_count; column++) {
        lrd_put_string(body, column->name);
        lrd_put_varint(body, column->type);
        lrd_put_varint(body, column->notation);
        lrd_put_varint(body, column->precision);
        lrd_put_varint(body, column->scale);
        lrd_put_string(body, column->native);
    }
}

static void put_rows(const larder_writer *writer, lrd_buffer *body)
{
    lrd_put_varint(body, writer->row_count);
    lrd_put_varint(body, writer->rows_end - HEADER_SIZE);
    lrd_put_varint(body, writer->slices.size / sizeof(slice_start));
    lrd_put_text(body, writer->compressor ? lrd_compressor_description(writer->compressor) : (larder_text){NULL, 0});
}

static void put_index(const larder_writer *writer, size_t number, lrd_buffer *body)
{
    const index_build *build = &writer->builds[number];
    lrd_put_definition(body, &writer->layout.indexes[number]);
    lrd_put_varint(body, INDEX_SEED);
    lrd_put_varint(body, build->keys);
    lrd_put_varint(body, build->shard_count);
    lrd_put(body, build->shards.data, build->shards.size);
}

static void end_section(lrd_buffer *directory, unsigned kind, lrd_buffer *body)
{
    lrd_put_varint(directory, kind);
    lrd_put_varint(directory, SECTION_REQUIRED);
    lrd_put_text(directory, lrd_buffer_text(body));
    directory->failed |= body->failed;
    body->size = 0;
}

static void put_directory(larder_writer *writer, lrd_buffer *directory)
{
    lrd_buffer body = {0};
    lrd_put(directory, zeros, SEAL_SIZE);
    put_about(writer, &body);
    end_section(directory, SECTION_ABOUT, &body);
    put_columns(&writer->layout, &body);
    end_section(directory, SECTION_COLUMNS, &body);
    put_rows(writer, &body);
    end_section(directory, SECTION_ROWS, &body);
    for (size_t i = 0; i < writer->layout.index_count; i++) {
        put_index(writer, i, &body);
        end_section(directory, SECTION_INDEX, &body);
    }
    lrd_put(directory, zeros, TRAILER_SIZE);
    lrd_buffer_release(&body);
}

larder_status lrd_write_directory(larder_writer *writer, larder_error *error)
{
    uint64_t directory_at = output_size(&writer->output);
    lrd_buffer directory = {0};
    put_directory(writer, &directory);
    if (!directory.failed)
        seal(writer->hardware_crc, directory.data, directory.size - TRAILER_SIZE, directory_at);
    larder_status status = directory.failed ? lrd_fail_memory(error)
                                            : lrd_output_put(&writer->output, directory.data, directory.size, error);
    lrd_buffer_release(&directory);
    LRD_TRY(status);

    uint8_t header[HEADER_SIZE + WORD_SIZE] = FILE_MAGIC;
    store(header + HEADER_VERSION_AT, FORMAT_VERSION, 4);
    store(header + HEADER_FILE_SIZE_AT, output_size(&writer->output), 8);
    store(header + HEADER_DIRECTORY_AT, directory_at, 8);
    seal(writer->hardware_crc, header + MAGIC_SIZE, HEADER_SIZE - MAGIC_SIZE, MAGIC_SIZE);
    return lrd_output_finish(&writer->output, header, HEADER_SIZE, error);
}
