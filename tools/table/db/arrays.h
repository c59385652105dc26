/* Rows as one array for each column. PostgreSQL and its driver spend more on a parameter than on its value. */
#ifndef TABLE_DB_ARRAYS_H
#define TABLE_DB_ARRAYS_H

#include "table/db/column.h"

/* Appends a SELECT of the rows, with a mark for each array. False if a column's type rules it out. */
bool db_arrays_select(const db_dialect *dialect, const db_column *columns, size_t count, buffer *sql);

/* Sets `arrays` to those marks' values, from rows of `width` text values. `scratch` has a buffer for each column. */
void db_arrays_make(larder_text values, size_t width, buffer *scratch, buffer *arrays);

#endif
