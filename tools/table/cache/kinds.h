/*
 * JSON and workbooks give each value a kind of its own, but a cache has one type for a column. The types "JSON" and
 * "cell" let a value's spelling tell its kind, which is right for any column that has no text spelled like those kinds.
 */
#ifndef TABLE_CACHE_KINDS_H
#define TABLE_CACHE_KINDS_H

#include "table/source.h"

/* What a column has held so far, as bits that combine by OR. 0 to begin. */
typedef uint8_t value_kinds;

/* `seen` has one for each of the view's columns. `input` may be NULL. Check scratch->failed afterwards. */
void kinds_note(const view *from, const source *input, value_kinds *seen, arena *scratch);

larder_type kinds_type(value_kinds seen);

#endif
