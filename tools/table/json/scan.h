/*
 * JSON's grammar, RFC 8259. Nothing is converted: a value is found, checked and left where it lies.
 *
 * The text must be followed by a NUL and a buffer's slack. UTF-8 is the caller's to check, a whole chunk at a time.
 * Each function that takes `at` returns the place after what it read, or NULL after noting a fault in the scanner.
 */
#ifndef TABLE_JSON_SCAN_H
#define TABLE_JSON_SCAN_H

#include "table/base/simd.h"
#include "table/json/lanes.h"

enum { JSON_MAX_DEPTH = 512 };

typedef enum {
    JSON_ABSENT,
    JSON_NULL,
    JSON_SCALAR,         /* a number, true or false */
    JSON_NESTED,         /* an array or an object */
    JSON_STRING_PLAIN,   /* what is between its quotes is a CSV field as it stands */
    JSON_STRING_QUOTED,  /* empty, or with commas: with its quotes, it is a CSV field */
    JSON_STRING_ESCAPED, /* has backslashes */
} json_form;

typedef struct {
    const char *data; /* a string's quotes are included */
    uint32_t size;
    json_form form;
} json_value;

typedef struct {
    bool one_line;              /* a line end is not white space */
    size_t depth;               /* of the arrays and objects around the values that are scanned */
    const char *fault_at;       /* where the grammar was broken */
    const char *expected;       /* what should have been there; NULL if the fault is the depth */
    const char *lone_surrogate; /* the first escape of half a character; the grammar allows it, UTF-8 does not */
} json_scanner;

const char *json_fault(json_scanner *self, const char *at, const char *expected);

static inline const char *json_skip_space(const json_scanner *self, const char *at)
{
    while (*at == ' ' || *at == '\t' || (!self->one_line && (*at == '\n' || *at == '\r')))
        at++;
    return at;
}

/* The first quote, backslash, comma or control character from `at` on. */
static inline const char *json_find_special(const char *at)
{
    for (;; at += LANE_COUNT) {
        lanes bytes = lanes_load(at);
        unsigned found = lanes_mask((bytes == '"') | (bytes == '\\') | (bytes == ',') | (bytes < ' '));
        if (found)
            return at + __builtin_ctz(found);
    }
}

static inline const char *json_skip_digits(const char *at)
{
    for (;; at += LANE_COUNT) {
        unsigned found = lanes_mask(lanes_load(at) - '0' > 9);
        if (found)
            return at + __builtin_ctz(found);
    }
}

/* The rarer parts of json_scan_value. */
const char *json_scan_string_rest(json_scanner *self, const char *at, json_form *form);
const char *json_scan_exponent(json_scanner *self, const char *at);
const char *json_scan_other(json_scanner *self, const char *at, json_form *form);

static inline const char *json_scan_number(json_scanner *self, const char *at)
{
    const char *digits = at + (*at == '-');
    at = json_skip_digits(digits);
    if (at == digits)
        return json_fault(self, at, "a digit");
    if (*digits == '0' && at - digits > 1)
        return json_fault(self, digits, "a number without leading zeros, or a string");
    if (*at == '.') {
        if (!is_digit(at[1]))
            return json_fault(self, at + 1, "a digit");
        at = json_skip_digits(at + 1);
    }
    return (*at | ' ') == 'e' ? json_scan_exponent(self, at + 1) : at;
}

/* `at` is the value's first byte. */
static inline const char *json_scan_value(json_scanner *self, const char *at, json_value *value)
{
    const char *end;
    value->data = at;
    if (*at == '"') {
        end = json_find_special(at + 1);
        value->form = end > at + 1 ? JSON_STRING_PLAIN : JSON_STRING_QUOTED;
        end = *end == '"' ? end + 1 : json_scan_string_rest(self, end, &value->form);
    } else if (is_digit(*at) || *at == '-') {
        value->form = JSON_SCALAR;
        end = json_scan_number(self, at);
    } else {
        end = json_scan_other(self, at, &value->form);
    }
    value->size = end ? (uint32_t)(end - at) : 0;
    return end;
}

/* Reads `"name" :` and the space after it. */
const char *json_scan_name(json_scanner *self, const char *at, json_value *name);

/* A scanned string's value. It lies in `room`, which is emptied first, if it has escapes; check room->failed. */
larder_text json_string_text(json_value string, buffer *room);

/* A copy of `text`, ready for the functions here, if it is JSON text other than a string or null; else NULL. */
larder_text json_bare_text(larder_text text, arena *scratch);

/* Appends a scanned array or object. One that spans lines loses its white space, so that it fits in JSON Lines. */
void json_append_nested(buffer *out, larder_text nested);

#endif
