/* Syncs a file while it is being written, so that the disk works beside the writer and the last sync finds little. */
#ifndef CACHEFMT_WRITE_FILE_SYNCER_H
#define CACHEFMT_WRITE_FILE_SYNCER_H

#include <stdatomic.h>

#include "os.h"

/* Zero is a new one. */
typedef struct {
    int file;
    uint64_t written_back;
    lrd_thread thread;
    bool has_thread;
    atomic_bool is_syncing;
    int cause; /* the errno of a sync that failed: the system reports a lost write only once */
} syncer;

/* Says that the file has grown to `size`. */
void lrd_syncer_advance(syncer *self, int file, uint64_t size);

/* Must come before the last sync, and before the file is closed. False, with errno set, if any sync has failed. */
bool lrd_syncer_stop(syncer *self);

#endif
