#include "table/arrow/types.h"

#include <stdlib.h>

#define NATIVE_PREFIX "arrow:"
#define DICTIONARY_PREFIX "dictionary:"
#define EXTENSION_KEY "ARROW:extension:name"
#define UUID_NAME "arrow.uuid"

enum { UUID_BYTES = 16, MOST_DECIMAL_DIGITS = 76, MOST_DIGITS_IN_128_BITS = 38 };

const char arrow_uuid_metadata[] = "\1\0\0\0\24\0\0\0" EXTENSION_KEY "\12\0\0\0" UUID_NAME;

#define STORED(format, word, shape, width, meaning, scale)                                                             \
    {                                                                                                                  \
        format, word, shape, width, true, LARDER_TYPE_##meaning, scale, 0, false, false                                \
    }
#define UNSIGNED(format, word, width)                                                                                  \
    {                                                                                                                  \
        format, word, SHAPE_FIXED, width, true, LARDER_TYPE_INTEGER, 0, 0, true, false                                 \
    }
#define PASSED(format, word, shape, width)                                                                             \
    {                                                                                                                  \
        format, word, shape, width, false, LARDER_TYPE_TEXT, 0, 0, false, false                                        \
    }

/* A format that ends in a colon is followed by its arguments. */
static const arrow_type known_types[] = {
    STORED("u", "string", SHAPE_BYTES, 4, TEXT, 0),
    STORED("U", "large string", SHAPE_BYTES, 8, TEXT, 0),
    STORED("vu", "string view", SHAPE_VIEWS, 16, TEXT, 0),
    STORED("z", "binary", SHAPE_BYTES, 4, BINARY, 0),
    STORED("Z", "large binary", SHAPE_BYTES, 8, BINARY, 0),
    STORED("vz", "binary view", SHAPE_VIEWS, 16, BINARY, 0),
    STORED("w:", "fixed-size binary", SHAPE_FIXED, 0, BINARY, 0),
    STORED("n", "null", SHAPE_NULL, 0, TEXT, 0),
    STORED("b", "boolean", SHAPE_BITS, 0, BOOLEAN, 0),
    STORED("c", "int8", SHAPE_FIXED, 1, INTEGER, 0),
    STORED("s", "int16", SHAPE_FIXED, 2, INTEGER, 0),
    STORED("i", "int32", SHAPE_FIXED, 4, INTEGER, 0),
    STORED("l", "int64", SHAPE_FIXED, 8, INTEGER, 0),
    UNSIGNED("C", "uint8", 1),
    UNSIGNED("S", "uint16", 2),
    UNSIGNED("I", "uint32", 4),
    UNSIGNED("L", "uint64", 8),
    STORED("f", "float32", SHAPE_FIXED, 4, FLOAT, 0),
    STORED("g", "float64", SHAPE_FIXED, 8, FLOAT, 0),
    STORED("d:", "decimal", SHAPE_FIXED, 16, DECIMAL, 0),
    STORED("tdD", "date32", SHAPE_FIXED, 4, DATE, 0),
    STORED("tdm", "date64", SHAPE_FIXED, 8, DATE, 3),
    STORED("tts", "time in seconds", SHAPE_FIXED, 4, TIME, 0),
    STORED("ttm", "time in milliseconds", SHAPE_FIXED, 4, TIME, 3),
    STORED("ttu", "time in microseconds", SHAPE_FIXED, 8, TIME, 6),
    STORED("ttn", "time in nanoseconds", SHAPE_FIXED, 8, TIME, 9),
    STORED("tss:", "timestamp in seconds", SHAPE_FIXED, 8, TIMESTAMP, 0),
    STORED("tsm:", "timestamp in milliseconds", SHAPE_FIXED, 8, TIMESTAMP, 3),
    STORED("tsu:", "timestamp in microseconds", SHAPE_FIXED, 8, TIMESTAMP, 6),
    STORED("tsn:", "timestamp in nanoseconds", SHAPE_FIXED, 8, TIMESTAMP, 9),
    STORED("tDs", "duration in seconds", SHAPE_FIXED, 8, INTEGER, 0),
    STORED("tDm", "duration in milliseconds", SHAPE_FIXED, 8, INTEGER, 0),
    STORED("tDu", "duration in microseconds", SHAPE_FIXED, 8, INTEGER, 0),
    STORED("tDn", "duration in nanoseconds", SHAPE_FIXED, 8, INTEGER, 0),
    PASSED("e", "float16", SHAPE_FIXED, 2),
    PASSED("tiM", "interval", SHAPE_FIXED, 4),
    PASSED("tiD", "interval", SHAPE_FIXED, 8),
    PASSED("tin", "interval", SHAPE_FIXED, 16),
    PASSED("_pli128", "int128", SHAPE_FIXED, 16), /* Polars' own */
    PASSED("_plu128", "uint128", SHAPE_FIXED, 16),
    PASSED("+l", "list", SHAPE_LIST, 4),
    PASSED("+L", "large list", SHAPE_LIST, 8),
    PASSED("+m", "map", SHAPE_LIST, 4),
    PASSED("+vl", "list view", SHAPE_LIST_VIEW, 4),
    PASSED("+vL", "large list view", SHAPE_LIST_VIEW, 8),
    PASSED("+w:", "fixed-size list", SHAPE_FIXED_LIST, 0),
    PASSED("+s", "struct", SHAPE_STRUCT, 0),
    PASSED("+us:", "union", SHAPE_SPARSE_UNION, 0),
    PASSED("+ud:", "union", SHAPE_DENSE_UNION, 0),
    PASSED("+r", "run-end encoded", SHAPE_RUNS, 0),
};

