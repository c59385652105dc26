/* A tile of a column's fields, as Arrow's values. Lack of memory shows in `scratch`. */
#ifndef TABLE_ARROW_FROM_TEXT_H
#define TABLE_ARROW_FROM_TEXT_H

#include "table/arrow/tile.h"
#include "table/arrow/types.h"
#include "table/rows.h"

/* The fields from row `first` on, still in output form. */
void tile_of_fields(text_tile *self, const view *from, size_t column, size_t first);

/* Each of these three returns a bit for each row whose value the type cannot hold. */

/* For SHAPE_FIXED. A NULL becomes zeros. */
uint64_t tile_to_fixed(const text_tile *self, const arrow_type *type, char *values, arena *scratch);

uint64_t tile_to_bits(const text_tile *self, uint64_t *bits);

/* For strings and binary: turns the fields into the bytes that they stand for, of which there are `*total`. */
uint64_t tile_to_bytes(text_tile *self, const arrow_type *type, size_t *total, arena *scratch);

/* After tile_to_bytes, these append to `data`, which holds `size` bytes, and return its new size. */
size_t tile_to_offsets(const text_tile *self, size_t width, char *ends, char *data, size_t size);
size_t tile_to_views(const text_tile *self, uint32_t data_number, char *views, char *data, size_t size);

#endif
