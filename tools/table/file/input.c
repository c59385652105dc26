#include "table/file/input.h"

#include <stdlib.h>
#include <strings.h>

#include "table/base/os.h"
#include "table/file/file_kind.h"
#include "table/file/input_stage.h"

enum { READ_AHEAD_BYTES = 64 << 10, MOMENT_MILLISECONDS = 2 };

struct input {
    input_stage bottom;
    input_stage *top;
    os_file file;
    const char *encoding;
    uint64_t position;
    cancel_check cancel;
};

void *stage_add(input_stage **top, size_t size)
{
    input_stage *stage = calloc(1, size);
    if (stage) {
        stage->below = *top;
        stage->name = (*top)->name;
        *top = stage;
    }
    return stage;
}

static larder_status stage_produce(input_stage *self, char *into, size_t capacity, size_t *size, larder_error *error)
{
    *size = 0;
    larder_status status = self->at_end ? LARDER_OK : self->produce(self, into, capacity, size, error);
    self->at_end = !status && *size == 0;
    return status;
}

larder_status stage_read_ahead(input_stage *self, larder_error *error)
{
    larder_text kept = stage_ahead(self);
    if (self->taken)
        memmove(self->ahead.data, kept.data, kept.size);
    self->ahead.size = kept.size;
    self->taken = 0;
    char *room = buffer_reserve(&self->ahead, READ_AHEAD_BYTES);
    if (!room)
        return fail_memory(error);
    size_t size;
    larder_status status = stage_produce(self, room, READ_AHEAD_BYTES, &size, error);
    self->ahead.size += size;
    return status;
}

static larder_status read_file(input_stage *bottom, char *into, size_t capacity, size_t *size, larder_error *error)
{
    input *self = (input *)bottom;
    larder_status status = os_read(&self->file, into, capacity, size, self->cancel, error);
    self->position += *size;
    return status;
}

/* Reads no further than it takes to tell what the bytes are, since a pipe's writer may be waiting for an answer. */
static larder_status read_start(input_stage *stage, file_kind *kind, larder_error *error)
{
    larder_status status = LARDER_OK;
    while (!status && !stage->at_end && file_kind_needs_more(stage_ahead(stage)))
        status = stage_read_ahead(stage, error);
    *kind = file_kind_of(stage->name, stage_ahead(stage));
    return status;
}

/* The content decides, not the name: a browser may have unpacked a .gz file and left its name alone. */
static larder_status add_unpacker(input *self, larder_error *error)
{
    file_kind kind;
    larder_status status = read_start(self->top, &kind, error);
    if (!status && kind_for_extension(self->top->name) != FILE_TEXT && kind == FILE_TEXT &&
        file_kind_needs_more(stage_ahead(self->top)))
        return fail(error, LARDER_MALFORMED, "%s is cut off before any compressed data; get the whole file",
                    self->top->name);
    if (!status && (kind == FILE_GZIP || kind == FILE_ZSTD)) {
        status = kind == FILE_GZIP ? stage_add_gzip(&self->top, error) : stage_add_zstd(&self->top, error);
        if (!status)
            status = read_start(self->top, &kind, error);
    }
    if (!status && kind != FILE_TEXT)
        return file_kind_refuse(self->top->name, stage_ahead(self->top), error);
    return status;
}

/* A byte order mark says what the file is, so it wins over --encoding, as it does in a browser. */
static larder_status add_decoder(input *self, const char *encoding, larder_error *error)
{
    size_t mark_size;
    const char *declared = byte_order_mark(stage_ahead(self->top), &mark_size);
    self->top->taken += mark_size;
    if (declared)
        encoding = declared;
    if (!encoding || strcasecmp(encoding, "UTF-8") == 0 || strcasecmp(encoding, "UTF8") == 0)
        return LARDER_OK;
    return stage_add_decoder(&self->top, encoding, error);
}

static larder_status add_stages(input *self, larder_error *error)
{
    self->top = &self->bottom;
    self->bottom = (input_stage){.produce = read_file, .name = self->file.name};
    larder_status status = add_unpacker(self, error);
    return status ? status : add_decoder(self, self->encoding, error);
}

static void release_stages(input *self)
{
    while (self->top != &self->bottom) {
        input_stage *stage = self->top;
        self->top = stage->below;
        if (stage->release)
            stage->release(stage);
        buffer_release(&stage->ahead);
        free(stage);
    }
    buffer_release(&self->bottom.ahead);
}

larder_status input_open(const location *from, bool keeps_pipe, cancel_check cancel, input **opened,
                         larder_error *error)
{
    input *self = malloc(sizeof *self);
    if (!self)
        return fail_memory(error);
    *self = (input){.top = &self->bottom, .encoding = from->encoding, .cancel = cancel};
    larder_status status = os_open_to_read(from->text, &self->file, error);
    if (!status && keeps_pipe && !self->file.regular)
        status = os_keep_in_file(&self->file, UINT64_MAX, cancel, error);
    if (!status)
        status = add_stages(self, error);
    if (status) {
        input_close(self);
        return status;
    }
    *opened = self;
    return LARDER_OK;
}

bool input_can_rewind(const input *self)
{
    return self->file.regular;
}

larder_status input_rewind(input *self, larder_error *error)
{
    release_stages(self);
    self->position = 0;
    larder_status status = os_seek(&self->file, self->file.start, error);
    return status ? status : add_stages(self, error);
}

larder_status input_read(input *self, char *into, size_t capacity, size_t *size, larder_error *error)
{
    if (stage_ahead(self->top).size == 0) {
        if (capacity >= LEAST_STAGE_ROOM)
            return stage_produce(self->top, into, capacity, size, error);
        larder_status status = stage_read_ahead(self->top, error);
        if (status)
            return status;
    }
    larder_text ahead = stage_ahead(self->top);
    *size = ahead.size < capacity ? ahead.size : capacity;
    memcpy(into, ahead.data, *size);
    self->top->taken += *size;
    return LARDER_OK;
}

/* Bytes that wait below the top may give no text yet. Calling that a pause costs only a flush. */
bool input_paused(input *self)
{
    if (stage_ahead(self->top).size || self->bottom.at_end)
        return false;
    return !os_readable(&self->file, stage_ahead(&self->bottom).size ? 0 : MOMENT_MILLISECONDS);
}

uint64_t input_total(const input *self)
{
    return self->file.size;
}

uint64_t input_position(const input *self)
{
    return self->position - stage_ahead(&self->bottom).size;
}

void input_close(input *self)
{
    if (!self)
        return;
    release_stages(self);
    os_close(&self->file);
    free(self);
}
