#include <stdlib.h>

#include "options.h"
#include "read/cache.h"

struct larder_follower {
    larder_open_options options;
    lrd_mutex reloading; /* held while a file is opened, which takers must not wait for */
    lrd_mutex swapping;
    larder_cache *current;
    char path[];
};

larder_status larder_follower_open(const char *path, const larder_open_options *options, larder_follower **follower,
                                   larder_error *error)
{
    *follower = NULL;
    size_t path_size = strlen(path) + 1;
    larder_follower *self = malloc(sizeof *self + path_size);
    if (!self)
        return lrd_fail_memory(error);
    *self = (larder_follower){.reloading = LRD_MUTEX_INIT, .swapping = LRD_MUTEX_INIT};
    memcpy(self->path, path, path_size);
    copy_options(&self->options, sizeof self->options, options);
    self->options.size = sizeof self->options;
    larder_status status = larder_open(path, &self->options, &self->current, error);
    if (status == LARDER_OK)
        *follower = self;
    else
        free(self);
    return status;
}

larder_cache *larder_follower_take(larder_follower *follower)
{
    lrd_os_enter(&follower->swapping);
    larder_cache *cache = follower->current;
    atomic_fetch_add(&cache->holders, 1);
    lrd_os_leave(&follower->swapping);
    return cache;
}

/* Sets `*old` if it was replaced. */
static larder_status reload(larder_follower *self, larder_cache **old, larder_error *error)
{
    lrd_file_facts now;
    if (!lrd_os_facts_at(lrd_os_here, self->path, &now))
        return lrd_fail_errno(error, "cannot open %s", self->current->name.text);
    if (lrd_same_generation(&now, &self->current->facts))
        return LARDER_OK;
    larder_cache *fresh = NULL;
    LRD_TRY(larder_open(self->path, &self->options, &fresh, error));
    lrd_os_enter(&self->swapping);
    *old = self->current;
    self->current = fresh;
    lrd_os_leave(&self->swapping);
    return LARDER_OK;
}

larder_status larder_follower_reload(larder_follower *follower, bool *moved, larder_error *error)
{
    larder_cache *old = NULL;
    lrd_os_enter(&follower->reloading);
    larder_status status = reload(follower, &old, error);
    lrd_os_leave(&follower->reloading);
    if (moved)
        *moved = old != NULL;
    larder_close(old);
    return status;
}

void larder_follower_close(larder_follower *follower)
{
    if (follower)
        larder_close(follower->current);
    free(follower);
}
