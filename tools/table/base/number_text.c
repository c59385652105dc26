#include "table/base/number_text.h"

#include <float.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

typedef unsigned __int128 uint128;

enum { EIGHT_DIGITS = 100000000, MOST_EXACT_DIGITS = 19, LIMBS = 4, LONGEST_FLOAT = 1100 };

static const uint64_t powers_of_ten[MOST_EXACT_DIGITS + 1] = {1,
                                                              10,
                                                              100,
                                                              1000,
                                                              10000,
                                                              100000,
                                                              1000000,
                                                              10000000,
                                                              100000000,
                                                              1000000000,
                                                              10000000000,
                                                              100000000000,
                                                              1000000000000,
                                                              10000000000000,
                                                              100000000000000,
                                                              1000000000000000,
                                                              10000000000000000,
                                                              100000000000000000,
                                                              1000000000000000000,
                                                              10000000000000000000U};

/* ---- Integers ---- */

/* One digit in each byte, the first lowest: halves, quarters and eighths are split off side by side. */
static uint64_t spread_digits(uint64_t number)
{
    uint64_t fours = number / 10000 | number % 10000 << 32;
    uint64_t high = (fours * 10486 >> 20) & 0x0000007f0000007f;
    uint64_t twos = high | (fours - high * 100) << 16;
    high = (twos * 103 >> 10) & 0x000f000f000f000f;
    return high | (twos - high * 10) << 8;
}

static char *write_last_digits(char *out, uint64_t spread, int count)
{
    uint64_t text = (spread | 0x3030303030303030) >> 8 * (8 - count);
    memcpy(out, &text, sizeof text);
    return out + count;
}

static char *write_first_digits(char *out, uint64_t number)
{
    uint64_t spread = spread_digits(number);
    return write_last_digits(out, spread, 8 - __builtin_ctzll(spread | UINT64_C(1) << 56) / 8);
}

char *write_unsigned(char *out, uint64_t number)
{
    uint64_t high = number / EIGHT_DIGITS;
    if (high == 0)
        return write_first_digits(out, number);
    if (high < EIGHT_DIGITS)
        out = write_first_digits(out, high);
    else
        out = write_last_digits(write_first_digits(out, high / EIGHT_DIGITS), spread_digits(high % EIGHT_DIGITS), 8);
    return write_last_digits(out, spread_digits(number % EIGHT_DIGITS), 8);
}

char *write_signed(char *out, int64_t number)
{
    *out = '-';
    return write_unsigned(out + (number < 0), number < 0 ? 0 - (uint64_t)number : (uint64_t)number);
}

char *write_padded(char *out, uint64_t number, int digits)
{
    for (; digits > 1 && number < powers_of_ten[digits - 1]; digits--)
        *out++ = '0';
    return write_unsigned(out, number);
}

static const char *skip_sign(larder_text text, bool *negative)
{
    *negative = text.size > 0 && text.data[0] == '-';
    return text.data + (*negative || (text.size > 0 && text.data[0] == '+'));
}

bool read_integer(larder_text text, bool *negative, uint64_t *magnitude)
{
    const char *end = text.data + text.size;
    const char *at = skip_sign(text, negative);
    bool is_wrong = at == end;
    uint64_t number = 0;
    /* Sixteen digits cannot overflow. */
    for (int i = 0; i < 2 && end - at >= 8; i++, at += 8) {
        uint64_t digits;
        memcpy(&digits, at, sizeof digits);
        digits ^= 0x3030303030303030;
        is_wrong |= has_non_digit(digits) != 0;
        number = number * EIGHT_DIGITS + join_digits(digits);
    }
    for (; at < end; at++) {
        unsigned digit = (unsigned)*at - '0';
        is_wrong |= digit > 9;
        is_wrong |= __builtin_mul_overflow(number, 10, &number);
        is_wrong |= __builtin_add_overflow(number, digit, &number);
    }
    *magnitude = number;
    return !is_wrong;
}

bool read_signed(larder_text text, int64_t *number)
{
    bool negative;
    uint64_t magnitude;
    bool is_read = read_integer(text, &negative, &magnitude);
    *number = (int64_t)(negative ? 0 - magnitude : magnitude);
    return is_read && magnitude <= (uint64_t)INT64_MAX + negative;
}

/* ---- Floats ---- */

/* A host program, such as Python, may have set a locale with a decimal comma. The C locale takes no memory. */
static locale_t enter_c_locale(void)
{
    return uselocale(newlocale(LC_NUMERIC_MASK, "C", (locale_t)0));
}

