/*
 * Writes one table of benchmark data to standard output. The same arguments always give the same bytes.
 *
 *     bench_generate reference|orders|history|ranges [NAME=VALUE...]
 *
 * Key number N is a scrambling of N, so rows are in no order, and orders can name a reference's keys without reading
 * it.
 */
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define PICK(array) (array)[below(COUNT_OF(array))]

enum { FIRST_DAY = 18262, PERIOD = 180, VERSIONS = 10, DAYS = PERIOD * VERSIONS }; /* from 2020-01-01 */
enum { EARLIEST_KEY_DAY = -354285, KEY_DAYS = 3287182 };                           /* the years 1000 to 9999 */
enum { DATE_SIZE = 10, FLUSH_AT = 1 << 20, LONGEST_ROW = 1 << 20 };
static const uint64_t shuffling_prime = 2654435761;

static struct {
    const char *key;   /* int, text, unicode, date, network or composite */
    const char *style; /* clean, crlf or quoted */
    uint64_t rows;
    uint64_t of;      /* orders: the keys in their reference */
    uint64_t hits;    /* orders: the percentage whose key is in it */
    uint64_t absent;  /* orders: the keys that the rest are drawn from; 0 for as many as it has */
    uint64_t skewed;  /* orders: 1 draws keys by Zipf's law */
    uint64_t lookups; /* orders: key columns, each for a reference a tenth the size of the last */
    uint64_t copies;  /* reference: rows under each key */
    uint64_t changed; /* reference: the percentage of rows that differ from the original's */
    uint64_t narrow;  /* 1 leaves two columns */
    uint64_t extra;   /* further columns */
    uint64_t width;   /* the words in each of them */
    uint64_t nested;  /* ranges: 1 puts each inside the last */
    uint64_t seed;
} options = {
    .key = "int", .style = "clean", .rows = 1000, .of = 1000, .hits = 90, .lookups = 1, .copies = 1, .width = 1};

static const char *const colours[] = {"Red", "Black", "Silver", "Yellow", "Blue", "Matte", "White", "Light", "Grün"};
static const char *const things[] = {"bracket", "saddle", "chain", "helmet", "pedal", "bottle", "frame", "wheel set"};
static const char *const cities[] = {"Leeds",  "Toronto", "Nairobi", "Chicago", "Lisbon", "Chennai", "Sydney", "Osaka",
                                     "Bergen", "Dublin",  "Austin",  "Lyon",    "Zürich", "Łódź",    "東京",   "Quito"};
static const char *const notes[] = {"leave at door", "gift wrapped", "call before noon", "second attempt",
                                    "standard post", "paid by card", "collect in store", "livré à l'étage"};

static char out[FLUSH_AT + LONGEST_ROW];
static char *end = out;
static char *field_start = out;
static bool quote_all;
static uint64_t random_state;
static char dates[DAYS + 2 * PERIOD][DATE_SIZE + 1];

static uint64_t scramble(uint64_t x)
{
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
    x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
    return x ^ (x >> 31);
}

static uint64_t below(uint64_t limit)
{
    random_state += 0x9e3779b97f4a7c15;
    return (uint64_t)(((unsigned __int128)scramble(random_state) * limit) >> 64);
}

/* One to one on numbers of 40 bits. */
static uint64_t sparse(uint64_t n)
{
    const uint64_t mask = ((uint64_t)1 << 40) - 1;
    n += 1 + options.seed;
    for (int round = 0; round < 2; round++) {
        n = (n * 0x9e3779b97f4a7c15) & mask;
        n ^= n >> 19;
    }
    return n;
}

static void put(const char *text)
{
    end = stpcpy(end, text);
}

static void put_number(uint64_t number)
{
    char digits[21] = {0};
    char *first = digits + 20;
    do
        *--first = (char)('0' + number % 10);
    while (number /= 10);
    put(first);
}

/* Ends the field that was being put, quoting it where it must be. */
static void next_field(void)
{
    *end = '\0';
    if (quote_all || strpbrk(field_start, ",\"")) {
        memmove(field_start + 1, field_start, (size_t)(end - field_start));
        *field_start = '"';
        end++;
        *end++ = '"';
    }
    *end++ = ',';
    field_start = end;
}

