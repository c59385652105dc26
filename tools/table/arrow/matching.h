/* Columns from Arrow whose text would match by something other than what they mean. */
#ifndef TABLE_ARROW_MATCHING_H
#define TABLE_ARROW_MATCHING_H

#include "table/base/fail.h"

/* An instant becomes text in UTC, so the day as written is not the one in the column's own zone. */
larder_status arrow_check_rule(const larder_column *column, larder_rule rule, larder_error *error);

/* A duration becomes a count of its unit. */
larder_status arrow_check_units(const larder_column *given, const larder_column *stored, larder_error *error);

#endif
