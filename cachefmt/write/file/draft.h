/* What the writer needs of a draft beyond larder.h. */
#ifndef CACHEFMT_WRITE_FILE_DRAFT_H
#define CACHEFMT_WRITE_FILE_DRAFT_H

#include "error.h"
#include "write/file/syncer.h"

enum { DRAFT_NAME_SIZE = 256 };

struct larder_draft {
    lrd_shown path; /* as the caller spelled it, for messages */
    int folder;
    char *name;                  /* the target in `folder`, after symlinks */
    int file;                    /* locked for as long as the draft is open */
    char aside[DRAFT_NAME_SIZE]; /* the file's name before it is published; empty while it has none */
    uint64_t size;
    syncer early_syncs;
    bool is_temporary; /* it is never synced or published */
    bool synced;
    bool failed; /* a write or a sync did, so the file must never be published */
    bool published;
};

/* How a temporary file lies to the draft's path. */
static inline const char *draft_where(const larder_draft *draft)
{
    return draft->is_temporary ? "in" : "beside";
}

/* A private file with no name. Its path is the folder. */
larder_status lrd_draft_open_temporary(const char *folder, larder_draft **draft, larder_error *error);

/* Overwrites bytes that were written before. */
larder_status lrd_draft_patch(larder_draft *draft, uint64_t offset, const void *bytes, size_t size,
                              larder_error *error);

/* Opens a file with no name on the draft's file system, which unlike /tmp is never memory in disguise. */
larder_status lrd_draft_open_scratch(const larder_draft *draft, int *file, larder_error *error);

#endif
