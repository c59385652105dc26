/* The values of a row that is inserted into a live table, which has no server to check them. */
#ifndef LOOKUP_FETCH_LIVE_VALUES_H
#define LOOKUP_FETCH_LIVE_VALUES_H

#include "lookup/fetch/fetcher.h"
#include "table/live/table.h"

/* Puts each --set value in the form of its column's type, and refuses what a database's column would. */
larder_status live_fit_settings(insert_columns *settings, const larder_layout *layout, arena *memory,
                                larder_error *error);

/* Sets the table's `values` to a row of key number `key` and the settings. They may lie in its scratch. */
larder_status live_new_values(live_table *table, const larder_index *index, const fetch_keys *keys, size_t key,
                              const insert_columns *settings, larder_error *error);

#endif
