/* Choosing a table's header among its first rows, for delimited text and workbooks alike. */
#ifndef TABLE_HEADER_H
#define TABLE_HEADER_H

#include "table/source.h"

/* A title such as "Country" can hold the one column that is named, so a search goes on a little past it. */
enum { ROWS_AFTER_LONE_NAME = 20 };

/* All zeros but `request` to begin. */
typedef struct {
    const source_request *request;
    larder_error refusal; /* for the likeliest header so far: one that lacks no name, else the first of the widest */
    size_t refused_width;
    bool lacks_no_name; /* so the fault is not in the choice of the row */
} header_search;

/* Offers one row. If it holds the columns that the command names, `*found` is set and `header` filled. */
larder_status header_offer(header_search *self, const larder_text *cells, size_t count, schema *header, bool *found,
                           larder_error *error);

/* The error for when no row would do. It lists the likeliest row, and names --columns. */
larder_status header_not_found(const header_search *self, const char *table, larder_error *error);

#endif
