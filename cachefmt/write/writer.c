#include "write/writer.h"

#include <inttypes.h>
#include <stdlib.h>

#include "options.h"
#include "read/cache.h"
#include "write/compressor.h"
#include "write/pack.h"

enum { SLICE_SIZE = 256 << 10, OWN_PACK_SIZE = 64 << 10, SMALLEST_BATCH = 64 << 10, LARGEST_BATCH = 1 << 20 };

void lrd_blame_source(const larder_writer *writer, larder_status status, larder_error *error)
{
    lrd_error_set(error, status, "%s", "");
    if (*writer->options.source)
        lrd_error_append(error, "%s, ", lrd_show_name(writer->options.source, SIZE_MAX).text);
}

larder_status lrd_refuse_row(const larder_writer *writer, uint64_t line, const larder_error *reason,
                             larder_error *error)
{
    lrd_blame_source(writer, reason->status, error);
    lrd_error_append(error, "%s %" PRIu64 ": %s", writer->options.line_name, line, reason->message);
    return reason->status;
}

/* ---- Opening and closing ---- */

static size_t string_size(const char *string)
{
    return string ? strlen(string) + 1 : 0;
}

static void move_string(const char **string, char **room)
{
    size_t size = string_size(*string);
    if (size)
        *string = memcpy(*room, *string, size);
    *room += size;
}

/* Makes the writer independent of the caller's layout and strings. */
static larder_status copy_arguments(larder_writer *self, larder_error *error)
{
    larder_layout *layout = &self->layout;
    size_t columns_size = layout->column_count * sizeof *layout->columns;
    size_t indexes_size = layout->index_count * sizeof *layout->indexes;
    size_t size =
        columns_size + indexes_size + string_size(self->options.source) + string_size(self->options.line_name);
    for (size_t i = 0; i < layout->column_count; i++)
        size += string_size(layout->columns[i].name) + string_size(layout->columns[i].native);
    char *room = lrd_extend(&self->copies, size);
    if (!room)
        return lrd_fail_memory(error);
    larder_column *columns = memcpy(room, layout->columns, columns_size);
    layout->columns = columns;
    if (indexes_size)
        layout->indexes = memcpy(room + columns_size, layout->indexes, indexes_size);
    room += columns_size + indexes_size;
    for (size_t i = 0; i < layout->column_count; i++) {
        move_string(&columns[i].name, &room);
        move_string(&columns[i].native, &room);
    }
    move_string(&self->options.source, &room);
    move_string(&self->options.line_name, &room);
    return LARDER_OK;
}

static void choose_defaults(larder_writer_options *options, bool in_memory)
{
    options->source = options->source ? options->source : "";
    options->line_name = options->line_name ? options->line_name : "line";
    options->built = options->has_built ? options->built : lrd_os_now();
    if (in_memory)
        options->memory = SIZE_MAX;
    else if (!options->memory)
        options->memory = lrd_os_fair_memory();
}

static larder_status start(larder_writer *self, const char *path, larder_error *error)
{
    static const uint8_t blank_header[HEADER_SIZE];
    choose_defaults(&self->options, !path && !self->options.temporary_folder);
    LRD_TRY(copy_arguments(self, error));
    if (path) {
        LRD_TRY(larder_draft_open(path, &self->output.draft, error));
        LRD_TRY(lrd_take_turn(self, error));
    } else if (self->options.temporary_folder) {
        LRD_TRY(lrd_draft_open_temporary(self->options.temporary_folder, &self->output.draft, error));
    }
    if (self->options.compression)
        LRD_TRY(lrd_compressor_open(self, error));
    self->entries = spool_of(self->output.draft, self->options.memory / 2);
    XXH3_128bits_reset(&self->digest);
    return lrd_output_put(&self->output, blank_header, sizeof blank_header, error);
}

larder_status larder_writer_open(const char *path, const larder_layout *layout, const larder_writer_options *options,
                                 larder_writer **writer, larder_error *error)
{
    *writer = NULL;
    LRD_TRY(lrd_check_layout(layout, error));
    size_t size = sizeof(larder_writer) + layout->index_count * sizeof(index_build);
    size = divide_up(size, _Alignof(larder_writer)) * _Alignof(larder_writer);
    larder_writer *self = aligned_alloc(_Alignof(larder_writer), size);
    if (!self)
        return lrd_fail_memory(error);
    memset(self, 0, size);
    self->layout = *layout;
    copy_options(&self->options, sizeof self->options, options);
    self->hardware_crc = lrd_os_has_crc();
    self->output = (output){.mutex = LRD_MUTEX_INIT};
    self->turn = -1;
    self->rows_end = HEADER_SIZE;
    self->entries = spool_of(NULL, 0);
    larder_status status = start(self, path, error);
    if (status == LARDER_OK)
        *writer = self;
    else
        larder_writer_close(self);
    return status;
}

static void release_workings(larder_writer *writer)
{
    larder_pack_close(writer->own_pack);
    writer->own_pack = NULL;
    lrd_compressor_close(writer->compressor);
    writer->compressor = NULL;
    for (size_t i = 0; i < writer->layout.index_count; i++) {
        lrd_shelf_release(&writer->builds[i].shelf);
        lrd_buffer_release(&writer->builds[i].shards);
    }
    lrd_spool_release(&writer->entries);
    lrd_buffer_release(&writer->slices);
}

void larder_writer_close(larder_writer *writer)
{
    if (!writer)
        return;
    release_workings(writer);
    larder_draft_close(writer->output.draft);
    lrd_os_close(writer->turn);
    lrd_buffer_release(&writer->output.tail);
    lrd_buffer_release(&writer->copies);
    free(writer);
}

/* ---- Adding rows ---- */

