#include "table/arrow/digits.h"

#include "table/base/number_text.h"
#include "table/base/simd.h"

#define EACH_BYTE UINT64_C(0x0101010101010101)

enum { EIGHT_DIGITS = 100000000 };

/* ---- Reading ---- */

typedef enum { AS_INTEGER, AS_FLOAT, AS_DECIMAL } number_kind;

typedef struct {
    uint64_t digits;
    uint64_t unit;        /* the power of ten that the point divides them by */
    uint64_t if_negative; /* all ones, or 0 */
    uint64_t wrong;       /* not 0 for text of any other form */
} short_number;

KERNEL uint64_t all_if(bool condition)
{
    return 0 - (uint64_t)condition;
}

/* The text is moved to the word's end, so that zeros come before it. A sign and a point each become one more. */
KERNEL short_number read_short(uint64_t head, uint64_t size, bool may_have_point)
{
    short_number read = {.unit = 1, .if_negative = all_if((head & 0xff) == '-') & all_if(size != 0)};
    uint64_t word = (head ^ '0' * EACH_BYTE) & ~(read.if_negative & 0xff) & all_if(size != 0);
    word <<= (64 - 8 * size) & 63;
    uint64_t digit_count = size + read.if_negative;
    if (may_have_point) {
        uint64_t unlike = word ^ ('.' ^ '0') * EACH_BYTE;
        uint64_t point = (~(((unlike & 0x7f * EACH_BYTE) + 0x7f * EACH_BYTE) | unlike) >> 7) & EACH_BYTE;
        uint64_t if_point = all_if(point != 0);
        uint64_t before = (point - 1) & if_point;
        word = (word & ~(before | ((point << 8) - point))) | (word & before) << 8;
        digit_count += if_point;
        read.unit = join_digits(point) | (~if_point & 1);
        read.wrong = point & before;
    }
    read.wrong |= has_non_digit(word);
    read.wrong |= all_if(size != 0) & ((size - 1) >> 3 | all_if(digit_count == 0));
    read.digits = join_digits(word);
    return read;
}

KERNEL uint64_t read_all(const text_tile *restrict from, number_kind kind, uint64_t unit, void *restrict numbers)
{
    uint64_t unread = 0;
    for (uint64_t row = 0, count = from->count; row < count; row++) {
        short_number read = read_short(from->heads[row], from->sizes[row], kind != AS_INTEGER);
        if (kind == AS_FLOAT) {
            union {
                double number;
                uint64_t bits;
            } size = {(double)(int32_t)read.digits / (double)(int32_t)read.unit};
            size.bits |= read.if_negative << 63;
            ((double *)numbers)[row] = size.number;
        } else {
            ((uint64_t *)numbers)[row] = (read.digits ^ read.if_negative) - read.if_negative;
        }
        if (kind == AS_DECIMAL)
            read.wrong |= read.unit ^ unit;
        unread |= (all_if(read.wrong != 0) & 1) << row;
    }
    return unread & from->valid;
}

KERNEL uint64_t read_kind(const text_tile *from, number_kind kind, uint64_t unit, void *numbers)
{
    return kind == AS_INTEGER ? read_all(from, AS_INTEGER, unit, numbers)
           : kind == AS_FLOAT ? read_all(from, AS_FLOAT, unit, numbers)
                              : read_all(from, AS_DECIMAL, unit, numbers);
}

WITH_VECTORS static uint64_t read_with_vectors(const text_tile *from, number_kind kind, uint64_t unit, void *numbers)
{
    return read_kind(from, kind, unit, numbers);
}

static uint64_t read_numbers(const text_tile *from, number_kind kind, uint64_t unit, void *numbers)
{
    return use_vectors() ? read_with_vectors(from, kind, unit, numbers) : read_kind(from, kind, unit, numbers);
}

uint64_t read_short_integers(const text_tile *from, int64_t *numbers)
{
    return read_numbers(from, AS_INTEGER, 1, numbers);
}

uint64_t read_short_floats(const text_tile *from, double *numbers)
{
    return read_numbers(from, AS_FLOAT, 1, numbers);
}