/* "PRECISION,SCALE[,BITS]". It may come from a cache file, so it is checked. */
static bool read_decimal_arguments(const char *arguments, arrow_type *type)
{
    char *rest;
    long precision = strtol(arguments, &rest, 10);
    long scale = *rest == ',' ? strtol(rest + 1, &rest, 10) : INT32_MAX;
    long bits = *rest == ',' ? strtol(rest + 1, &rest, 10) : 128;
    long most = bits == 32    ? 9
                : bits == 64  ? 18
                : bits == 128 ? MOST_DIGITS_IN_128_BITS
                : bits == 256 ? MOST_DECIMAL_DIGITS
                              : 0;
    type->precision = (int)precision;
    type->scale = (int)scale;
    type->width = (size_t)bits / 8;
    return !*rest && precision > 0 && precision <= most && scale >= -MOST_DECIMAL_DIGITS &&
           scale <= MOST_DECIMAL_DIGITS;
}

static bool read_arguments(const char *arguments, arrow_type *type)
{
    if (type->meaning == LARDER_TYPE_DECIMAL)
        return read_decimal_arguments(arguments, type);
    if (type->meaning == LARDER_TYPE_TIMESTAMP && *arguments)
        type->meaning = LARDER_TYPE_INSTANT;
    if (type->meaning != LARDER_TYPE_BINARY && type->shape != SHAPE_FIXED_LIST)
        return true;
    char *rest;
    type->width = strtoul(arguments, &rest, 10);
    return rest > arguments && !*rest && type->width <= INT32_MAX;
}

arrow_type arrow_type_of_format(const char *format)
{
    for (const arrow_type *known = known_types; known < known_types + COUNT_OF(known_types); known++) {
        size_t size = strlen(known->format);
        bool has_arguments = known->format[size - 1] == ':';
        if (strncmp(format, known->format, size + !has_arguments) != 0)
            continue;
        arrow_type type = *known;
        type.format = format;
        if (!has_arguments || read_arguments(format + size, &type))
            return type;
    }
    return (arrow_type){.format = format, .word = "unknown"};
}

/* Metadata is a count of pairs, and then each key and value after its size. */
static larder_text next_metadata_text(const char **at)
{
    larder_text text = {*at + sizeof(int32_t), (size_t)ARROW_LOAD(int32_t, *at, 0)};
    *at = text.data + text.size;
    return text;
}

size_t arrow_metadata_size(const char *metadata)
{
    if (!metadata)
        return 0;
    const char *at = metadata + sizeof(int32_t);
    for (int32_t i = 0; i < 2 * ARROW_LOAD(int32_t, metadata, 0); i++)
        next_metadata_text(&at);
    return (size_t)(at - metadata);
}

