#include "read/cache.h"

#include <inttypes.h>
#include <stdlib.h>

#include "format/file.h"
#include "options.h"
#include "read/blocks.h"

bool larder_is_cache(const void *start, size_t size)
{
    return size >= MAGIC_SIZE && memcmp(start, FILE_MAGIC, MAGIC_SIZE) == 0;
}

static larder_cache *new_cache(const lrd_shown *name)
{
    larder_cache *cache = calloc(1, sizeof *cache);
    if (!cache)
        return NULL;
    cache->name = name ? *name : (lrd_shown){"the cache in memory"};
    cache->file = -1;
    cache->hardware_crc = lrd_os_has_crc();
    atomic_init(&cache->advised, false);
    cache->paging = (lrd_mutex)LRD_MUTEX_INIT;
    cache->opener = lrd_os_process();
    atomic_init(&cache->holders, 1);
    return cache;
}

static larder_status finish_opening(larder_cache *self, larder_status status, larder_cache **cache, larder_error *error)
{
    if (status == LARDER_OK)
        status = lrd_read_directory(self, error);
    if (status == LARDER_OK)
        *cache = self;
    else
        larder_close(self);
    return status;
}

static larder_status copy_file(larder_cache *cache, larder_error *error)
{
    uint8_t *copy = lrd_extend(&cache->owned, cache->size);
    if (!copy)
        return lrd_fail_memory(error);
    if (!lrd_os_read(cache->file, copy, cache->size, 0))
        return lrd_fail_errno(error, "cannot read %s", cache->name.text);
    LRD_TRY(larder_check_unchanged(cache, error));
    lrd_os_close(cache->file);
    cache->file = -1;
    cache->bytes = copy;
    return LARDER_OK;
}

static larder_status load_file(larder_cache *cache, bool private_copy, larder_error *error)
{
    if (!lrd_os_facts(cache->file, &cache->facts))
        return lrd_fail_errno(error, "cannot read %s", cache->name.text);
    if (!cache->facts.regular)
        return lrd_fail(error, LARDER_MALFORMED, "%s is not a cache: it is not a regular file", cache->name.text);
    cache->size = cache->facts.size;
    if (private_copy || !cache->size)
        return copy_file(cache, error);
    cache->bytes = lrd_os_map_file(cache->file, cache->size);
    return cache->bytes ? LARDER_OK : lrd_fail_errno(error, "cannot map %s", cache->name.text);
}

larder_status lrd_open_file(int file, const lrd_shown *name, const larder_open_options *options, larder_cache **cache,
                            larder_error *error)
{
    *cache = NULL;
    if (file < 0)
        return lrd_fail_errno(error, "cannot open %s", name->text);
    larder_cache *self = new_cache(name);
    if (!self) {
        lrd_os_close(file);
        return lrd_fail_memory(error);
    }
    larder_open_options chosen;
    copy_options(&chosen, sizeof chosen, options);
    self->file = file;
    self->decoded_limit = chosen.decoded_limit;
    return finish_opening(self, load_file(self, chosen.private_copy, error), cache, error);
}

larder_status larder_open(const char *path, const larder_open_options *options, larder_cache **cache,
                          larder_error *error)
{
    lrd_shown name = lrd_show_string(path);
    return lrd_open_file(lrd_os_open(lrd_os_here, path, false), &name, options, cache, error);
}

larder_status larder_open_memory(const void *bytes, size_t size, larder_cache **cache, larder_error *error)
{
    *cache = NULL;
    larder_cache *self = new_cache(NULL);
    if (!self)
        return lrd_fail_memory(error);
    self->bytes = bytes;
    self->size = size;
    return finish_opening(self, LARDER_OK, cache, error);
}

larder_status lrd_open_buffer(lrd_buffer *bytes, larder_cache **cache, larder_error *error)
{
    larder_status status = larder_open_memory(bytes->data, bytes->size, cache, error);
    if (status == LARDER_OK)
        (*cache)->owned = *bytes;
    else
        lrd_buffer_release(bytes);
    *bytes = (lrd_buffer){0};
    return status;
}

void larder_close(larder_cache *cache)
{
    if (!cache || atomic_fetch_sub(&cache->holders, 1) > 1)
        return;
    lrd_blocks_close(cache->blocks);
    for (size_t i = 0; i < LARDER_MAX_INDEXES && cache->views[i].shards; i++)
        free(cache->views[i].shards);
    if (cache->file >= 0)
        lrd_os_unmap(cache->bytes, cache->size);
    lrd_os_close(cache->file);
    lrd_buffer_release(&cache->directory);
    lrd_buffer_release(&cache->column_list);
    lrd_buffer_release(&cache->index_list);
    lrd_buffer_release(&cache->owned);
    free(cache);
}

const larder_info *larder_cache_info(const larder_cache *cache)
{
    return &cache->info;
}

size_t larder_slice_count(const larder_cache *cache)
{
    return cache->slice_count;
}

larder_status larder_check_unchanged(const larder_cache *cache, larder_error *error)
{
    if (cache->file < 0)
        return LARDER_OK;
    lrd_file_facts now;
    if (!lrd_os_facts(cache->file, &now))
        return lrd_fail_errno(error, "cannot read %s", cache->name.text);
    if (lrd_same_generation(&now, &cache->facts))
        return LARDER_OK;
    return lrd_fail(error, LARDER_DAMAGED,
                    "%s was overwritten while in use. Replace a cache with `larder build` or `mv`, never with `cp`",
                    cache->name.text);
}

void lrd_set_damaged(const larder_cache *cache, larder_error *error, const char *piece, uint64_t offset)
{
    if (larder_check_unchanged(cache, error) != LARDER_DAMAGED)
        lrd_error_set(error, LARDER_DAMAGED,
                      "%s is damaged: the %s at offset %" PRIu64 " fails its check. Build it again", cache->name.text,
                      piece, offset);
}
