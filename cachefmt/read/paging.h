/* How a mapped file comes in from the disk. These are hints: no answer depends on them. */
#ifndef CACHEFMT_READ_PAGING_H
#define CACHEFMT_READ_PAGING_H

#include "read/cache.h"

/* Says that much of the file is about to be used. */
void lrd_expect_long_run(larder_cache *cache);

/*
 * Says that a batch of keys is about to be sought. If this gives true, the caller asks for all the pieces of each pass
 * before it reads any, and then ends the batch. Other batches wait until then.
 */
bool lrd_begin_cold_batch(larder_cache *cache, size_t keys);
void lrd_ask_for_piece(const larder_cache *cache, uint64_t offset);
void lrd_end_cold_batch(larder_cache *cache);

#endif
