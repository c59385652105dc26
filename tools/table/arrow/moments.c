#include "table/arrow/moments.h"

static int64_t ticks_per_second(int scale)
{
    return scale == 9 ? 1000000000 : scale == 6 ? 1000000 : scale == 3 ? 1000 : 1;
}

char *write_moment(char *out, int64_t count, const arrow_type *type)
{
    if (type->meaning == LARDER_TYPE_DATE && type->scale == 0)
        return write_date(out, count);
    int64_t ticks;
    int64_t seconds = floor_divide(count, ticks_per_second(type->scale), &ticks);
    if (type->meaning == LARDER_TYPE_TIME)
        return write_clock(out, (uint64_t)seconds, ticks, type->scale);
    out = write_date(out, floor_divide(seconds, DAY_SECONDS, &seconds));
    if (type->meaning == LARDER_TYPE_DATE)
        return out;
    *out = ' ';
    out = write_clock(out + 1, (uint64_t)seconds, ticks, type->scale);
    return type->meaning == LARDER_TYPE_INSTANT ? stpcpy(out, "+00:00") : out;
}

typedef struct {
    const char *at;
    const char *end;
    bool is_wrong;
} scanner;

static bool take(scanner *self, char byte)
{
    bool has = self->at < self->end && *self->at == byte;
    self->at += has;
    return has;
}

static bool is_at_digit(const scanner *self)
{
    return self->at < self->end && is_digit(*self->at);
}

static int64_t take_digits(scanner *self, int least, int most)
{
    int64_t number = 0;
    int count = 0;
    for (; count < most && is_at_digit(self); count++)
        number = number * 10 + *self->at++ - '0';
    self->is_wrong |= count < least;
    return number;
}

static int64_t take_pair(scanner *self, char before, int64_t least, int64_t most)
{
    self->is_wrong |= !take(self, before);
    int64_t number = take_digits(self, 2, 2);
    self->is_wrong |= number < least || number > most;
    return number;
}

static int64_t take_date(scanner *self)
{
    civil_date date;
    date.year = take(self, '-') ? -take_digits(self, 4, 12) : take_digits(self, 4, 12);
    date.month = take_pair(self, '-', 1, 12);
    date.day = take_pair(self, '-', 1, 31);
    int64_t days = days_of_date(date);
    self->is_wrong |= date.day > 28 && date_of_days(days).day != date.day;
    return days;
}

/* A clock's seconds, and a zone's minutes, may be left out. */
static int64_t take_seconds(scanner *self)
{
    int64_t seconds = take_digits(self, 2, 2) * 3600;
    for (int64_t unit = 60; unit > 0 && self->at < self->end && *self->at == ':'; unit /= 60)
        seconds += take_pair(self, ':', 0, 59) * unit;
    self->is_wrong |= seconds >= DAY_SECONDS;
    return seconds;
}

static int64_t take_clock(scanner *self, int scale)
{
    int64_t ticks = take_seconds(self);
    bool has_fraction = take(self, '.');
    for (int i = 0; i < scale; i++)
        ticks = ticks * 10 + (has_fraction && is_at_digit(self) ? *self->at++ - '0' : 0);
    while (has_fraction && take(self, '0'))
        continue;
    return ticks;
}

static int64_t take_zone(scanner *self)
{
    if (self->at == self->end || take(self, 'Z'))
        return 0;
    if (take(self, '-'))
        return -take_seconds(self);
    self->is_wrong |= !take(self, '+');
    return take_seconds(self);
}

static bool take_usual_date(scanner *self, int64_t *days)
{
    bool is_usual = self->end - self->at >= USUAL_DATE_SIZE && read_usual_date(self->at, days);
    self->at += is_usual ? USUAL_DATE_SIZE : 0;
    return is_usual;
}

bool read_moment(larder_text text, const arrow_type *type, int64_t *count)
{
    scanner in = {text.data, text.data + text.size, false};
    int64_t second = ticks_per_second(type->scale);
    if (type->meaning == LARDER_TYPE_TIME)
        *count = take_clock(&in, type->scale);
    else if (!take_usual_date(&in, count))
        *count = take_date(&in);
    __int128 total = *count;
    if (type->meaning != LARDER_TYPE_TIME && type->width == sizeof(int64_t))
        total *= DAY_SECONDS * second;
    if (type->meaning >= LARDER_TYPE_TIMESTAMP && (take(&in, ' ') || take(&in, 'T')))
        total += take_clock(&in, type->scale);
    if (type->meaning == LARDER_TYPE_INSTANT)
        total -= take_zone(&in) * second;
    *count = (int64_t)total;
    return !in.is_wrong && in.at == in.end && total == (type->width == sizeof(int64_t) ? *count : (int32_t)*count);
}