static void leave_c_locale(locale_t earlier)
{
    locale_t own = uselocale(earlier);
    if (own != earlier)
        freelocale(own);
}

static char *write_any_float(char *out, double number, bool is_single)
{
    locale_t earlier = enter_c_locale();
    bool is_tiny = fabs(number) < (is_single ? FLT_MIN : DBL_MIN);
    for (int digits = is_tiny ? 1 : is_single ? FLT_DIG : DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        snprintf(out, NUMBER_ROOM, "%.*g", digits, number);
        if ((is_single ? strtof(out, NULL) : strtod(out, NULL)) == number)
            break;
    }
    leave_c_locale(earlier);
    return out + strlen(out);
}

/*
 * For a number that needs no exponent. In fixed point, digits are taken off the fraction until what is left lies
 * within half the distance to the next float, below or above.
 */
static char *write_plain_float(char *out, double size, int mantissa_bits)
{
    int exponent;
    uint64_t mantissa = (uint64_t)(frexp(size, &exponent) * (double)(UINT64_C(1) << mantissa_bits));
    int point = mantissa_bits - exponent + 2;
    uint128 one = (uint128)1 << point;
    uint128 rest = (uint128)mantissa << 2;
    uint128 above = 2;
    uint128 below = mantissa & (mantissa - 1) ? 2 : 1;
    out = write_unsigned(out, (uint64_t)(rest >> point));
    rest &= one - 1;
    if (rest)
        *out++ = '.';
    for (bool is_near = !rest; !is_near;) {
        rest *= 10;
        above *= 10;
        below *= 10;
        int digit = (int)(rest >> point);
        rest &= one - 1;
        bool down_will_do = rest < below;
        bool up_will_do = rest + above > one;
        is_near = down_will_do || up_will_do;
        *out++ = (char)('0' + digit + (up_will_do && (!down_will_do || 2 * rest + (digit & 1) > one)));
    }
    return out;
}

char *write_float(char *out, double number, bool is_single)
{
    double size = fabs(number);
    if (isnan(number))
        return stpcpy(out, "NaN");
    if (signbit(number))
        *out++ = '-';
    if (size == 0 || isinf(size))
        return stpcpy(out, size == 0 ? "0" : "Infinity");
    if (size >= 1e-4 && size < (is_single ? 1e6 : 1e15))
        return write_plain_float(out, size, is_single ? FLT_MANT_DIG : DBL_MANT_DIG);
    return write_any_float(out, size, is_single);
}

static bool read_any_float(larder_text text, bool is_single, double *number)
{
    char terminated[LONGEST_FLOAT];
    if (text.size == 0 || text.size >= sizeof terminated)
        return false;
    *(char *)mempcpy(terminated, text.data, text.size) = '\0';
    char *end;
    locale_t earlier = enter_c_locale();
    *number = is_single ? strtof(terminated, &end) : strtod(terminated, &end);
    leave_c_locale(earlier);
    bool is_too_large = isinf(*number) && !strpbrk(terminated, "iI");
    return end == terminated + text.size && !is_too_large && !strpbrk(terminated, "xX");
}

/* Rounds once: the quotient has bits to spare, and its last says whether anything was left over. */
static double divide_exactly(uint64_t digits, uint64_t divisor, bool is_single)
{
    if (digits == 0 || (!is_single && digits < UINT64_C(1) << DBL_MANT_DIG))
        return (double)digits / (double)divisor;
    int shift = __builtin_clzll(digits) - __builtin_clzll(divisor) + 62;
    uint128 dividend = (uint128)digits << (shift > 0 ? shift : 0);
    uint64_t quotient = (uint64_t)(dividend / divisor);
    quotient |= (uint128)quotient * divisor != dividend;
    return ldexp(is_single ? (float)quotient : (double)quotient, shift > 0 ? -shift : 0);
}

bool read_float(larder_text text, bool is_single, double *number)
{
    bool negative;
    const char *end = text.data + text.size;
    const char *start = skip_sign(text, &negative);
    const char *point = NULL;
    uint64_t digits = 0;
    for (const char *at = start; at < end; at++) {
        unsigned digit = (unsigned)*at - '0';
        if (digit <= 9)
            digits = digits * 10 + digit;
        else if (*at == '.' && !point)
            point = at;
        else
            return read_any_float(text, is_single, number);
    }
    ptrdiff_t count = end - start - (point != NULL);
    if (count == 0 || count > MOST_EXACT_DIGITS)
        return read_any_float(text, is_single, number);
    double size = divide_exactly(digits, powers_of_ten[point ? end - point - 1 : 0], is_single);
    *number = negative ? -size : size;
    return true;
}

