/* All of a live table as one cache, for a run that asks for a large share of its keys. */
#ifndef LOOKUP_FETCH_LIVE_WHOLE_H
#define LOOKUP_FETCH_LIVE_WHOLE_H

#include "table/live/table.h"
#include "table/pipeline.h"

/*
 * Compiles the groups of one index, which becomes the cache's only one. It has every group of the state that the
 * table last read, and perhaps some that were added since. Gives LARDER_REFUSED if the stamp changes meanwhile, and
 * LARDER_LIMIT as soon as it seems that the work would take more than `memory` bytes.
 */
larder_status live_compile_whole(live_table *table, size_t index, size_t memory, const run_control *control,
                                 larder_cache **cache, larder_error *error);

#endif
