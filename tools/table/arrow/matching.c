#include "table/arrow/matching.h"

#include <strings.h>

#include "table/arrow/types.h"

/* Its format is empty unless the column came from Arrow. */
static arrow_type recorded_type(const larder_column *column)
{
    const char *format = arrow_recorded_format(column);
    return arrow_type_of_format(format ? format : "");
}

static bool is_utc(const char *zone)
{
    static const char *const names[] = {"UTC", "Etc/UTC", "GMT", "Etc/GMT", "Z", "+00:00"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcasecmp(zone, names[i]) == 0)
            return true;
    return false;
}

larder_status arrow_check_rule(const larder_column *column, larder_rule rule, larder_error *error)
{
    arrow_type type = recorded_type(column);
    if ((rule & LARDER_RULE_KIND) != LARDER_RULE_DATE || type.meaning != LARDER_TYPE_INSTANT)
        return LARDER_OK;
    const char *zone = strchr(type.format, ':') + 1;
    if (is_utc(zone))
        return LARDER_OK;
    return fail(error, LARDER_BAD_CALL,
                "the column %s holds times in the zone %s, and is matched as a date, which depends on the zone\n"
                "Make a column of the dates that you mean, or convert this one to UTC.",
                show_string(column->name).text, show_string(zone).text);
}

larder_status arrow_check_units(const larder_column *given, const larder_column *stored, larder_error *error)
{
    arrow_type one = recorded_type(given);
    arrow_type other = recorded_type(stored);
    if (!starts_with(one.format, "tD") || !starts_with(other.format, "tD") || strcmp(one.format, other.format) == 0)
        return LARDER_OK;
    return fail(error, LARDER_BAD_CALL, "the column %s is a %s, and is matched with a %s: cast it to that unit",
                show_string(given->name).text, one.word, other.word);
}
