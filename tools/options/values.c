#include "options/values.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <strings.h>

enum { MAX_THREADS = 1024, DEFAULT_LEVEL = 3, MAX_LEVEL = 22 };

static const char DIGITS[] = "0123456789";
static const double LARGEST_AMOUNT = 0x1p62;

_Static_assert(sizeof(size_t) == sizeof(uint64_t), "sizes and counts share their readers");

bool parse_count(const char *text, uint64_t *count)
{
    if (!text[0] || text[strspn(text, DIGITS)])
        return false;
    errno = 0;
    *count = strtoull(text, NULL, 10);
    return errno == 0;
}

static bool parse_between(const char *text, uint64_t least, uint64_t most, uint64_t *count)
{
    return parse_count(text, count) && *count >= least && *count <= most;
}

/* Takes a number such as 12 or 1.5 off the front. Signs, exponents and "inf" are not amounts. */
static bool take_amount(const char **text, double *amount)
{
    const char *end = *text + strspn(*text, DIGITS);
    if (*end == '.')
        end += 1 + strspn(end + 1, DIGITS);
    char *read_to;
    *amount = strtod(*text, &read_to);
    bool is_plain = end > *text && read_to == end;
    *text = end;
    return is_plain;
}

static bool parse_size(const char *text, uint64_t *bytes)
{
    static const char units[] = "KMGT";
    double amount;
    if (!take_amount(&text, &amount))
        return false;
    const char *unit = *text ? strchr(units, toupper((unsigned char)*text)) : NULL;
    if (unit) {
        amount *= (double)(UINT64_C(1024) << 10 * (unit - units));
        text += 1 + (strcasecmp(text + 1, "iB") == 0);
    }
    if ((*text && strcasecmp(text, "B") != 0) || amount < 1 || amount > LARGEST_AMOUNT)
        return false;
    *bytes = (uint64_t)amount;
    return true;
}

static bool parse_duration(const char *text, uint64_t *seconds)
{
    static const char units[] = "smhdw";
    static const double unit_seconds[] = {1, 60, 3600, 86400, 7 * 86400};
    double total = 0;
    if (strcmp(text, "0") != 0)
        do {
            double amount;
            const char *unit = take_amount(&text, &amount) && *text ? strchr(units, *text++) : NULL;
            if (!unit)
                return false;
            total += amount * unit_seconds[unit - units];
        } while (*text);
    if (total > LARGEST_AMOUNT)
        return false;
    *seconds = (uint64_t)(total + 0.5);
    return true;
}

/* Without its sign, 0.9 could mean 90% or 0.9%, and a gate must not guess. */
static bool parse_share(const char *text, double *share)
{
    double percent;
    if (!take_amount(&text, &percent) || percent > 100)
        return false;
    *share = percent / 100;
    return strcmp(text, "%") == 0 || (!*text && (percent == 0 || percent > 1));
}

static bool parse_rows_or_share(const char *text, rows_or_share *limit)
{
    uint64_t count;
    limit->is_share = !parse_count(text, &count);
    if (limit->is_share)
        return strchr(text, '%') && parse_share(text, &limit->amount);
    limit->amount = (double)count;
    return true;
}

static bool parse_separator(const char *text, char *separator)
{
    static const struct {
        const char *name;
        char character;
    } names[] = {{"tab", '\t'}, {"\\t", '\t'}, {"comma", ','}, {"semicolon", ';'}, {"pipe", '|'}, {"space", ' '}};
    *separator = strlen(text) == 1 ? text[0] : '\0';
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcasecmp(text, names[i].name) == 0)
            *separator = names[i].character;
    if (strlen(text) == 4 && strncmp(text, "\\x", 2) == 0 && strspn(text + 2, "0123456789abcdefABCDEF") == 2)
        *separator = (char)strtoul(text + 2, NULL, 16);
    return *separator && (unsigned char)*separator < 0x80 && !strchr("\"\r\n", *separator);
}

/* `choices` is like "first|last|all". */
static bool parse_choice(const char *text, const char *choices, unsigned *position)
{
    for (*position = 0; *choices; ++*position) {
        size_t size = strcspn(choices, "|");
        if (text_equal(text_of(text), (larder_text){choices, size}))
            return true;
        choices += size + (choices[size] == '|');
    }
    return false;
}

