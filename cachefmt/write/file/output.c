/* A file is written in whole, aligned pieces of 2 MiB, which the page cache keeps, and readers map, as huge pages. */
#include "write/file/output.h"

enum { PIECE_SIZE = LRD_HUGE_PAGE };

static larder_status flush(output *self, larder_error *error)
{
    LRD_TRY(larder_draft_write(self->draft, self->tail.data, self->tail.size, error));
    self->written += self->tail.size;
    self->tail.size = 0;
    return LARDER_OK;
}

/* Takes the bytes from `spooled` if `bytes` is NULL. */
static larder_status put(output *self, const uint8_t *bytes, const spool *spooled, uint64_t size, larder_error *error)
{
    for (uint64_t done = 0; done < size;) {
        size_t step = self->draft ? smaller(size - done, PIECE_SIZE - self->tail.size) : size - done;
        void *room = lrd_extend(&self->tail, step);
        if (!room)
            return lrd_fail_memory(error);
        if (spooled)
            LRD_TRY(lrd_spool_read(spooled, done, room, step, error));
        else
            memcpy(room, bytes + done, step);
        done += step;
        if (self->draft && self->tail.size == PIECE_SIZE)
            LRD_TRY(flush(self, error));
    }
    return LARDER_OK;
}

larder_status lrd_output_put(output *self, const void *bytes, size_t size, larder_error *error)
{
    return put(self, bytes, NULL, size, error);
}

larder_status lrd_output_put_spool(output *self, const spool *bytes, larder_error *error)
{
    lrd_os_enter(&self->mutex);
    larder_status status = put(self, NULL, bytes, spool_size(bytes), error);
    lrd_os_leave(&self->mutex);
    return status;
}

larder_status lrd_output_read(output *self, uint64_t offset, void *bytes, size_t size, larder_error *error)
{
    lrd_os_enter(&self->mutex);
    size_t from_file = offset < self->written ? smaller(size, self->written - offset) : 0;
    if (size > from_file)
        memcpy((char *)bytes + from_file, self->tail.data + (offset + from_file - self->written), size - from_file);
    lrd_os_leave(&self->mutex);
    if (from_file && !lrd_os_read(self->draft->file, bytes, from_file, offset))
        return lrd_fail_errno(error, "cannot read back the new %s", self->draft->path.text);
    return LARDER_OK;
}

larder_status lrd_output_finish(output *self, const void *header, size_t size, larder_error *error)
{
    if (self->written)
        LRD_TRY(lrd_draft_patch(self->draft, 0, header, size, error));
    else
        memcpy(self->tail.data, header, size);
    if (!self->draft)
        return LARDER_OK;
    LRD_TRY(flush(self, error));
    lrd_buffer_release(&self->tail);
    return self->draft->is_temporary ? LARDER_OK : larder_draft_sync(self->draft, error);
}