/* ---- Decimals ---- */

static void negate(uint64_t limbs[LIMBS])
{
    bool carry = true;
    for (size_t i = 0; i < LIMBS; i++) {
        limbs[i] = ~limbs[i] + carry;
        carry &= limbs[i] == 0;
    }
}

static char *write_limbs(char *out, uint64_t limbs[LIMBS])
{
    if (!(limbs[1] | limbs[2] | limbs[3]))
        return write_unsigned(out, limbs[0]);
    uint128 rest = 0;
    for (size_t i = LIMBS; i-- > 0;) {
        rest = rest << 64 | limbs[i];
        limbs[i] = (uint64_t)(rest / powers_of_ten[MOST_EXACT_DIGITS]);
        rest %= powers_of_ten[MOST_EXACT_DIGITS];
    }
    return write_padded(write_limbs(out, limbs), (uint64_t)rest, MOST_EXACT_DIGITS);
}

char *write_scaled(char *out, const void *number, size_t width, int scale)
{
    uint64_t limbs[LIMBS];
    bool negative = ((const uint8_t *)number)[width - 1] >> 7;
    memset(limbs, negative ? 0xff : 0, sizeof limbs);
    memcpy(limbs, number, width);
    if (negative) {
        negate(limbs);
        *out++ = '-';
    }
    char digits[NUMBER_ROOM];
    int count = (int)(write_limbs(digits, limbs) - digits);
    for (int i = scale; i < 0 && digits[0] != '0'; i++)
        digits[count++] = '0';
    int whole = count - (scale > 0 ? scale : 0);
    if (whole <= 0)
        *out++ = '0';
    for (int i = whole < 0 ? whole : 0; i < count; i++) {
        if (i == whole)
            *out++ = '.';
        *out++ = (char)(i < 0 ? '0' : digits[i]);
    }
    return out;
}

static void push_digit(uint64_t limbs[LIMBS], unsigned digit, int digits_so_far)
{
    uint128 carry = digit;
    for (size_t i = 0; i < (digits_so_far < MOST_EXACT_DIGITS ? 1 : LIMBS); i++) {
        carry += (uint128)limbs[i] * 10;
        limbs[i] = (uint64_t)carry;
        carry >>= 64;
    }
}

bool read_scaled(larder_text text, int precision, int scale, void *number, size_t width)
{
    bool negative;
    const char *end = text.data + text.size;
    const char *at = skip_sign(text, &negative);
    const char *point = memchr(at, '.', (size_t)(end - at));
    if (end - at == (point != NULL))
        return false;
    uint64_t limbs[LIMBS] = {0};
    int count = 0;
    /* `left` is the number of digits still to be taken. Any after those must be zeros. */
    for (ptrdiff_t left = (point ? point : end) - at + scale; at < end || left > 0; left--) {
        at += at == point;
        unsigned digit = at < end ? (unsigned)*at++ - '0' : 0;
        if (digit > (left > 0 ? 9 : 0))
            return false;
        if (left <= 0 || (count == 0 && digit == 0))
            continue;
        if (count == precision)
            return false;
        push_digit(limbs, digit, count++);
    }
    if (negative)
        negate(limbs);
    memcpy(number, limbs, width);
    return true;
}

/* ---- Bytes ---- */

char *write_hex(char *out, larder_text bytes)
{
    static const char digits[] = "0123456789abcdef";
    out = mempcpy(out, "\\x", 2);
    for (size_t i = 0; i < bytes.size; i++) {
        *out++ = digits[(uint8_t)bytes.data[i] >> 4];
        *out++ = digits[bytes.data[i] & 15];
    }
    return out;
}

bool bytes_of_hex(larder_text hex, char *bytes)
{
    for (size_t i = 0; i + 1 < hex.size; i += 2) {
        int high = hex_value(hex.data[i]);
        int low = hex_value(hex.data[i + 1]);
        if (high < 0 || low < 0)
            return false;
        *bytes++ = (char)(high << 4 | low);
    }
    return hex.size % 2 == 0;
}

bool read_hex(larder_text text, char *bytes)
{
    return text.size >= 2 && memcmp(text.data, "\\x", 2) == 0 &&
           bytes_of_hex((larder_text){text.data + 2, text.size - 2}, bytes);
}
