/* Inserts rows many to a statement, inside the caller's transaction. */
#ifndef TABLE_DB_INSERTER_H
#define TABLE_DB_INSERTER_H

#include "table/db/column.h"

#define NO_TAG UINT64_MAX

typedef struct {
    uint64_t failed_tag; /* after a failure: of the row that the database refused, or NO_TAG */

    db_statement statement;
    buffer head; /* as far as the list of columns */
    buffer marks;
    buffer sql;
    size_t sql_rows;
    size_t most_rows;
    buffer values;
    buffer waiting;
    buffer arrays_sql;
    buffer arrays;
    buffer *array_scratch; /* NULL unless the rows go as arrays */
    size_t width;
} db_inserter;

/* Lack of memory shows at the first flush. */
void db_inserter_open(db_inserter *self, db_connection *connection, const char *table, const db_column *columns,
                      size_t count);
void db_inserter_release(db_inserter *self);

/* `values` has a parameter for each column. After a failure the transaction must be rolled back. */
larder_status db_inserter_add(db_inserter *self, larder_text values, uint64_t tag, larder_error *error);
larder_status db_inserter_flush(db_inserter *self, larder_error *error);

#endif
