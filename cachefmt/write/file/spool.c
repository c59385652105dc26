#include "write/file/spool.h"

#include "os.h"

larder_status lrd_spool_spill(spool *self, larder_error *error)
{
    if (self->file < 0)
        LRD_TRY(lrd_draft_open_scratch(self->beside, &self->file, error));
    if (!lrd_os_write(self->file, self->tail.data, self->tail.size, self->spilled))
        return lrd_fail_errno(error, "cannot write a temporary file %s %s", draft_where(self->beside),
                              self->beside->path.text);
    self->spilled += self->tail.size;
    self->tail.size = 0;
    return LARDER_OK;
}

larder_status lrd_spool_read(const spool *self, uint64_t offset, void *bytes, size_t size, larder_error *error)
{
    size_t from_file = offset < self->spilled ? smaller(size, self->spilled - offset) : 0;
    if (from_file && !lrd_os_read(self->file, bytes, from_file, offset))
        return lrd_fail_errno(error, "cannot read a temporary file %s %s", draft_where(self->beside),
                              self->beside->path.text);
    if (size > from_file)
        memcpy((char *)bytes + from_file, self->tail.data + (offset + from_file - self->spilled), size - from_file);
    return LARDER_OK;
}

void lrd_spool_empty(spool *self)
{
    self->spilled = 0;
    self->tail.size = 0;
}

void lrd_spool_release(spool *self)
{
    lrd_buffer_release(&self->tail);
    lrd_os_close(self->file);
    *self = spool_of(self->beside, self->limit);
}
