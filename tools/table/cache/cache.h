/* Cache files as tables. */
#ifndef TABLE_CACHE_CACHE_H
#define TABLE_CACHE_CACHE_H

#include "table/pipeline.h"

/*
 * A custom output that compiles a cache in memory, or in a temporary file if the store's `memory` is set. Its context
 * is the `larder_cache **` that commit fills.
 */
extern const table_format memory_cache_format;

/* A custom input that reads a cache that is open already. Its context is the `larder_cache *`. */
extern const table_format open_cache_format;

/* Runs a step over the rows of a cache that is open already. rows_line gives a row's number, from 1. */
larder_status cache_scan(larder_cache *cache, const char *name, outputs *to, const pipeline_step *step,
                         const run_control *control, larder_error *error);

larder_status cache_open_sink(const sink_request *request, sink **opened, larder_error *error);

#endif
