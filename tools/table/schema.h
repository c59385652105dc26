/* A table's columns, and how the names that users type find them. */
#ifndef TABLE_SCHEMA_H
#define TABLE_SCHEMA_H

#include "table/base/buffer.h"

static inline bool type_is_number(larder_type type)
{
    return type == LARDER_TYPE_INTEGER || type == LARDER_TYPE_DECIMAL || type == LARDER_TYPE_FLOAT;
}

static inline bool type_is_dated(larder_type type)
{
    return type == LARDER_TYPE_DATE || type == LARDER_TYPE_TIMESTAMP || type == LARDER_TYPE_INSTANT;
}

/* Each value's spelling tells its kind. */
static inline bool type_is_mixed(larder_type type)
{
    return type == LARDER_TYPE_JSON || type == LARDER_TYPE_CELL;
}

/* All zeros is an empty schema. It owns copies of its names. */
typedef struct {
    larder_column *columns;
    size_t count;
    size_t capacity;
    struct name_link *links; /* a hash table of the names, without their case and outer spaces */
    const char *note;        /* may be NULL: why the columns are these, for when a name is not among them */
    buffer *lacking;         /* may be NULL: where schema_find adds a name that is not among them, and a zero byte */
    arena memory;
} schema;

larder_status schema_add(schema *self, larder_column column, larder_error *error);

/* The same, but a name that is taken gains "_2". */
larder_status schema_add_unique(schema *self, larder_column column, larder_error *error);

/* Text columns from a header row. An empty name becomes "column3"; a repeated one gains "_2". */
larder_status schema_from_header(schema *self, const larder_text *names, size_t count, larder_notation notation,
                                 larder_error *error);

/* The same from --columns. */
larder_status schema_from_list(schema *self, const char *list, larder_notation notation, larder_error *error);

larder_status schema_from_layout(schema *self, const larder_layout *layout, larder_error *error);
void schema_release(schema *self);

/* The column of that very name, or else the only one that differs just in case or padding; or SIZE_MAX. */
size_t schema_search(const schema *self, larder_text name);

bool schema_has(const schema *self, const char *exact_name);

/* As schema_search, but a failure is a wrong call that suggests the nearest name. `table` is named in the message. */
larder_status schema_find(const schema *self, larder_text name, const char *table, size_t *column, larder_error *error);

/* One item of a list of columns: COL[:RULE...][=OTHER]. */
typedef struct {
    size_t column;
    larder_text rule;  /* without its first colon; NULL if none is written */
    const char *other; /* NULL if none is written */
} column_item;

typedef struct {
    column_item *items;
    size_t count;
} column_list;

enum {
    LIST_RULES = 1, /* items may have rules */
    LIST_OTHER = 2  /* items may have "=OTHER" */
};

/* Reads a comma-separated list into `memory`. An argument that is one column's name is that column. */
larder_status schema_parse_list(const schema *self, const char *text, unsigned allowed, const char *table,
                                arena *memory, column_list *list, larder_error *error);

/* Splits the argument of an option such as --set at the "=" that follows a column's name, which may itself hold one. */
larder_status schema_split_setting(const schema *self, const char *option, const char *text, larder_text *name,
                                   const char **value, larder_error *error);

#endif
