/*
 * A bounded memory of recent answers, shared by the workers. Once they are asked for again and again they are compiled
 * into one cache, which is then searched as fast as a file.
 */
#ifndef LOOKUP_FETCH_RECENT_H
#define LOOKUP_FETCH_RECENT_H

#include "lookup/fetch/answers.h"

typedef struct recent recent;

/* One worker's hold on the memory, which keeps alive all that it has seen. All zeros is none. */
typedef struct {
    larder_cache *cache; /* the compiled answers, or NULL */
    bool is_whole;       /* the cache is of a whole table, so no other answers are kept */
    bool is_complete;    /* and nothing has been added to the table since, so its misses are true */
    struct compiled *compiled;
    struct era *era;
} recent_view;

/* `shape` outlives it. An answer with less than `margin` milliseconds to live is not worth compiling. */
larder_status recent_open(const answer_shape *shape, int64_t margin, recent **opened, larder_error *error);
void recent_close(recent *self);

/* Moves a view to what is valid now. Everything is forgotten when the stamp changes. */
larder_status recent_look(recent *self, table_version version, int64_t now, recent_view *seen, larder_error *error);
void recent_leave(recent_view *seen);

/* Takes over a cache of a whole table, in the place of all else, unless its stamp is out of date. */
larder_status recent_adopt(recent *self, larder_cache *whole, table_version version, larder_error *error);

/* Fills in what it can of `wanted`. */
void recent_fill(const recent_view *seen, int64_t now, answer *wanted, size_t count);

/* Offers answers that were found after the view was taken. */
larder_status recent_add(const recent_view *seen, int64_t now, answer *const *found, size_t count, larder_error *error);

/* Compiles the answers if some are new, and `at_once` or else going without has cost as much as compiling would. */
larder_status recent_compile(recent *self, const recent_view *seen, int64_t now, bool at_once, larder_error *error);

#endif
