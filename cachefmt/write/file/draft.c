/*
 * A draft has no name while it is written, so a kill leaves nothing. Just before the rename, or from the start on a
 * file system that lacks unnamed files, it takes the first free one of a few fixed names beside the target. A live
 * draft is locked, so the next writer can tell an abandoned one, and remove it.
 */
#include "write/file/draft.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "os.h"

/* Writers that ran side by side leave gaps among the names, so the first few are all looked at. */
enum { ASIDE_NAMES = 1000, ALWAYS_SWEPT = 8, LONGEST_STEM = 200, PUBLIC_MODE = 0666, PRIVATE_MODE = 0600 };

static void name_aside(const larder_draft *draft, int number, char name[DRAFT_NAME_SIZE])
{
    (void)snprintf(name, DRAFT_NAME_SIZE, ".%.*s.larder-draft-%d", LONGEST_STEM, draft->name, number);
}

static void remove_abandoned(const larder_draft *draft)
{
    for (int number = 0; number < ASIDE_NAMES; number++) {
        char name[DRAFT_NAME_SIZE];
        name_aside(draft, number, name);
        int file = lrd_os_open(draft->folder, name, true);
        if (file < 0 && errno == EACCES)
            file = lrd_os_open(draft->folder, name, false);
        if (file < 0 && errno != EACCES && number >= ALWAYS_SWEPT)
            return;
        if (file >= 0 && lrd_os_try_lock(file) && lrd_os_is_named(file, draft->folder, name))
            (void)lrd_os_remove(draft->folder, name);
        lrd_os_close(file);
    }
}

/* A look that fails is no sign of it, and giving the file up for that would leave it behind. */
static bool lost_name(int file, int folder, const char *name)
{
    errno = 0;
    return !lrd_os_is_named(file, folder, name) && (errno == 0 || errno == ENOENT || errno == ESTALE);
}

/* Creates a locked file under a free name. */
static int create_aside(const larder_draft *draft, unsigned mode, char aside[DRAFT_NAME_SIZE])
{
    for (int number = 0; number < ASIDE_NAMES; number++) {
        name_aside(draft, number, aside);
        int file = lrd_os_create(draft->folder, aside, mode);
        if (file < 0 && errno != EEXIST)
            break;
        if (file < 0)
            continue;
        /* Until it is locked, another writer may take it for abandoned. */
        if ((lrd_os_try_lock(file) || errno != EWOULDBLOCK) && !lost_name(file, draft->folder, aside))
            return file;
        lrd_os_close(file);
    }
    aside[0] = '\0';
    return -1;
}

static int create(const larder_draft *draft, unsigned mode, char aside[DRAFT_NAME_SIZE])
{
    aside[0] = '\0';
    int file = lrd_os_create_unnamed(draft->folder, mode);
    if (file < 0)
        return errno == EOPNOTSUPP ? create_aside(draft, mode, aside) : -1;
    (void)lrd_os_try_lock(file);
    return file;
}

static larder_status start(larder_draft *draft, const char *path, larder_error *error)
{
    draft->folder = lrd_os_open_parent(path, &draft->name);
    if (draft->folder < 0)
        return lrd_fail_errno(error, "cannot create %s", draft->path.text);
    lrd_file_facts old;
    bool replaces = lrd_os_facts_at(draft->folder, draft->name, &old);
    if (!replaces && errno != ENOENT)
        return lrd_fail_errno(error, "cannot create %s", draft->path.text);
    if (replaces && !old.regular)
        return lrd_fail(error, LARDER_BAD_CALL, "cannot replace %s: it is not a regular file", draft->path.text);
    remove_abandoned(draft);
    draft->file = create(draft, replaces ? PRIVATE_MODE : PUBLIC_MODE, draft->aside);
    if (draft->file < 0 || (replaces && !lrd_os_copy_access(draft->file, &old)))
        return lrd_fail_errno(error, "cannot create %s", draft->path.text);
    return LARDER_OK;
}

static larder_status start_temporary(larder_draft *draft, const char *folder, larder_error *error)
{
    draft->is_temporary = true;
    if (!(draft->name = strdup("temporary")))
        return lrd_fail_memory(error);
    draft->folder = lrd_os_open(lrd_os_here, folder, false);
    if (draft->folder < 0)
        return lrd_fail_errno(error, "cannot create a temporary file in %s", draft->path.text);
    return lrd_draft_open_scratch(draft, &draft->file, error);
}

