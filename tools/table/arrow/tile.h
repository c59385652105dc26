/* Columns are converted a tile at a time: so few rows that a word has a bit for each, and all stay in cache. */
#ifndef TABLE_ARROW_TILE_H
#define TABLE_ARROW_TILE_H

#include "larder.h"

enum { TILE_ROWS = 64 };

/* The rows of the tile that starts at row `first` of `count`. */
static inline size_t tile_size(size_t first, size_t count)
{
    return count - first < TILE_ROWS ? count - first : TILE_ROWS;
}

/* A bit for each of `count` rows. */
static inline uint64_t tile_mask(size_t count)
{
    return count < TILE_ROWS ? (UINT64_C(1) << count) - 1 : UINT64_MAX;
}

/* Text that may be read a vector at a time, past its end. A NULL's is empty, so copying needs no branch. */
typedef struct {
    const char *data[TILE_ROWS];
    uint64_t sizes[TILE_ROWS];
    uint64_t heads[TILE_ROWS]; /* the eight bytes at each `data` */
    uint64_t valid;
    size_t count;
} text_tile;

static inline larder_text tile_text(const text_tile *self, size_t row)
{
    return (larder_text){self->data[row], self->sizes[row]};
}

#endif
