/* Quick tests for values that are written as their canonical bytes. None reads outside the value. */
#ifndef KEY_PLAIN_H
#define KEY_PLAIN_H

#include <string.h>

#include "larder.h"

#define PLAIN_DATE_SIZE 10
#define PLAIN_NUMBER_PLACES 40 /* a canonical number has an exponent only if its point is further off than this */
#define EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))

static inline uint64_t plain_word(const char *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

/* A word made of all the bytes of a value of 1 to 7, some of them twice. */
static inline uint64_t plain_short_word(const char *bytes, size_t size)
{
    uint32_t first, last;
    if (size >= 4) {
        memcpy(&first, bytes, 4);
        memcpy(&last, bytes + size - 4, 4);
    } else {
        const unsigned char *at = (const unsigned char *)bytes;
        first = last = at[0] * 0x0101U | (uint32_t)at[size / 2] << 16 | (uint32_t)at[size - 1] << 24;
    }
    return (uint64_t)first << 32 | last;
}

/* In a word of ASCII, sets the top bit of each byte from `low` to `high`. The other bits mean nothing. */
static inline uint64_t plain_between(uint64_t word, unsigned low, unsigned high)
{
    return (word + EACH_BYTE(0x80 - low)) & ~(word + EACH_BYTE(0x7f - high));
}

/* Whether a value, which is not empty, is ASCII, and its bytes are all (or none) from `low` to `high`. */
static inline bool plain_scan(larder_text value, bool all, unsigned low, unsigned high)
{
    uint64_t flip = all ? ~UINT64_C(0) : 0;
    uint64_t word = value.size < 8 ? plain_short_word(value.data, value.size) : plain_word(value.data + value.size - 8);
    uint64_t faults = word | (plain_between(word, low, high) ^ flip);
    for (size_t i = 0; i + 8 < value.size; i += 8) {
        word = plain_word(value.data + i);
        faults |= word | (plain_between(word, low, high) ^ flip);
    }
    return !(faults & EACH_BYTE(0x80));
}

static inline bool plain_ascii(larder_text value, bool without_capitals)
{
    return without_capitals ? plain_scan(value, false, 'A', 'Z') : plain_scan(value, false, 0x80, 0x7f);
}

static inline uint64_t plain_lower_word(uint64_t word)
{
    return word | (plain_between(word, 'A', 'Z') & EACH_BYTE(0x80)) >> 2;
}

/* Copies ASCII, which is not empty, with its capitals made small. */
static inline void plain_lower(char *out, larder_text value)
{
    uint64_t word;
    if (value.size < 4) {
        for (size_t i = 0; i < value.size; i++)
            out[i] = (char)plain_lower_word((unsigned char)value.data[i]);
        return;
    }
    if (value.size < 8) {
        word = plain_lower_word(plain_short_word(value.data, value.size));
        memcpy(out, &(uint32_t){(uint32_t)(word >> 32)}, 4);
        memcpy(out + value.size - 4, &(uint32_t){(uint32_t)word}, 4);
        return;
    }
    for (size_t i = 0; i + 8 < value.size; i += 8) {
        word = plain_lower_word(plain_word(value.data + i));
        memcpy(out + i, &word, 8);
    }
    word = plain_lower_word(plain_word(value.data + value.size - 8));
    memcpy(out + value.size - 8, &word, 8);
}

/* Not zero unless `a` is ASCII, and `b` is the same but for the case of its letters. */
static inline uint64_t plain_unlikeness(uint64_t a, uint64_t b)
{
    uint64_t case_bits = (plain_between(a | EACH_BYTE(0x20), 'a', 'z') & EACH_BYTE(0x80)) >> 2;
    return ((a ^ b) & ~case_bits) | (a & EACH_BYTE(0x80));
}

/* For a size that is not 0. */
static inline bool plain_same_but_for_case(const char *a, const char *b, size_t size)
{
    if (size < 8)
        return !plain_unlikeness(plain_short_word(a, size), plain_short_word(b, size));
    uint64_t unlike = plain_unlikeness(plain_word(a + size - 8), plain_word(b + size - 8));
    for (size_t i = 0; i + 8 < size; i += 8)
        unlike |= plain_unlikeness(plain_word(a + i), plain_word(b + i));
    return !unlike;
}

extern const uint64_t lrd_plain_letter_steps[256];

/* Whether a value is ASCII and common letters of other scripts, which are in NFC however they are combined. */
static inline bool plain_letters(larder_text value)
{
    enum { START = 6, STATE_MASK = 63 };
    uint64_t state = START;
    for (size_t i = 0; i < value.size; i++)
        state = lrd_plain_letter_steps[(unsigned char)value.data[i]] >> (state & STATE_MASK);
    return (state & STATE_MASK) == START;
}

static inline bool plain_graphic(char byte)
{
    return (unsigned char)(byte - '!') <= '~' - '!';
}

static inline bool plain_ends(larder_text value)
{
    return (unsigned char)value.data[0] > ' ' && (unsigned char)value.data[value.size - 1] > ' ';
}

static inline bool plain_integer(larder_text value)
{
    return value.size <= PLAIN_NUMBER_PLACES && (value.data[0] != '0' || value.size == 1) &&
           plain_scan(value, true, '0', '9');
}

static inline unsigned plain_pair(const char *digits)
{
    return (unsigned)(digits[0] - '0') * 10 + (unsigned)(digits[1] - '0');
}

static inline bool plain_day_exists(unsigned year, unsigned month, unsigned day)
{
    static const unsigned char days[12] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    if (month - 1 >= 12 || year == 0)
        return false;
    return day - 1 < days[month - 1] || (month == 2 && day == 29 && year % 4 == 0 && (year % 100 || year % 400 == 0));
}

/* Whether 8 bytes have the separators of `zeros` and, where it has '0' and `limits` has 'v', digits. */
static inline bool plain_shape(const char *bytes, const char *zeros, const char *limits)
{
    uint64_t excess = plain_word(bytes) ^ plain_word(zeros);
    return !((excess | (excess + plain_word(limits))) & EACH_BYTE(0x80));
}

/* Whether 10 bytes are a day of the calendar, as 2024-03-04. */
static inline bool plain_date(const char *text)
{
    return plain_shape(text, "0000-00-", "vvvv\177vv\177") && plain_shape(text + 2, "00-00-00", "vv\177vv\177vv") &&
           plain_day_exists(plain_pair(text) * 100 + plain_pair(text + 2), plain_pair(text + 5), plain_pair(text + 8));
}

#endif