static larder_status expect_state(const larder_writer *writer, writer_state state, larder_error *error)
{
    static const char *const reasons[] = {[WRITER_ADDING] = "is not finished",
                                          [WRITER_FINISHED] = "is finished",
                                          [WRITER_SPENT] = "has failed, or has handed over its cache"};
    return writer->state == state ? LARDER_OK
                                  : lrd_fail(error, LARDER_BAD_CALL, "the writer %s", reasons[writer->state]);
}

/* Gives each row's seal its place, and starts slices. */
static void place_rows(larder_writer *writer, lrd_buffer *rows)
{
    const size_t columns = writer->layout.column_count;
    const slice_start *slices = (const slice_start *)writer->slices.data;
    size_t slice_count = writer->slices.size / sizeof *slices;
    uint64_t next_slice = slice_count ? slices[slice_count - 1].offset + SLICE_SIZE : 0;
    uint64_t offset = writer->rows_end;
    uint64_t count = writer->row_count;
    for (uint8_t *row = rows->data, *end = row + rows->size; row < end; count++) {
        if (UNLIKELY(offset >= next_slice)) {
            lrd_put(&writer->slices, &(slice_start){offset, count}, sizeof(slice_start));
            next_slice = offset + SLICE_SIZE;
        }
        size_t size = row_size(row, columns);
        store(row, load(row, SEAL_SIZE) ^ fold_place(offset), SEAL_SIZE);
        row += size;
        offset += size;
    }
    writer->rows_end = offset;
    writer->row_count = count;
}

static larder_status take_pack(larder_writer *writer, larder_pack *pack, larder_error *error)
{
    if (!pack || !pack->rows.size)
        return LARDER_OK;
    for (size_t i = 0; i < pack->index_count; i++) {
        shelf *own = &writer->builds[i].shelf;
        LRD_TRY(lrd_shelf_add(own, &pack->entries[i], writer->rows_end, error));
        pack->entries[i].size = 0;
        size_t batch = larger(writer->options.memory / 32 / pack->index_count, SMALLEST_BATCH);
        if (own->loose.size >= smaller(batch, LARGEST_BATCH))
            LRD_TRY(lrd_shelf_stow(own, &writer->entries, error));
    }
    place_rows(writer, &pack->rows);
    if (writer->slices.failed)
        return lrd_fail_memory(error);
    size_t size = pack->rows.size;
    pack->rows.size = 0;
    XXH3_128bits_update(&writer->digest, pack->rows.data, size);
    if (writer->compressor)
        return lrd_compressor_add(writer->compressor, pack->rows.data, size, error);
    return lrd_output_put(&writer->output, pack->rows.data, size, error);
}

larder_status larder_writer_append(larder_writer *writer, larder_pack *pack, larder_error *error)
{
    LRD_TRY(expect_state(writer, WRITER_ADDING, error));
    if (pack->writer != writer)
        return lrd_fail(error, LARDER_BAD_CALL, "the pack belongs to another writer");
    writer->state = WRITER_SPENT;
    LRD_TRY(take_pack(writer, writer->own_pack, error));
    LRD_TRY(take_pack(writer, pack, error));
    writer->state = WRITER_ADDING;
    return LARDER_OK;
}

larder_status larder_writer_add(larder_writer *writer, const larder_text *values, uint64_t line, larder_error *error)
{
    LRD_TRY(expect_state(writer, WRITER_ADDING, error));
    if (!writer->own_pack)
        LRD_TRY(larder_pack_open(writer, &writer->own_pack, error));
    LRD_TRY(larder_pack_add(writer->own_pack, values, &line, 1, error));
    return writer->own_pack->rows.size < OWN_PACK_SIZE ? LARDER_OK
                                                       : larder_writer_append(writer, writer->own_pack, error);
}

void larder_writer_set_type(larder_writer *writer, size_t column, larder_type type)
{
    if (column < writer->layout.column_count)
        ((larder_column *)writer->copies.data)[column].type = type;
}

/* ---- Finishing ---- */

larder_status larder_writer_finish(larder_writer *writer, larder_error *error)
{
    LRD_TRY(expect_state(writer, WRITER_ADDING, error));
    writer->state = WRITER_SPENT;
    LRD_TRY(take_pack(writer, writer->own_pack, error));
    writer->stored_rows_end = writer->rows_end;
    if (writer->compressor)
        LRD_TRY(lrd_compressor_finish(writer->compressor, error));
    LRD_TRY(lrd_write_slices(writer, error));
    for (size_t i = 0; i < writer->layout.index_count; i++)
        LRD_TRY(lrd_build_index(writer, i, error));
    LRD_TRY(lrd_write_directory(writer, error));
    release_workings(writer);
    writer->state = WRITER_FINISHED;
    return LARDER_OK;
}

larder_status larder_writer_cache(larder_writer *writer, larder_cache **cache, larder_error *error)
{
    *cache = NULL;
    LRD_TRY(expect_state(writer, WRITER_FINISHED, error));
    const larder_draft *draft = writer->output.draft;
    if (draft)
        return lrd_open_file(lrd_os_duplicate(draft->file), &draft->path, NULL, cache, error);
    writer->state = WRITER_SPENT;
    return lrd_open_buffer(&writer->output.tail, cache, error);
}

larder_status larder_writer_publish(larder_writer *writer, larder_error *error)
{
    LRD_TRY(expect_state(writer, WRITER_FINISHED, error));
    larder_draft *draft = writer->output.draft;
    if (!draft || draft->is_temporary)
        return lrd_fail(error, LARDER_BAD_CALL, "a cache with no path cannot be published");
    /* The target may have appeared, or have been moved into place, since the turn was taken. */
    if (!draft->published)
        LRD_TRY(lrd_take_turn(writer, error));
    return larder_draft_publish(draft, error);
}
