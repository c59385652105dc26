/* Opening the two tables that are compared. */
#ifndef LOOKUP_DIFF_OPEN_H
#define LOOKUP_DIFF_OPEN_H

#include "lookup/change/diff_compare.h"

/* Gives each side its name, cache and info. The caller closes the caches, whatever the status. */
larder_status diff_open_sides(const diff_plan *plan, compared_cache sides[SIDES], diff_result *result,
                              larder_error *error);

#endif
