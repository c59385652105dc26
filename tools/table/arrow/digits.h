/*
 * The usual numbers of a tile, to and from text, in loops with no branch that become vector code. They agree with
 * number_text.h, which has the rest.
 */
#ifndef TABLE_ARROW_DIGITS_H
#define TABLE_ARROW_DIGITS_H

#include "table/arrow/tile.h"

/* Each reads the numbers of up to eight bytes, and a NULL as 0. It returns a bit for each row that it did not read. */
uint64_t read_short_integers(const text_tile *from, int64_t *numbers);
uint64_t read_short_floats(const text_tile *from, double *numbers);

/* Those with exactly `scale` digits after the point, as counts of their last digit. */
uint64_t read_short_decimals(const text_tile *from, int scale, int64_t *numbers);

/*
 * Writes each number, or nothing where `valid` has no bit, and a comma; and puts the offset from `text` past that comma
 * in `ends`. It needs NUMBER_ROOM bytes for each. Returns the end of all.
 */
char *write_integers(const char *text, char *out, const int64_t *numbers, uint64_t valid, size_t count, uint32_t *ends);

#endif
