/* What the rules share. Each reads one value, which is not empty, and appends its bytes. */
#ifndef KEY_RULES_H
#define KEY_RULES_H

#include "key/key.h"

typedef struct {
    lrd_buffer *out;
    larder_text value; /* without its outer white space, unless the rule is exact */
    larder_rule rule;
    larder_notation notation;
    const char *problem; /* set on failure: the rest of a sentence that starts with the value */
} key_task;

static inline char *key_reserve(lrd_buffer *buffer, size_t extra)
{
    return (char *)lrd_reserve(buffer, extra);
}

/* Keeps what was written in that room, up to `end`. */
static inline larder_status key_commit(lrd_buffer *buffer, const char *end)
{
    buffer->size = (size_t)((const uint8_t *)end - buffer->data);
    return LARDER_OK;
}

static inline larder_status key_put(lrd_buffer *buffer, const void *bytes, size_t size)
{
    char *room = key_reserve(buffer, size);
    if (!room)
        return LARDER_NO_MEMORY;
    copy_bytes(room, bytes, size);
    return key_commit(buffer, room + size);
}

static inline larder_status key_refuse(key_task *task, larder_status status, const char *problem)
{
    task->problem = problem;
    return status;
}

static inline bool is_digit(char byte)
{
    return (unsigned char)(byte - '0') <= 9;
}

static inline char ascii_lower(char byte)
{
    return (char)(byte | ((unsigned char)(byte - 'A') < 26) << 5);
}

/* Or -1. A table, since a branch on random hex digits is mispredicted half the time. */
static inline int hex_value(char byte)
{
    static const signed char successors[256] = {['0'] = 1, 2,  3,  4,  5,  6,          7,  8,  9,  10, ['A'] = 11,
                                                12,        13, 14, 15, 16, ['a'] = 11, 12, 13, 14, 15, 16};
    return successors[(unsigned char)byte] - 1;
}

static inline char *put_hex(char *out, const unsigned char *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        *out++ = "0123456789abcdef"[bytes[i] >> 4];
        *out++ = "0123456789abcdef"[bytes[i] & 15];
    }
    return out;
}

/* A place in a value that is being read. */
typedef struct {
    const char *at;
    const char *end;
} key_scanner;

static inline key_scanner scan_start(larder_text value)
{
    return (key_scanner){value.data, value.data + value.size};
}

static inline bool scan_byte(key_scanner *scanner, char byte)
{
    bool found = scanner->at < scanner->end && *scanner->at == byte;
    scanner->at += found;
    return found;
}

/* Passes `word`, which is given in lower case, in either case. */
static inline bool scan_word(key_scanner *scanner, const char *word)
{
    const char *at = scanner->at;
    for (; *word; word++, at++)
        if (at == scanner->end || ascii_lower(*at) != *word)
            return false;
    scanner->at = at;
    return true;
}

static inline larder_text scan_digits(key_scanner *scanner)
{
    const char *start = scanner->at, *at = start;
    while (at < scanner->end && is_digit(*at))
        at++;
    scanner->at = at;
    return (larder_text){start, (size_t)(at - start)};
}

/* Passes a run of digits, and returns its length. The value is right for up to nine of them. */
static inline size_t scan_unsigned(key_scanner *scanner, unsigned *value)
{
    const char *start = scanner->at, *at = start;
    unsigned sum = 0;
    for (; at < scanner->end && is_digit(*at); at++)
        sum = sum * 10 + (unsigned)(*at - '0');
    scanner->at = at;
    *value = sum;
    return (size_t)(at - start);
}

static inline char *put_big_endian(char *out, uint64_t value, size_t size)
{
    for (size_t i = 0; i < size; i++)
        out[i] = (char)(value >> 8 * (size - 1 - i));
    return out + size;
}

static inline uint64_t get_big_endian(const char *bytes, size_t size)
{
    uint64_t value = 0;
    for (size_t i = 0; i < size; i++)
        value = value << 8 | (unsigned char)bytes[i];
    return value;
}

/* Decimal digits, two to a byte, as 1 to 100. An odd last one is followed by a zero. */
static inline char *put_digit_pairs(char *out, larder_text digits)
{
    for (size_t i = 0; i + 1 < digits.size; i += 2)
        *out++ = (char)(plain_pair(digits.data + i) + 1);
    if (digits.size % 2)
        *out++ = (char)((digits.data[digits.size - 1] - '0') * 10 + 1);
    return out;
}

static inline larder_text without_last_zeros(larder_text digits)
{
    while (digits.size && digits.data[digits.size - 1] == '0')
        digits.size--;
    return digits;
}

/* Ordered bytes, read as a number for exact sums: 0.PAIRS times ten to the power `point`. */
typedef struct {
    bool negative; /* then the pairs are complemented */
    larder_text pairs;
    int64_t point;
} key_decimal;

larder_text lrd_key_trim(larder_text value);

larder_status lrd_text_canonical(key_task *task); /* these are its ordered bytes too */
larder_status lrd_exact_canonical(key_task *task);
larder_status lrd_exact_ordered(key_task *task);

larder_status lrd_number_canonical(key_task *task);
larder_status lrd_number_ordered(key_task *task);
key_decimal lrd_number_from_ordered(larder_text bytes);

#define KEY_SECONDS_SIZE 5 /* the ordered bytes of a date or timestamp: seconds, and then pairs for any fraction */

larder_status lrd_date_canonical(key_task *task);
larder_status lrd_date_ordered(key_task *task);
larder_status lrd_timestamp_canonical(key_task *task);
larder_status lrd_timestamp_ordered(key_task *task);

#define KEY_ADDRESS_SIZE 16

larder_status lrd_ip_canonical(key_task *task);
larder_status lrd_ip_ordered(key_task *task);
larder_status lrd_ip_network(key_task *task, size_t *from_size);
void lrd_ip_from_ordered(larder_text bytes, unsigned char address[KEY_ADDRESS_SIZE]);

larder_status lrd_uuid_canonical(key_task *task);
larder_status lrd_uuid_ordered(key_task *task);

#endif
