/* Key rules: text in, canonical or ordered bytes out. spec/keys.md defines the bytes. */
#ifndef KEY_KEY_H
#define KEY_KEY_H

#include "buffer.h"
#include "key/plain.h"

/*
 * The rules know the characters of this version of Unicode, and leave all later ones as they are. Unicode never
 * changes how an assigned character is normalised or folded, so the bytes do not depend on utf8proc's version.
 * A file records this string, and a reader refuses one that has another.
 */
#define KEY_UNICODE_VERSION "14.0.0"

#define KEY_FOLDINGS (LARDER_RULE_NOCASE | LARDER_RULE_NOACCENT | LARDER_RULE_NOKANA | LARDER_RULE_NOWIDTH)

/* Whether this library knows the kind, and the flags go with it. All functions below need a rule that passes. */
bool lrd_key_rule_is_known(larder_rule rule);

/* Whether the rule is text, with any flags, or exact. A prefix index needs such a rule. */
bool lrd_key_rule_is_textual(larder_rule rule);

/* Whether the rule is date or timestamp. */
bool lrd_key_rule_is_temporal(larder_rule rule);

/*
 * True only if `value` is a valid key of one part whose canonical bytes are the value itself, so that it can be used
 * in place. False proves nothing: lrd_key_append may still give the same bytes, as it does for rarer scripts.
 */
static inline bool key_is_canonical(larder_text value, larder_rule rule)
{
    if (value.size - 1 >= LARDER_MAX_KEY_SIZE || !value.data)
        return false;
    switch (rule & LARDER_RULE_KIND) {
    case LARDER_RULE_TEXT:
        return plain_ends(value) &&
               (plain_ascii(value, rule & LARDER_RULE_NOCASE) || (!(rule & KEY_FOLDINGS) && plain_letters(value)));
    case LARDER_RULE_EXACT:
        return plain_graphic(value.data[0]);
    case LARDER_RULE_NUMBER:
        return plain_integer(value);
    case LARDER_RULE_DATE:
        return value.size == PLAIN_DATE_SIZE && plain_date(value.data);
    default:
        return false;
    }
}

enum { KEY_LONGEST_LOWERED = 64 };

/* Likewise for a text rule with :nocase, and canonical bytes that are what plain_lower makes of a short value. */
static inline bool key_needs_only_lowering(larder_text value)
{
    return value.size - 1 < KEY_LONGEST_LOWERED && value.data && plain_ends(value) && plain_ascii(value, false);
}

/*
 * The four functions that append give LARDER_OK, or else append nothing and give LARDER_NULL_KEY, LARDER_INVALID_KEY,
 * LARDER_LIMIT, LARDER_NO_MEMORY or LARDER_UNSUPPORTED (too old a utf8proc). A reason is worded only if `why` is not
 * NULL, so pass NULL in a loop and call again for the one key that needs it. It shows the value, but not its place.
 */

/*
 * The canonical bytes of a key; none for 0 parts, or for one empty part under :nulls. `notations` may be NULL. The
 * limit is on the values, so the bytes can be longer than it, though under 1 MiB.
 */
larder_status lrd_key_append_parts(lrd_buffer *out, const larder_text *parts, const larder_rule *rules,
                                   const larder_notation *notations, size_t count, larder_error *why);
larder_status lrd_key_append_one(lrd_buffer *out, larder_text value, larder_rule rule, larder_notation notation,
                                 larder_error *why);

/* A lone part goes in registers: read whole from memory, it would wait for the two stores that had just put it there.
 */
static inline larder_status lrd_key_append(lrd_buffer *out, const larder_text *parts, const larder_rule *rules,
                                           const larder_notation *notations, size_t count, larder_error *why)
{
    return count == 1 ? lrd_key_append_one(out, *parts, *rules, notations ? *notations : 0, why)
                      : lrd_key_append_parts(out, parts, rules, notations, count, why);
}

/*
 * At least one byte, which sort by key_compare as the values do; equal values give equal bytes. An empty value is
 * always LARDER_NULL_KEY. Dates, IPv4 addresses, timestamps to the microsecond and positive numbers of 14 digits
 * (negative ones of 12) take at most 8 bytes. The least bytes that sort after X are X and a zero byte.
 */
larder_status lrd_key_append_ordered(lrd_buffer *out, larder_text value, larder_rule rule, larder_notation notation,
                                     larder_error *why);

/*
 * These two append the ordered bytes of an interval's start, `*from_size` of them, and then those of its end. Both
 * ends count. Two such intervals are equal, nested or apart, and the inner one is the longer network or prefix.
 * Probe with lrd_key_append_ordered, under LARDER_RULE_IP or under the prefix's rule.
 */
larder_status lrd_key_append_network(lrd_buffer *out, larder_text network, size_t *from_size, larder_error *why);
larder_status lrd_key_append_prefix(lrd_buffer *out, larder_text prefix, larder_rule rule, size_t *from_size,
                                    larder_error *why);

static inline int key_compare(larder_text a, larder_text b)
{
    size_t shared = a.size < b.size ? a.size : b.size;
    int order = shared ? memcmp(a.data, b.data, shared) : 0;
    return order ? order : (a.size > b.size) - (a.size < b.size);
}

/* Ordered bytes. An end whose data is NULL is open. */
typedef struct {
    larder_text from;
    larder_text to;
} key_range;

/*
 * Negative, zero or positive as `a` is narrower than, as wide as or wider than `b`, exactly. The rule must not be
 * textual. More open ends are wider; of two ranges open at the same end, the inner is narrower; two that are open at
 * opposite ends are as wide.
 */
int lrd_key_compare_widths(larder_rule rule, key_range a, key_range b);

/* For the ordered bytes of dates or timestamps: whether `later` is at most `seconds` after `earlier`, exactly. */
bool lrd_key_is_within(larder_text earlier, larder_text later, uint64_t seconds);

#endif