static bool parse_date_order(const char *text, const char *choices, larder_notation *notation)
{
    unsigned position;
    if (!parse_choice(text, choices, &position))
        return false;
    *notation |= position == 0 ? LARDER_DAY_FIRST : LARDER_MONTH_FIRST;
    return true;
}

static bool parse_level(const char *text, int *level)
{
    uint64_t number = DEFAULT_LEVEL;
    if (text && !parse_between(text, 1, MAX_LEVEL, &number))
        return false;
    *level = (int)number;
    return true;
}

static bool parse_action(const char *text, action_plan *action)
{
    static const action_kind kinds[] = {ACTION_KEEP, ACTION_DROP, ACTION_FAIL, ACTION_REJECT, ACTION_INSERT};
    unsigned position;
    if (parse_choice(text, ACTION_WORDS, &position))
        action->kind = kinds[position];
    else if (strncmp(text, "to:", 3) == 0 && text[3]) {
        action->kind = ACTION_TO;
        action->to.text = text + 3;
    }
    return action->kind != ACTION_UNSET;
}

/* NULL if the text will do, else what would. */
static const char *store_value(const option_spec *option, const char *text, void *field)
{
    switch (option->kind) {
    case VALUE_FLAG:
        *(bool *)field = true;
        return NULL;
    case VALUE_DECIMAL_COMMA:
        *(larder_notation *)field |= LARDER_DECIMAL_COMMA;
        return NULL;
    case VALUE_DATE_ORDER:
        return parse_date_order(text, option->value, field) ? NULL : option->value;
    case VALUE_CHOICE:
        return parse_choice(text, option->value, field) ? NULL : option->value;
    case VALUE_COUNT:
        return parse_count(text, field) ? NULL : "a whole number";
    case VALUE_POSITIVE:
        return parse_between(text, 1, UINT64_MAX, field) ? NULL : "a whole number above 0";
    case VALUE_THREADS:
        return parse_between(text, 1, MAX_THREADS, field) ? NULL : "a whole number from 1 to 1024";
    case VALUE_LEVEL:
        return parse_level(text, field) ? NULL : "a level from 1 to 22";
    case VALUE_SIZE:
        return parse_size(text, field) ? NULL : "a size such as 512M or 2G";
    case VALUE_DURATION:
        return parse_duration(text, field) ? NULL : "a duration with its unit, such as 90s, 15m, 24h, 35d or 2w";
    case VALUE_SHARE:
        return parse_share(text, field) ? NULL : "a percentage from 0% to 100%, such as 99.5%";
    case VALUE_ROWS_OR_SHARE:
        return parse_rows_or_share(text, field) ? NULL : "a number of rows, or a percentage such as 0.5%";
    case VALUE_SEPARATOR:
        return parse_separator(text, field) ? NULL : "one ASCII character other than a quote or a line end, or tab";
    case VALUE_ACTION:
        return parse_action(text, field) ? NULL : "keep, drop, fail, reject, insert or to:LOCATION";
    case VALUE_REJECTS:
        ((location *)field)->text = text;
        return NULL;
    default:
        *(const char **)field = text;
        return NULL;
    }
}

larder_status value_read(const option_spec *option, const char *text, void *field, larder_error *error)
{
    const char *expected = store_value(option, text, field);
    if (expected)
        return fail(error, LARDER_BAD_CALL, "--%s takes %s, not %s", option->name, expected, show_string(text).text);
    return LARDER_OK;
}

larder_status read_build_time(store_options *store, larder_error *error)
{
    const char *text = getenv("SOURCE_DATE_EPOCH");
    uint64_t seconds;
    if (!text || !text[0])
        return LARDER_OK;
    if (!parse_between(text, 0, INT64_MAX, &seconds))
        return fail(error, LARDER_BAD_CALL, "SOURCE_DATE_EPOCH must be a number of seconds since 1970, not %s",
                    show_string(text).text);
    store->built = (int64_t)seconds;
    store->has_built = true;
    return LARDER_OK;
}
