/*
 * What a lookup searches. A cache file, or a table compiled in memory, has one cache for every key. A database, a
 * live table or Redis is asked for each batch's keys, and its answers are compiled into a small one. Either way a
 * cursor does the matching.
 */
#ifndef LOOKUP_REFERENCE_H
#define LOOKUP_REFERENCE_H

#include "lookup/plan.h"

typedef struct reference reference;

/* For a reference that is fetched. */
typedef struct {
    uint64_t hits; /* keys that were answered without a query */
    uint64_t queries;
    uint64_t evictions;
} fetch_counts;

typedef struct {
    /*
     * A cache that answers `count` searches, given as for larder_find_many. It has the reference's columns, perhaps
     * with more after them, and its index number `index` is the one to search. It lives until this worker's next call.
     * The caller closes its cursor on it before that call.
     */
    larder_status (*fetch)(reference *self, size_t worker, const larder_text *parts, size_t count, larder_cache **cache,
                           larder_error *error);
    /*
     * Adds a row for each of these keys that still has none, whatever runs beside it; a key may
     * repeat. Sets inserted[i] where this call added key i. A later fetch finds them all.
     */
    larder_status (*insert)(reference *self, size_t worker, const larder_text *parts, size_t count, bool *inserted,
                            larder_error *error);
    /*
     * A cache of answers that are at hand, or NULL; it lives as that of `fetch` does. It is searched
     * first for a batch of `count`, and only what gives LARDER_MISS there is fetched.
     */
    larder_status (*known)(reference *self, size_t worker, size_t count, larder_cache **cache, larder_error *error);
    /* For explaining a miss: the whole table if that is quick to get, else NULL. */
    const reference *(*compiled)(const reference *self);
    fetch_counts (*counts)(const reference *self);
    void (*close)(reference *self);
} reference_ops;

/* The first member of each kind's own struct. */
struct reference {
    const reference_ops *ops; /* NULL where `cache` answers everything */
    const char *name;         /* for messages; never holds a password */
    larder_cache *cache;      /* the whole table, or NULL if it is fetched */
    larder_layout layout;
    size_t index;
    uint64_t skipped_rows;
    char remark[REMARK_SIZE]; /* the source's, or empty */
    bool owns_cache;
    bool is_compiled;    /* its keys come from this command's own --key, so advice need not say to build again */
    bool applies_within; /* fetch has applied --within, so the cursor must not be given it */
    /* How the input spells each part. The lookup sets it before the first fetch. */
    larder_notation notations[LARDER_MAX_KEY_PARTS + 1];
};

typedef struct {
    const reference_plan *plan; /* outlives the reference */
    const run_control *control;
    bool inserts; /* --if-missing insert */
    bool preview; /* change nothing: insert only pretends */
    /* May be NULL, for all. Sets keep[column] for each column that the lookup will take, replace or compare. */
    larder_status (*choose_columns)(void *context, const schema *columns, const larder_index *index, bool *keep,
                                    larder_error *error);
    void *context;
} reference_request;

void reference_close(reference *self);

/* A cursor on the reference's cache, or on one that it fetched, with the input's notations and --within set. */
larder_status reference_open_cursor(const reference *self, const reference_plan *plan, larder_cache *cache,
                                    larder_cursor **cursor, larder_error *error);

/* The index that a plan asks of a table with no keys of its own: from --key, or else from --on. */
larder_status reference_bind_index(const reference_plan *plan, const schema *columns, const char *table,
                                   larder_index *index, larder_error *error);

/* That index, with only the columns that the request uses. */
larder_status reference_bind_layout(const reference_request *request, const schema *columns, const larder_index *index,
                                    bound_layout *bound, larder_error *error);

/* Reads the whole table once, and compiles it in memory. `self` is all zeros; reference_close frees the cache. */
larder_status reference_compile(const reference_request *request, reference *self, larder_error *error);

#endif
