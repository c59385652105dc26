/*
 * Counts of days and ticks since 1970 to ISO text, and back. A tick is ten to the power -`scale` seconds.
 * Writers are as in number_text.h.
 */
#ifndef TABLE_ARROW_MOMENTS_H
#define TABLE_ARROW_MOMENTS_H

#include "table/arrow/types.h"
#include "table/base/calendar.h"

/* For a date, a time, a timestamp or an instant. */
char *write_moment(char *out, int64_t count, const arrow_type *type);

/* False unless the type holds the text's value exactly. */
bool read_moment(larder_text text, const arrow_type *type, int64_t *count);

enum { USUAL_DATE_SIZE = 10 };

/* YYYY-MM-DD, all its digits at once and with no branch. False for any other form, and for a leap day. */
static inline bool read_usual_date(const char *text, int64_t *days)
{
    static const uint8_t month_days[16] = {0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    static const uint16_t since_march[16] = {0, 306, 337, 0, 31, 61, 92, 122, 153, 184, 214, 245, 275};
    uint64_t digits = (ARROW_LOAD(uint32_t, text, 0) | (uint64_t)ARROW_LOAD(uint16_t, text + 5, 0) << 32 |
                       (uint64_t)ARROW_LOAD(uint16_t, text + 8, 0) << 48) ^
                      0x3030303030303030;
    uint64_t pairs = (digits * 10 + (digits >> 8)) & 0x00ff00ff00ff00ff;
    uint32_t year = (uint8_t)pairs * 100U + (uint8_t)(pairs >> 16);
    uint32_t month = (uint8_t)(pairs >> 32);
    uint32_t day = (uint8_t)(pairs >> 48);
    *days = MARCH_OF_YEAR_0 + days_before_year(year - (month < 3)) + since_march[month % 16] + day - 1;
    return !has_non_digit(digits) & (text[4] == '-') & (text[7] == '-') & (year != 0) & (month < 16) &
           (day - 1 < month_days[month % 16]);
}

#endif
