/*
 * A long run is best served by reading a cold file whole, into huge pages. A short one needs only a page here and
 * there, and the disk can fetch those side by side. A run counts as short until it has sought many keys for the file's
 * size.
 */
#include "read/paging.h"

#include "format/hash.h"

enum { FILE_BYTES_FOR_EACH_KEY = 256 << 10, SAMPLES = 4, USUAL_PIECE = 512 };

static bool is_advised(const larder_cache *cache)
{
    return cache->file < 0 || cache->size < LRD_HUGE_PAGE ||
           atomic_load_explicit(&cache->advised, memory_order_relaxed);
}

/* Looking at a page brings it in, so each look must be at other ones. */
static bool seems_cold(const larder_cache *cache)
{
    uint64_t chance[] = {(uint64_t)lrd_os_now(), (uintptr_t)cache->bytes, cache->keys_sought};
    for (uint64_t i = 0; i < SAMPLES; i++)
        if (!lrd_os_would_wait(cache->file, XXH3_64bits_withSeed(chance, sizeof chance, i) % cache->size))
            return false;
    return true;
}

/* Best with the mutex held, so that no batch brings small pages in meanwhile. */
static void advise_long_run(larder_cache *cache)
{
    /* A file too big to stay in memory would only thrash. */
    if (!is_advised(cache) && cache->size < lrd_os_total_memory() / 2) {
        /* A single small page, left by a short run, would keep a huge one out for as long as the file stays cached. */
        if (seems_cold(cache))
            lrd_os_drop_pages(cache->file, cache->bytes, cache->size);
        lrd_os_prefer_huge_pages(cache->bytes, cache->size);
    }
    atomic_store(&cache->advised, true);
}

/* False where there is nothing left to decide. A forked child may find the mutex held by a thread that it lacks. */
static bool enter_paging(larder_cache *cache)
{
    if (is_advised(cache))
        return false;
    if (cache->opener != lrd_os_process()) {
        advise_long_run(cache);
        return false;
    }
    lrd_os_enter(&cache->paging);
    return true;
}

void lrd_expect_long_run(larder_cache *cache)
{
    if (!enter_paging(cache))
        return;
    advise_long_run(cache);
    lrd_os_leave(&cache->paging);
}

bool lrd_begin_cold_batch(larder_cache *cache, size_t keys)
{
    if (!enter_paging(cache))
        return false;
    cache->keys_sought += keys;
    if (!is_advised(cache) && !cache->blocks && cache->keys_sought < cache->size / FILE_BYTES_FOR_EACH_KEY &&
        seems_cold(cache))
        return true;
    advise_long_run(cache);
    lrd_os_leave(&cache->paging);
    return false;
}

void lrd_end_cold_batch(larder_cache *cache)
{
    lrd_os_leave(&cache->paging);
}

void lrd_ask_for_piece(const larder_cache *cache, uint64_t offset)
{
    lrd_os_start_reading(cache->file, offset, USUAL_PIECE);
}