uint64_t read_short_decimals(const text_tile *from, int scale, int64_t *numbers)
{
    uint64_t unit = scale >= 0;
    for (int i = 0; i < scale && unit < EIGHT_DIGITS; i++)
        unit *= 10;
    return read_numbers(from, AS_DECIMAL, unit, numbers);
}

/* ---- Writing ---- */

enum { PADDED_SIZE = 16 };

/* Each number as 16 digits, made by halving: two groups of eight, four of four, and so on. */
typedef union {
    uint32_t eights[2 * TILE_ROWS];
    uint16_t fours[4 * TILE_ROWS];
    uint8_t twos[8 * TILE_ROWS];
    uint16_t pairs[8 * TILE_ROWS];
    char text[PADDED_SIZE * (TILE_ROWS + 1)];
} digit_groups;

/* Takes `eights`, and leaves `text`. */
KERNEL void spell_out(digit_groups *restrict self)
{
    digit_groups halved;
    for (size_t i = 0; i < COUNT_OF(self->eights); i++)
        self->eights[i] = self->eights[i] / 10000 | self->eights[i] % 10000 << 16;
    for (size_t i = 0; i < COUNT_OF(self->fours); i++)
        halved.fours[i] = (uint16_t)(self->fours[i] / 100 | self->fours[i] % 100 << 8);
    for (size_t i = 0; i < COUNT_OF(self->twos); i++) {
        uint16_t two = halved.twos[i];
        uint16_t tens = (uint16_t)(two * 103) >> 10;
        self->pairs[i] = (uint16_t)(tens | (uint16_t)(two - tens * 10) << 8 | 0x3030);
    }
}

/* 0 has none. */
KERNEL int32_t count_digits(int32_t eight)
{
    return (eight > 0) + (eight > 9) + (eight > 99) + (eight > 999) + (eight > 9999) + (eight > 99999) +
           (eight > 999999) + (eight > 9999999);
}

KERNEL char *write_all(const char *text, char *restrict out, const int64_t *numbers, uint64_t valid, size_t count,
                       uint32_t *restrict ends)
{
    digit_groups groups;
    uint64_t any_bits = 0;
    memset(groups.eights + 2 * count, 0, sizeof groups.eights - 2 * count * sizeof *groups.eights);
    for (size_t row = 0; row < count; row++) {
        groups.eights[2 * row] = (uint32_t)((uint64_t)numbers[row] / EIGHT_DIGITS);
        groups.eights[2 * row + 1] = (uint32_t)((uint64_t)numbers[row] % EIGHT_DIGITS);
        any_bits |= (uint64_t)numbers[row];
    }
    uint32_t sizes[TILE_ROWS];
    for (size_t row = 0; row < TILE_ROWS; row++) {
        int32_t high = (int32_t)groups.eights[2 * row];
        int32_t low = (int32_t)groups.eights[2 * row + 1] | 1;
        sizes[row] = (uint32_t)(count_digits(high ? high : low) + (high ? 8 : 0));
    }
    spell_out(&groups);
    const uint64_t limit = (uint64_t)EIGHT_DIGITS * EIGHT_DIGITS;
    bool are_usual = any_bits < limit && valid == tile_mask(count);
    for (size_t row = 0; row < count; row++) {
        if (are_usual || ((uint64_t)numbers[row] < limit && valid >> row & 1)) {
            memcpy(out, groups.text + PADDED_SIZE * (row + 1) - sizes[row], PADDED_SIZE);
            out += sizes[row];
        } else if (valid >> row & 1) {
            out = write_signed(out, numbers[row]);
        }
        *out++ = ',';
        ends[row] = (uint32_t)(out - text);
    }
    return out;
}

WITH_VECTORS static char *write_with_vectors(const char *text, char *out, const int64_t *numbers, uint64_t valid,
                                             size_t count, uint32_t *ends)
{
    return write_all(text, out, numbers, valid, count, ends);
}

char *write_integers(const char *text, char *out, const int64_t *numbers, uint64_t valid, size_t count, uint32_t *ends)
{
    return use_vectors() ? write_with_vectors(text, out, numbers, valid, count, ends)
                         : write_all(text, out, numbers, valid, count, ends);
}