static void field(const char *text)
{
    put(text);
    next_field();
}

static void number_field(const char *prefix, uint64_t number)
{
    put(prefix);
    put_number(number);
    next_field();
}

static void flush(void)
{
    if (fwrite(out, 1, (size_t)(end - out), stdout) != (size_t)(end - out) || fflush(stdout) != 0) {
        perror("bench_generate");
        exit(1);
    }
    field_start = end = out;
}

static void next_row(void)
{
    end--;
    put(strcmp(options.style, "crlf") == 0 ? "\r\n" : "\n");
    field_start = end;
    if (end - out >= FLUSH_AT)
        flush();
}

static void format_day(int64_t day, char text[DATE_SIZE + 1])
{
    time_t seconds = day * 86400;
    struct tm parts;
    strftime(text, DATE_SIZE + 1, "%Y-%m-%d", gmtime_r(&seconds, &parts));
}

static void put_text_key(uint64_t n)
{
    uint64_t bits = sparse(n) | scramble(n) << 40;
    for (int i = 0; i < 16; i++, bits >>= 4)
        *end++ = "ACEHKMPRTX234679"[bits & 15];
}

static void put_unicode_key(uint64_t n)
{
    static const char *const letters[] = {"é", "ü",  "ñ",  "ø",  "д",  "ж",  "я",  "λ",
                                          "ω", "カ", "ガ", "の", "東", "京", "한", "a"};
    uint64_t bits = sparse(n);
    for (int i = 0; i < 10; i++, bits >>= 4)
        put(letters[bits & 15]);
}

static void key_fields(uint64_t n)
{
    switch (options.key[0]) {
    case 't':
        put_text_key(n);
        break;
    case 'u':
        put_unicode_key(n);
        break;
    case 'd':
        format_day(EARLIEST_KEY_DAY + (int64_t)(n * shuffling_prime % KEY_DAYS), end);
        end += DATE_SIZE;
        break;
    case 'n':
        n = sparse(n);
        end += sprintf(end, "2001:%x:%x:%x::/64", (int)(n >> 32), (int)(n >> 16) & 0xffff, (int)n & 0xffff);
        break;
    case 'c':
        number_field("", sparse(n) >> 12);
        put("P");
        put_number(sparse(n) & 4095);
        break;
    default:
        put_number(sparse(n));
    }
    next_field();
}

static void name_field(bool changed)
{
    put(PICK(colours));
    uint64_t form = below(100);
    put(form < 8 ? ", " : form < 10 ? " 5\"\" " : " ");
    put(PICK(things));
    put(changed ? " II" : "");
    next_field();
}

static void price_field(void)
{
    put_number(below(1000));
    number_field(".", 10 + below(90));
}

static void extra_fields(void)
{
    for (uint64_t column = 0; column < options.extra; column++) {
        for (uint64_t word = 1; word < options.width; word++) {
            put(PICK(cities));
            put(" ");
        }
        number_field("", below(100000));
    }
}

/* `names` are separated by spaces, and "key" stands for all of a key's columns. */
static void header(const char *names, const char *extra_prefix)
{
    char copy[100];
    snprintf(copy, sizeof copy, "%s", names);
    for (char *rest = copy, *name; (name = strsep(&rest, " "));) {
        field(name);
        if (strcmp(name, "key") != 0)
            continue;
        if (options.key[0] == 'c')
            field("part");
        for (uint64_t lookup = 2; lookup <= options.lookups; lookup++)
            number_field("key", lookup);
    }
    for (uint64_t column = 1; column <= options.extra; column++)
        number_field(extra_prefix, column);
    next_row();
}

static void write_reference(void)
{
    header(options.narrow ? "key name" : "key name city price updated", "detail");
    for (uint64_t row = 0; row < options.rows; row++) {
        key_fields(row % (options.rows / options.copies));
        name_field(scramble(row) % 100 < options.changed);
        if (!options.narrow) {
            field(PICK(cities));
            price_field();
            field(dates[below(DAYS)]);
        }
        extra_fields();
        next_row();
    }
}

