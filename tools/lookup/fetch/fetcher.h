/*
 * A back end that is asked for some keys at a time: a database, a live table or Redis. It only hands over candidate
 * rows. Which of them match, and what duplicates and ranges mean, is settled by a cursor: see fetched.c.
 */
#ifndef LOOKUP_FETCH_FETCHER_H
#define LOOKUP_FETCH_FETCHER_H

#include "lookup/reference.h"

typedef struct fetcher fetcher;

/* Distinct keys, in input order. The rules can read every one; a part is empty only under :nulls. */
typedef struct {
    size_t count;
    size_t arity;                     /* the index's part_count, which may be 0, and one more with takes_probe */
    const larder_text *values;        /* key after key, as the input spelled them */
    const larder_notation *notations; /* of each of those `arity` values */
    const larder_text *canonical;     /* for each key, from larder_encode_key */
} fetch_keys;

/* Collects the rows of one call. Those of one key must come in the table's order, whatever else was asked. */
typedef struct key_batch candidates;

/* Copies any number of rows, as records of the layout's columns one after another, as candidates for key number `key`.
 */
larder_status candidates_add(candidates *self, size_t key, larder_text records, larder_error *error);

/* Of a back end that can tell when it has changed. */
typedef struct {
    uint64_t stamp;     /* changes whenever a key that had rows may have other rows; answers last until then */
    uint64_t additions; /* under one stamp, changes whenever a key that had none may have some */
} table_version;

typedef struct {
    /*
     * Adds every row that may answer these keys: for a range, the key's whole group. Called on many threads, each
     * with its own `worker`, which is below run_threads. A key that gets no row is a miss, so a failure must fail.
     */
    larder_status (*fetch)(fetcher *self, size_t worker, const fetch_keys *keys, candidates *found,
                           larder_error *error);
    /*
     * Adds a row for each key that has none, whatever runs beside it, and sets inserted[i] for those; surrogates
     * count up in the keys' order. Then gives `found` the rows that every one of the keys now has, as fetch would.
     * One worker at a time. In a preview it stores nothing, but hands over the rows that it would have stored; then,
     * and in --mode full, it is asked only once for each key.
     */
    larder_status (*insert)(fetcher *self, size_t worker, const fetch_keys *keys, bool *inserted, candidates *found,
                            larder_error *error);
    larder_status (*version)(fetcher *self, size_t worker, table_version *now, larder_error *error); /* may be NULL */
    /*
     * May be NULL. Once fetching has cost about as much as reading everything would, gives one of its callers a cache
     * of all the rows that `version` has, with only the index to search. Otherwise `*cache` is NULL.
     */
    larder_status (*whole)(fetcher *self, size_t worker, larder_cache **cache, table_version *version,
                           larder_error *error);
    uint64_t (*queries)(const fetcher *self); /* may be NULL, for one in each call of fetch */
    void (*close)(fetcher *self);
} fetcher_ops;

/* The first member of each back end's own struct. */
struct fetcher {
    const fetcher_ops *ops;
    const char *name; /* for messages; never holds a password */
    /*
     * The columns of a candidate, and the index to search. A :db part has LARDER_RULE_EXACT here. Where a query's
     * result lacks a column of the index, the fetcher adds one of that name, and leaves it NULL.
     */
    larder_layout layout;
    size_t index;
    bool is_compiled; /* as in `reference` */
    bool is_small;    /* reading all of it is a fair price for explaining a miss */
    /*
     * The back end decides what a key matches (:db, or a query with ? marks): a row then answers the key that it was
     * added for, whatever its own columns hold.
     */
    bool decides_keys;
    /*
     * With decides_keys: --at is a parameter too, read under the index's probe_rule. The index's kind, which is not
     * LARDER_INDEX_EQUAL, still chooses among each answer's rows, unless decides_probe says that they all match.
     */
    bool takes_probe;
    bool decides_probe;
    /*
     * For --mode partial: all that an answer depends on in the back end, such as the connection without its password,
     * the table or query, and which parts are :db. The layout and its rules need not be in it.
     */
    const char *identity;
};

/*
 * Makes a reference of a fetcher, which it takes over even when it fails. A fetcher with a version is always asked
 * afresh; any other follows the plan's mode. MODE_FULL, which is for inserts, needs `whole`: the table compiled with
 * the fetcher's layout, which is taken over too. Otherwise `whole` is NULL.
 */
larder_status fetched_open(const reference_request *request, fetcher *from, larder_cache *whole, reference **opened,
                           larder_error *error);

/* What an inserted row holds beside its key. */
typedef struct {
    size_t *set_columns;
    larder_text *set_values;
    size_t set_count;
    size_t surrogate; /* a column, or SIZE_MAX */
} insert_columns;

/* Binds --set and --surrogate to a table's columns. Neither may name a part of the key, or a column twice. */
larder_status insert_columns_bind(const reference_plan *plan, const schema *columns, const larder_index *index,
                                  const char *table, arena *memory, insert_columns *bound, larder_error *error);

#endif
