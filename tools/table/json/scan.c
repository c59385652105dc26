#include "table/json/scan.h"

#include <utf8proc.h>

/* Each letter that may follow a backslash, and the byte that it stands for. */
static const char escaped_byte[256] = {
    ['"'] = '"', ['\\'] = '\\', ['/'] = '/', ['b'] = '\b', ['f'] = '\f', ['n'] = '\n', ['r'] = '\r', ['t'] = '\t'};

enum { UNIT_ESCAPE_SIZE = 6 };

const char *json_fault(json_scanner *self, const char *at, const char *expected)
{
    self->fault_at = at;
    self->expected = expected;
    return NULL;
}

/* The UTF-16 unit of an escape such as \u00e9, or -1. */
static int32_t escaped_unit(const char *at)
{
    return at[0] == '\\' && at[1] == 'u' ? hex_unit(at + 2) : -1;
}

/* The character of the escape at `*at`, or of the pair that starts there, or -1. Moves past it. */
static int32_t read_escape(const char **at)
{
    char byte = escaped_byte[(unsigned char)(*at)[1]];
    int32_t character = byte ? byte : escaped_unit(*at);
    if (character < 0)
        return -1;
    *at += byte ? 2 : UNIT_ESCAPE_SIZE;
    int32_t joined = is_high_surrogate(character) ? join_surrogates(character, escaped_unit(*at)) : -1;
    if (joined < 0)
        return character;
    *at += UNIT_ESCAPE_SIZE;
    return joined;
}

const char *json_scan_string_rest(json_scanner *self, const char *at, json_form *form)
{
    *form = JSON_STRING_QUOTED;
    for (; *at != '"'; at = json_find_special(at)) {
        if (*at == ',') {
            at++;
            continue;
        }
        if (*at != '\\')
            return json_fault(self, at, "a closing quote (a control character in a string must be escaped)");
        const char *escape = at;
        int32_t character = read_escape(&at);
        if (character < 0)
            return json_fault(self, at, "an escape such as \\n, \\\\ or \\u00e9");
        if (!utf8proc_codepoint_valid(character) && !self->lone_surrogate)
            self->lone_surrogate = escape;
        *form = JSON_STRING_ESCAPED;
    }
    return at + 1;
}

const char *json_scan_exponent(json_scanner *self, const char *at)
{
    at += *at == '+' || *at == '-';
    return is_digit(*at) ? json_skip_digits(at) : json_fault(self, at, "a digit");
}

const char *json_scan_name(json_scanner *self, const char *at, json_value *name)
{
    if (*at != '"')
        return json_fault(self, at, "a member's name in double quotes");
    if (!(at = json_scan_value(self, at, name)))
        return NULL;
    at = json_skip_space(self, at);
    return *at == ':' ? json_skip_space(self, at + 1) : json_fault(self, at, "a colon");
}

/* The recursion through json_scan_value ends at JSON_MAX_DEPTH. */
static const char *scan_members(json_scanner *self, const char *at)
{
    bool is_object = *at == '{';
    char closer = is_object ? '}' : ']';
    at = json_skip_space(self, at + 1);
    if (*at == closer)
        return at + 1;
    for (json_value skipped;; at = json_skip_space(self, at + 1)) {
        if (is_object && !(at = json_scan_name(self, at, &skipped)))
            return NULL;
        if (!(at = json_scan_value(self, at, &skipped)))
            return NULL;
        at = json_skip_space(self, at);
        if (*at == closer)
            return at + 1;
        if (*at != ',')
            return json_fault(self, at, is_object ? "a comma or }" : "a comma or ]");
    }
}

const char *json_scan_other(json_scanner *self, const char *at, json_form *form)
{
    *form = *at == 'n' ? JSON_NULL : JSON_SCALAR;
    if (memcmp(at, "null", 4) == 0 || memcmp(at, "true", 4) == 0)
        return at + 4;
    if (memcmp(at, "false", 5) == 0)
        return at + 5;
    if (*at != '{' && *at != '[')
        return json_fault(self, at, "a value");
    if (self->depth == JSON_MAX_DEPTH)
        return json_fault(self, at, NULL);
    *form = JSON_NESTED;
    self->depth++;
    at = scan_members(self, at);
    self->depth--;
    return at;
}

larder_text json_string_text(json_value string, buffer *room)
{
    const char *at = string.data + 1, *end = string.data + string.size - 1;
    if (string.form != JSON_STRING_ESCAPED)
        return (larder_text){at, (size_t)(end - at)};
    char *out = buffer_array(room, string.size, 1); /* no escape is shorter than its character */
    if (!out)
        return text_of("");
    while (at < end) {
        const char *special = json_find_special(at);
        out = copy_in_steps(out, at, (size_t)(special - at), LANE_COUNT);
        at = special;
        if (*at == '\\')
            out += utf8proc_encode_char(read_escape(&at), (utf8proc_uint8_t *)out);
        else if (at < end)
            *out++ = *at++;
    }
    return (larder_text){room->data, (size_t)(out - room->data)};
}

void json_append_nested(buffer *out, larder_text nested)
{
    if (!memchr(nested.data, '\n', nested.size) && !memchr(nested.data, '\r', nested.size)) {
        buffer_append(out, nested.data, nested.size);
        return;
    }
    json_scanner scanner = {0};
    for (const char *at = nested.data; at < nested.data + nested.size;) {
        at = json_skip_space(&scanner, at);
        json_value token = {.size = 1};
        if (*at == '"')
            json_scan_value(&scanner, at, &token);
        buffer_append(out, at, token.size);
        at += token.size;
    }
}

larder_text json_bare_text(larder_text text, arena *scratch)
{
    bool may_be = text.size && (is_digit(text.data[0]) || strchr("-tf[{", text.data[0]));
    const char *copy = may_be ? arena_copy(scratch, text) : NULL;
    json_scanner scanner = {.depth = 1};
    json_value found;
    if (!copy || json_scan_value(&scanner, copy, &found) != copy + text.size || scanner.lone_surrogate)
        return (larder_text){0};
    return (larder_text){copy, text.size};
}
