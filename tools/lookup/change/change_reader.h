/* Reads the changes of an update, whole, and checks them. */
#ifndef LOOKUP_CHANGE_READER_H
#define LOOKUP_CHANGE_READER_H

#include "lookup/change/change_set.h"
#include "lookup/change/update.h"

/* Reads plan->changes for a table with this layout. Sets rows_in, skipped_rows and repeated. */
larder_status changes_read(const update_plan *plan, const larder_layout *layout, size_t index, change_set *set,
                           update_result *result, larder_error *error);

#endif