static bool is_marked_uuid(const char *metadata)
{
    const char *at = metadata + sizeof(int32_t);
    for (int32_t i = 0; i < ARROW_LOAD(int32_t, metadata, 0); i++) {
        larder_text key = next_metadata_text(&at);
        larder_text value = next_metadata_text(&at);
        if (text_equal(key, text_of(EXTENSION_KEY)))
            return text_equal(value, text_of(UUID_NAME));
    }
    return false;
}

arrow_type arrow_type_of_field(const arrow_schema *field)
{
    const arrow_schema *values = field->dictionary ? field->dictionary : field;
    arrow_type type = arrow_type_of_format(values->format);
    type.is_dictionary = field->dictionary;
    type.has_text &= !values->dictionary;
    if (strcmp(type.format, "w:16") == 0 && values->metadata && is_marked_uuid(values->metadata))
        type.meaning = LARDER_TYPE_UUID;
    return type;
}

larder_column arrow_describe(const arrow_type *type, const char *name, arena *memory)
{
    char *native =
        arena_printf(memory, NATIVE_PREFIX "%s%s", type->is_dictionary ? DICTIONARY_PREFIX : "", type->format);
    return (larder_column){
        .name = name,
        .type = type->meaning,
        .precision = (uint32_t)(type->precision + (type->scale < 0 ? -type->scale : 0)),
        .scale = type->scale > 0 && type->meaning != LARDER_TYPE_DATE ? (uint32_t)type->scale : 0,
        .native = type->shape == SHAPE_NULL ? NULL : native,
    };
}

static bool skip_prefix(const char **text, const char *prefix)
{
    bool has = *text && starts_with(*text, prefix);
    if (has)
        *text += strlen(prefix);
    return has;
}

/* A decimal of unknown size stays text, since no Arrow decimal is sure to hold it. */
static const char *decimal_format(const larder_column *column, arena *memory)
{
    if (column->precision == 0 || column->precision > MOST_DECIMAL_DIGITS || column->scale > column->precision)
        return "u";
    char *format = arena_printf(memory, "d:%u,%u%s", column->precision, column->scale,
                                column->precision > MOST_DIGITS_IN_128_BITS ? ",256" : "");
    return format ? format : "u";
}

static const char *usual_format(const larder_column *column, arena *memory)
{
    bool is_fine = column->scale > 6;
    switch (column->notation ? LARDER_TYPE_TEXT : column->type) {
    case LARDER_TYPE_BOOLEAN:
        return "b";
    case LARDER_TYPE_INTEGER:
        return column->native && strcasestr(column->native, "bigint") && strcasestr(column->native, "unsigned") ? "L"
                                                                                                                : "l";
    case LARDER_TYPE_DECIMAL:
        return decimal_format(column, memory);
    case LARDER_TYPE_FLOAT:
        return "g";
    case LARDER_TYPE_DATE:
        return "tdD";
    case LARDER_TYPE_TIME:
        return is_fine ? "ttn" : "ttu";
    case LARDER_TYPE_TIMESTAMP:
        return is_fine ? "tsn:" : "tsu:";
    case LARDER_TYPE_INSTANT:
        return is_fine ? "tsn:UTC" : "tsu:UTC";
    case LARDER_TYPE_UUID:
        return "w:16";
    case LARDER_TYPE_BINARY:
        return "z";
    default:
        return "u";
    }
}

const char *arrow_recorded_format(const larder_column *column)
{
    const char *native = column->native;
    if (!skip_prefix(&native, NATIVE_PREFIX))
        return NULL;
    skip_prefix(&native, DICTIONARY_PREFIX);
    return native;
}

arrow_type arrow_type_of_column(const larder_column *column, arena *memory)
{
    const char *format = arrow_recorded_format(column);
    arrow_type type = {0};
    if (format) {
        type = arrow_type_of_format(format);
        type.is_dictionary = starts_with(column->native, NATIVE_PREFIX DICTIONARY_PREFIX);
    }
    if (!type.has_text || type.shape == SHAPE_NULL)
        type = arrow_type_of_format(usual_format(column, memory));
    if (column->type == LARDER_TYPE_UUID && type.meaning == LARDER_TYPE_BINARY && type.shape == SHAPE_FIXED &&
        type.width == UUID_BYTES)
        type.meaning = LARDER_TYPE_UUID;
    return type;
}
