/*
 * Starting the writeback is not enough: a virtual disk may keep all that it is given in a cache until it is told to
 * flush, and only a sync tells it. A sync blocks, so each gets a thread.
 */
#include "write/file/syncer.h"

#include <errno.h>

enum { STEP = 4 << 20 };

static void *sync_file(void *context)
{
    syncer *self = context;
    if (!lrd_os_sync(self->file))
        self->cause = errno;
    atomic_store(&self->is_syncing, false);
    return NULL;
}

void lrd_syncer_advance(syncer *self, int file, uint64_t size)
{
    uint64_t settled = size - size % STEP;
    if (settled == self->written_back)
        return;
    lrd_os_start_writeback(file, self->written_back, settled - self->written_back);
    self->written_back = settled;
    if (atomic_load(&self->is_syncing) || !lrd_syncer_stop(self))
        return;
    self->file = file;
    atomic_store(&self->is_syncing, true);
    /* Without a thread, the last sync does it all. */
    self->has_thread = lrd_os_start(&self->thread, sync_file, self);
}

bool lrd_syncer_stop(syncer *self)
{
    if (self->has_thread)
        lrd_os_join(self->thread);
    self->has_thread = false;
    if (self->cause)
        errno = self->cause;
    return !self->cause;
}
