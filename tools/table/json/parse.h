/* From a chunk of JSON text to rows. */
#ifndef TABLE_JSON_PARSE_H
#define TABLE_JSON_PARSE_H

#include "table/base/key_set.h"
#include "table/source.h"

typedef enum {
    JSON_LINES, /* an object on each line */
    JSON_ARRAY, /* an array of objects */
    JSON_PAIRS  /* one object, each of whose members is a row */
} json_shape;

typedef struct {
    const char *name;
    json_shape shape;
    bool counts_items; /* the text has no line ends, so a row's place is its number */
    key_set members;   /* the names of those that are columns, in order of first appearance */
    bool chosen;       /* --columns named the members, so others are left out */
    larder_text null_text;
} json_table;

/* A chunk of an array or of pairs begins with the opening bracket or a comma, and only the last has the closing one. */
larder_status json_parse(const json_table *table, batch *chunk, bool is_last, larder_error *error);

/* Makes no rows but bad ones. Adds to the table the members that it does not have yet, and counts the objects. */
larder_status json_survey(json_table *table, batch *chunk, bool is_last, uint64_t *objects, larder_error *error);

#endif
