/*
 * Binary numbers to the text that larder.h gives for their types, and back. Nothing here depends on the locale.
 * Each writer returns the end of its text, and may overwrite any of NUMBER_ROOM bytes.
 */
#ifndef TABLE_BASE_NUMBER_TEXT_H
#define TABLE_BASE_NUMBER_TEXT_H

#include "table/base/buffer.h"

enum { NUMBER_ROOM = 192 };

char *write_unsigned(char *out, uint64_t number);
char *write_signed(char *out, int64_t number);

/* At least `digits` digits, with zeros in front. */
char *write_padded(char *out, uint64_t number, int digits);

/* With the fewest digits that give the same number back. */
char *write_float(char *out, double number, bool is_single);

/* A two's complement integer of `width` bytes, up to 32, with `scale` digits after the point; from -76 to 76. */
char *write_scaled(char *out, const void *number, size_t width, int scale);

/* For a word with one digit's value in each byte, the first lowest. */
static inline uint64_t join_digits(uint64_t word)
{
    word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ff;
    word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffff;
    return (word & UINT32_MAX) * 10000 + (word >> 32);
}

/* Not 0 if a byte of such a word is past 9. */
static inline uint64_t has_non_digit(uint64_t word)
{
    return ((word + 0x7676767676767676) | word) & 0x8080808080808080;
}

/* Each reader is false for text that is not exactly one number that fits. */
bool read_integer(larder_text text, bool *negative, uint64_t *magnitude);
bool read_signed(larder_text text, int64_t *number);
bool read_float(larder_text text, bool is_single, double *number);
bool read_scaled(larder_text text, int precision, int scale, void *number, size_t width);

/* \x, and then two hex digits for each byte. */
char *write_hex(char *out, larder_text bytes);
bool read_hex(larder_text text, char *bytes);

/* Turns pairs of hex digits into half as many bytes. False if they are not that. */
bool bytes_of_hex(larder_text hex, char *bytes);

#endif
