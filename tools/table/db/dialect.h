/* All that differs from one kind of database to the next. In a template, $1, $2 and so on stand for pieces of SQL. */
#ifndef TABLE_DB_DIALECT_H
#define TABLE_DB_DIALECT_H

#include "table/base/buffer.h"

enum {
    TRAIT_CAST = 1 << 0,      /* the driver would rewrite its values, so the server turns them into text */
    TRAIT_SINGLE = 1 << 1,    /* a float of four bytes */
    TRAIT_RAW_FLOAT = 1 << 2, /* the driver's text for this float is rounded or padded */
    TRAIT_BITS = 1 << 3,      /* a number that arrives as big-endian bytes */
    TRAIT_MONEY = 1 << 4,     /* its text follows the server's locale */
    TRAIT_ADDRESS = 1 << 5,   /* an IP address */
    TRAIT_OPAQUE = 1 << 6,    /* text to us, but perhaps with no equality to the server */
    TRAIT_SPELLED = 1 << 7,   /* a number that the database keeps as text */
    TRAIT_NUMERIC = 1 << 8,   /* SQLite turns whatever looks like a number into one here */
    TRAIT_TEXT_MARK = 1 << 9  /* a time: MySQL finds none in a list of marks, unless they are plainly text */
};

/* A type that its ODBC code does not describe well enough. */
typedef struct {
    const char *name;
    larder_type type;
    unsigned traits;
} db_type;

typedef enum {
    FETCH_AS_DECLARED, /* blocks if every column is declared narrow, else value by value */
    FETCH_BLOCKS,      /* and go back to a row for a value that was cut short */
    FETCH_ROWS         /* the driver holds the rows already, and going back within a block gives the wrong one */
} db_fetching;

typedef struct {
    const char *name;            /* begins the `native` of a column */
    const char *const *products; /* how SQL_DBMS_NAME begins */
    const char *const *session;  /* run after connecting */
    const char *read_only;       /* makes the server refuse writes, where the driver's own setting refuses too much */
    const char *whoami;          /* one value that tells this server, database and user from any other */
    char quote;
    bool is_dynamic;    /* any column may hold any value, as in SQLite */
    bool binds_numbers; /* a number that is sent as text would be misread */
    bool binds_wide;    /* text is sent as NVARCHAR, or else it passes through a code page */
    bool refuses_nul;   /* text cannot hold the character U+0000 */
    db_fetching fetching;

    /* Describing. */
    const db_type *types;
    unsigned other_traits;     /* of text types that are not in that list */
    const char *missing_table; /* in the state or the message, where the state is not 42S02 */
    /*
     * Takes a schema, perhaps NULL, and a table. Gives for each column: its name; its declared type or NULL;
     * 'identity', 'default' or ''; its place in the primary key or 0; and 'heap' (with row_id), 'table', 'view' or
     * 'undoless'.
     */
    const char *catalog;
    const char *row_id;

    /* Reading. */
    const char *derived;         /* the query $1 as a table, whose columns get the names $2 if that is here */
    const char *derived_ordered; /* the same, where `derived` would drop the query's ORDER BY */
    const char *no_index;        /* after a table's name: the only way to its stored order, if it has no primary key */
    const char *as_text;
    const char *is_blank;        /* true at least where $1 is only white space */
    const char *const *hold;     /* keeps the result of $1 on the server, for `page` to read */
    const char *page;            /* the next $1 rows, after $2 that were read */
    const char *end_hold;        /* ends the transaction that `hold` or `snapshot` began */
    bool shares_connection;      /* one thread may convert a page's rows while another fetches the next */
    bool numbers_pages;          /* a page has one more column in front */
    const char *const *snapshot; /* begins a transaction in which to page through a table by its primary key */
    bool misreads;               /* it reads what it can of a mark's text as a number, and only warns */
    /* Where a join with a VALUES list beats an OR for each key: what leads the planner to join by the key's index. */
    const char *before_joins;

    /* Writing. */
    size_t most_rows; /* in one INSERT */
    /* A column of one of these types can go as one array, which `unnest` turns into any number of rows. */
    const char *const *array_types;
    const char *begin; /* where the driver's own transactions will not do */
    /* Waits for the turn named by its parameter, which lasts until the transaction ends or `end_turn`. Gives 1. */
    const char *take_turn;
    const char *end_turn;
    const char *lock_table;                         /* keeps other programs from writing $1 */
    const char *declarations[LARDER_TYPE_JSON + 1]; /* for new tables; none if one cannot be made safely */
    const char *sized_decimal;                      /* with $1 digits, $2 after the point */
    unsigned most_digits;                           /* where a decimal must have a size */
    const char *key_text;                           /* for text in a primary key */
    size_t longest_name;                            /* where a longer one would be cut without an error */
    const char *table_options;
    bool ddl_commits;        /* so a new table is filled as a temporary one, and swapped in */
    const char *update_from; /* updates $1, as t, with the assignments $2 from $3 where $4 */
} db_dialect;

/* Never NULL: an unknown product gets plain SQL. */
const db_dialect *db_dialect_for(const char *product);

/* NULL if it is not in the dialect's list. */
const db_type *db_type_named(const db_dialect *self, larder_text name);

#endif