static larder_status open_draft(const char *path, bool is_temporary, larder_draft **draft, larder_error *error)
{
    *draft = NULL;
    larder_draft *self = malloc(sizeof *self);
    if (!self)
        return lrd_fail_memory(error);
    *self = (larder_draft){.path = lrd_show_string(path), .folder = -1, .file = -1};
    larder_status status = (is_temporary ? start_temporary : start)(self, path, error);
    if (status == LARDER_OK)
        *draft = self;
    else
        larder_draft_close(self);
    return status;
}

larder_status larder_draft_open(const char *path, larder_draft **draft, larder_error *error)
{
    return open_draft(path, false, draft, error);
}

larder_status lrd_draft_open_temporary(const char *folder, larder_draft **draft, larder_error *error)
{
    return open_draft(folder, true, draft, error);
}

larder_status lrd_draft_open_scratch(const larder_draft *draft, int *file, larder_error *error)
{
    char aside[DRAFT_NAME_SIZE];
    *file = create(draft, PRIVATE_MODE, aside);
    if (*file < 0 || (aside[0] && !lrd_os_remove(draft->folder, aside)))
        return lrd_fail_errno(error, "cannot create a temporary file %s %s", draft_where(draft), draft->path.text);
    return LARDER_OK;
}

static larder_status check_usable(const larder_draft *draft, larder_error *error)
{
    if (draft->failed)
        return lrd_fail(error, LARDER_SYSTEM, "cannot write %s: an earlier write failed", draft->path.text);
    if (draft->published)
        return lrd_fail(error, LARDER_BAD_CALL, "%s is already published", draft->path.text);
    return LARDER_OK;
}

larder_status lrd_draft_patch(larder_draft *draft, uint64_t offset, const void *bytes, size_t size, larder_error *error)
{
    LRD_TRY(check_usable(draft, error));
    draft->synced = false;
    draft->failed = !lrd_os_write(draft->file, bytes, size, offset);
    if (!draft->failed)
        return LARDER_OK;
    return lrd_fail_errno(error, "cannot write %s%s", draft->is_temporary ? "a temporary file in " : "",
                          draft->path.text);
}

larder_status larder_draft_write(larder_draft *draft, const void *bytes, size_t size, larder_error *error)
{
    LRD_TRY(lrd_draft_patch(draft, draft->size, bytes, size, error));
    draft->size += size;
    if (!draft->is_temporary)
        lrd_syncer_advance(&draft->early_syncs, draft->file, draft->size);
    return LARDER_OK;
}

larder_status larder_draft_sync(larder_draft *draft, larder_error *error)
{
    LRD_TRY(check_usable(draft, error));
    draft->synced = draft->synced || (lrd_syncer_stop(&draft->early_syncs) && lrd_os_sync(draft->file));
    draft->failed = !draft->synced;
    return draft->failed ? lrd_fail_errno(error, "cannot write %s", draft->path.text) : LARDER_OK;
}

static bool link_aside(larder_draft *draft)
{
    for (int number = 0; number < ASIDE_NAMES; number++) {
        name_aside(draft, number, draft->aside);
        if (lrd_os_link(draft->file, draft->folder, draft->aside))
            return true;
        if (errno != EEXIST)
            break;
    }
    draft->aside[0] = '\0';
    return false;
}

static bool take_target_name(larder_draft *draft)
{
    if (!draft->aside[0]) {
        if (lrd_os_link(draft->file, draft->folder, draft->name))
            return true;
        if (errno != EEXIST || !link_aside(draft))
            return false;
    }
    if (!lrd_os_rename(draft->folder, draft->aside, draft->name))
        return false;
    draft->aside[0] = '\0';
    return true;
}

larder_status larder_draft_publish(larder_draft *draft, larder_error *error)
{
    LRD_TRY(larder_draft_sync(draft, error));
    draft->published = take_target_name(draft);
    if (!draft->published)
        return lrd_fail_errno(error, "cannot replace %s", draft->path.text);
    if (!lrd_os_sync_folder(draft->folder))
        return lrd_fail_errno(error, "%s was published, but may not survive a power cut: cannot sync its folder",
                              draft->path.text);
    return LARDER_OK;
}

void larder_draft_close(larder_draft *draft)
{
    if (!draft)
        return;
    (void)lrd_syncer_stop(&draft->early_syncs);
    if (draft->aside[0])
        (void)lrd_os_remove(draft->folder, draft->aside);
    lrd_os_unlock(draft->file);
    lrd_os_close(draft->file);
    lrd_os_close(draft->folder);
    free(draft->name);
    free(draft);
}
