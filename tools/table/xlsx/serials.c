#include "table/xlsx/serials.h"

#include <inttypes.h>
#include <stdio.h>

#include "table/base/calendar.h"

enum {
    DAY_MS = 86400000,
    FALSE_LEAP_DAY = 60, /* Excel has a 29 February 1900 */
    SERIAL_OF_1904 = 1462,
    SERIAL_OF_1970 = 25569,
    SERIAL_OF_YEAR_1 = -693593,
    SERIAL_OF_YEAR_10000 = 2958466,
    DATE_SIZE = 10,
    TIME_SIZE = 8
};

static char *put_time(char *out, int64_t milliseconds)
{
    return write_clock(out, (uint64_t)milliseconds / 1000, milliseconds % 1000, 3);
}

/* Excel keeps times to the millisecond, which 17 digits hold with much to spare. */
static int64_t to_milliseconds(const decimal *serial)
{
    static const double tens[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11, 1e12, 1e13,
                                  1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22, 1e23, 1e24, 1e25, 1e26};
    int count = serial->count < 17 ? serial->count : 17;
    int64_t digits = 0;
    for (int i = 0; i < count; i++)
        digits = digits * 10 + (serial->digits[i] - '0');
    int shift = count - serial->point;
    if (shift >= (int)COUNT_OF(tens))
        return 0;
    double days = shift < 0 ? (double)digits * tens[-shift] : (double)digits / tens[shift];
    int64_t halves = (int64_t)(days * DAY_MS * 2); /* to round without libm, which takes time to load */
    return (serial->negative ? -1 : 1) * ((halves + 1) / 2);
}

static char *put_moment(char *out, int64_t milliseconds, shown_as kind, bool from_1904)
{
    int64_t time;
    int64_t day = floor_divide(milliseconds, DAY_MS, &time);
    if (day == 0 && (kind == SHOWN_TIME || !from_1904))
        return put_time(out, time);
    if (from_1904)
        day += SERIAL_OF_1904;
    if (day < SERIAL_OF_YEAR_1 || day >= SERIAL_OF_YEAR_10000)
        return out;
    if (!from_1904 && day == FALSE_LEAP_DAY)
        out = stpcpy(out, "1900-02-29");
    else
        out = write_date(out, day - SERIAL_OF_1970 + (!from_1904 && day > 0 && day < FALSE_LEAP_DAY));
    if (kind == SHOWN_DATE && time == 0)
        return out;
    *out = ' ';
    return put_time(out + 1, time);
}

size_t serial_write(const decimal *serial, shown_as kind, bool from_1904, char out[NUMBER_ROOM])
{
    if (serial->point > 7)
        return 0;
    int64_t milliseconds = to_milliseconds(serial);
    if (kind != SHOWN_DURATION)
        return (size_t)(put_moment(out, milliseconds, kind, from_1904) - out);
    *out = '-';
    return (size_t)(put_time(out + (milliseconds < 0), imaxabs(milliseconds)) - out);
}

/* Whatever is not digits gives a wrong number, which the caller's round trip shows up. */
static int digits_at(larder_text text, size_t start, size_t count)
{
    int value = 0;
    for (size_t i = start; i < start + count; i++)
        value = value * 10 + (i < text.size && is_digit(text.data[i]) ? text.data[i] - '0' : 0);
    return value;
}

static int64_t day_of(larder_text text)
{
    return days_of_date((civil_date){digits_at(text, 0, 4), digits_at(text, 5, 2), digits_at(text, 8, 2)}) +
           SERIAL_OF_1970;
}

bool serial_parse(larder_text text, serial_value *value)
{
    if (text.size < TIME_SIZE)
        return false;
    bool has_date = text.data[2] != ':';
    int64_t day = has_date ? day_of(text) : 0;
    /* Spreadsheets disagree about the days before March 1900. */
    if (has_date && day <= FALSE_LEAP_DAY)
        return false;
    size_t clock = has_date ? DATE_SIZE + 1 : 0;
    int seconds = (digits_at(text, clock, 2) * 60 + digits_at(text, clock + 3, 2)) * 60 + digits_at(text, clock + 6, 2);
    int64_t milliseconds = seconds * 1000 + digits_at(text, clock + TIME_SIZE + 1, 3);
    value->kind = !has_date ? SHOWN_TIME : text.size == DATE_SIZE ? SHOWN_DATE : SHOWN_TIMESTAMP;
    value->has_milliseconds = milliseconds % 1000 != 0;

    /* Twelve decimals of a day are a tenth of a microsecond. */
    int64_t fraction = (milliseconds * 10000000 + 432) / 864;
    snprintf(value->number, sizeof value->number, fraction ? "%" PRId64 ".%012" PRId64 : "%" PRId64, day, fraction);
    decimal serial;
    char again[NUMBER_ROOM];
    return decimal_parse(text_of(value->number), &serial) &&
           text_equal(text, (larder_text){again, serial_write(&serial, value->kind, false, again)});
}