static uint64_t draw_key(uint64_t keys)
{
    if (below(100) >= options.hits)
        return keys + below(options.absent ? options.absent : keys);
    if (!options.skewed)
        return below(keys);
    uint64_t rank = (uint64_t)pow((double)keys, (double)below(1 << 30) / (1 << 30));
    return rank * shuffling_prime % keys;
}

static void write_orders(void)
{
    header(options.narrow ? "number key" : "number key quantity ordered note", "remark");
    for (uint64_t row = 0; row < options.rows; row++) {
        number_field("SO", 10000000 + row);
        for (uint64_t lookup = 0, keys = options.of; lookup < options.lookups; lookup++, keys = (keys + 9) / 10)
            key_fields(draw_key(keys));
        if (!options.narrow) {
            number_field("", 1 + below(40));
            field(dates[below(DAYS)]);
            put(below(10) == 0 ? "B2, " : "");
            field(PICK(notes));
        }
        extra_fields();
        next_row();
    }
}

/* Each key has VERSIONS periods that follow one another with no gap. The last outlasts every order. */
static void write_history(void)
{
    header("key first_day last_day name price", "detail");
    for (uint64_t row = 0; row < options.rows; row++) {
        uint64_t place = row * shuffling_prime % options.rows;
        uint64_t key = place / VERSIONS;
        uint64_t first = place % VERSIONS * PERIOD + scramble(key) % 30;
        key_fields(key);
        field(dates[first]);
        field(dates[first + PERIOD - 1]);
        name_field(false);
        price_field();
        extra_fields();
        next_row();
    }
}

/* All are under one key. */
static void write_ranges(void)
{
    header("key low high name", "detail");
    for (uint64_t row = 0; row < options.rows; row++) {
        uint64_t place = row * shuffling_prime % options.rows;
        key_fields(0);
        number_field("", place * 10);
        number_field("", (options.nested ? 2 * options.rows - place : place) * 10 + 9);
        name_field(false);
        extra_fields();
        next_row();
    }
}

static bool set_option(char *argument)
{
    const struct {
        const char *name;
        uint64_t *value;
    } numbers[] = {{"rows", &options.rows},       {"of", &options.of},           {"hits", &options.hits},
                   {"skewed", &options.skewed},   {"lookups", &options.lookups}, {"copies", &options.copies},
                   {"changed", &options.changed}, {"narrow", &options.narrow},   {"extra", &options.extra},
                   {"width", &options.width},     {"nested", &options.nested},   {"seed", &options.seed},
                   {"absent", &options.absent}};
    const char *name = strsep(&argument, "=");
    if (!argument)
        return false;
    if (strcmp(name, "key") == 0 || strcmp(name, "style") == 0) {
        *(name[0] == 'k' ? &options.key : &options.style) = argument;
        return true;
    }
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (strcmp(name, numbers[i].name) == 0) {
            *numbers[i].value = strtoull(argument, &argument, 10);
            return *argument == '\0';
        }
    return false;
}

int main(int count, char **arguments)
{
    static const struct {
        const char *name;
        void (*write)(void);
    } tables[] = {
        {"reference", write_reference}, {"orders", write_orders}, {"history", write_history}, {"ranges", write_ranges}};

    bool valid = count > 1;
    for (int i = 2; i < count; i++)
        valid &= set_option(arguments[i]);
    valid &= options.of > 0 && options.copies > 0 && options.copies <= options.rows;
    valid &= (options.extra * options.width + options.lookups) * 40 < LONGEST_ROW / 2;
    quote_all = strcmp(options.style, "quoted") == 0;
    for (size_t day = 0; day < COUNT_OF(dates); day++)
        format_day(FIRST_DAY + (int64_t)day, dates[day]);

    for (size_t i = 0; valid && i < COUNT_OF(tables); i++)
        if (strcmp(arguments[1], tables[i].name) == 0) {
            random_state = scramble(options.seed * COUNT_OF(tables) + i);
            tables[i].write();
            flush();
            return 0;
        }
    fputs("usage: bench_generate reference|orders|history|ranges [NAME=VALUE...]\n", stderr);
    return 2;
}
