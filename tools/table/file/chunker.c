#include "table/file/chunker.h"

#include <inttypes.h>

#include "table/base/simd.h"

larder_status chunker_open(chunker *self, const source_request *request, bool keeps_pipe, larder_error *error)
{
    self->name = location_name(request->location, false);
    self->line = 1;
    return input_open(request->location, keeps_pipe, request->cancel, &self->input, error);
}

larder_status chunker_rewind(chunker *self, larder_error *error)
{
    self->pending.size = 0;
    self->line = 1;
    self->has_cut = self->pause_told = self->at_end = false;
    return input_rewind(self->input, error);
}

void chunker_release(chunker *self)
{
    if (self->input)
        input_close(self->input);
    buffer_release(&self->pending);
}

/*
 * Reads at least once, and then until a batch is there or the input pauses. Text with no whole row grows by half
 * each time, so that searching it again stays linear.
 */
static larder_status read_more(chunker *self, buffer *text, bool *paused, larder_error *error)
{
    if (text->size > LARDER_MAX_ROW_SIZE)
        return fail(error, LARDER_LIMIT, "%s, line %" PRIu64 ": the row is longer than the limit of 1 GiB%s%s",
                    self->name, self->line, self->overlong_hint ? "; " : "",
                    self->overlong_hint ? self->overlong_hint : "");
    size_t goal = text->size + (text->size / 2 > BATCH_BYTES ? text->size / 2 : BATCH_BYTES);
    if (goal > LARDER_MAX_ROW_SIZE + BATCH_BYTES)
        goal = LARDER_MAX_ROW_SIZE + BATCH_BYTES;
    if (!buffer_reserve(text, goal - text->size))
        return fail_memory(error);
    do {
        size_t size;
        larder_status status = input_read(self->input, text->data + text->size, goal - text->size, &size, error);
        if (status)
            return status;
        text->size += size;
        self->at_end = size == 0;
        *paused = !self->at_end && input_paused(self->input);
    } while (!self->at_end && !*paused && text->size < goal);
    return LARDER_OK;
}

larder_status chunker_read_more(chunker *self, larder_error *error)
{
    bool paused;
    return self->at_end ? LARDER_OK : read_more(self, &self->pending, &paused, error);
}

void chunker_skip(chunker *self, size_t size)
{
    if (size == 0)
        return;
    self->line += count_line_ends(self->pending.data, size);
    self->pending.size -= size;
    memmove(self->pending.data, self->pending.data + size, self->pending.size);
}

/* Reads until `text` holds whole rows, or until a pause that no chunk has told of yet. */
static larder_status read_whole_rows(chunker *self, batch *into, size_t *whole, larder_error *error)
{
    buffer *text = &into->raw;
    *whole = 0;
    if (!self->has_cut) {
        /* The search for a header may have left rows, which must not wait for more input. */
        self->has_cut = true;
        into->paused = !self->at_end && input_paused(self->input);
        if (into->paused || text->size >= BATCH_BYTES / 2)
            *whole = self->whole_rows(self->context, text->data, text->size);
    }
    while (!self->at_end && *whole == 0 && (!into->paused || self->pause_told)) {
        larder_status status = read_more(self, text, &into->paused, error);
        if (status)
            return status;
        *whole = self->whole_rows(self->context, text->data, text->size);
    }
    if (self->at_end)
        *whole = text->size;
    return LARDER_OK;
}

larder_status chunker_cut(chunker *self, source *owner, batch *into, bool *done, larder_error *error)
{
    buffer *text = &into->raw;
    text->size = 0;
    buffer_append(text, self->pending.data, self->pending.size);
    if (text->failed)
        return fail_memory(error);
    size_t whole;
    larder_status status = read_whole_rows(self, into, &whole, error);
    if (status)
        return status;

    self->pending.size = 0;
    buffer_append(&self->pending, text->data + whole, text->size - whole);
    text->size = whole;
    into->first_line = self->line;
    self->line += count_line_ends(text->data, whole);
    self->pause_told = into->paused;
    owner->total = input_total(self->input);
    owner->position = input_position(self->input);
    *done = self->at_end && whole == 0;
    return self->pending.failed ? fail_memory(error) : LARDER_OK;
}
