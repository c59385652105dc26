#include "lookup/explain.h"

#include "lookup/explain/inquiry.h"

/* The rest of a message's room is for the place, and the options that the caller adds. */
enum { LONGEST_KEY_SHOWN = 400, LONGEST_CAUSE = 1000 };

size_t explain_faulty_part(const miss *what, larder_encoder *encoder, larder_error *reason)
{
    const reference *table = what->reference;
    const larder_index *index = &table->layout.indexes[table->index];
    for (size_t part = 0; part < index_arity(index); part++) {
        larder_rule rule = index_part_rule(index, part);
        larder_text bytes;
        larder_status status =
            larder_encode_key(encoder, &what->parts[part], &rule, &table->notations[part], 1, &bytes, reason);
        if ((status == LARDER_LIMIT ? LARDER_INVALID_KEY : status) == what->found)
            return part;
        if (status == LARDER_NO_MEMORY)
            break;
    }
    return SIZE_MAX;
}

static void explain_empty(inquiry *in, size_t part)
{
    larder_text value = in->what->parts[part];
    const char *how = value.data && value.size ? "only white space" : "empty";
    say_cause(in, index_arity(in->index) > 1 ? "empty part" : "empty key");
    if (part == in->index->part_count) {
        say(in, "The value for --at is %s, and so matches nothing", how);
        return;
    }
    larder_rule rules[LARDER_MAX_KEY_PARTS];
    memcpy(rules, in->index->rules, sizeof rules);
    for (size_t i = part; i < in->index->part_count; i++)
        if (!inquiry_form(in, in->what->parts[i], LARDER_RULE_EXACT, 0).data)
            rules[i] |= LARDER_RULE_NULLS;
    say(in, "The value for %s is %s, and an empty %s matches nothing. To match a row where it is empty too, ",
        part_name(in, part).text, how, in->index->part_count > 1 ? "part" : "key");
    say_key_rules(in, rules);
}

static void explain_invalid(inquiry *in, size_t part, const larder_error *reason)
{
    static const char *const labels[] = {[LARDER_RULE_TEXT] = "not UTF-8",
                                         [LARDER_RULE_EXACT] = "not UTF-8",
                                         [LARDER_RULE_NUMBER] = "not a number",
                                         [LARDER_RULE_DATE] = "not a date",
                                         [LARDER_RULE_TIMESTAMP] = "not a timestamp",
                                         [LARDER_RULE_IP] = "not an IP address",
                                         [LARDER_RULE_UUID] = "not a UUID"};
    larder_rule rule = index_part_rule(in->index, part);
    char name[LARDER_RULE_NAME_SIZE];
    say_cause(in, reason->status == LARDER_LIMIT ? "past a limit" : labels[rule_kind(rule)]);
    say(in, "The rule for %s is :%s, and %s", part_name(in, part).text, larder_rule_name(rule, name), reason->message);
    if (strstr(reason->message, " --date-order") || strstr(reason->message, " --decimal-comma"))
        say(in, "\nIn a lookup, that option goes straight after the input, before any --with");
}

/* Each part can be read alone. */
static void explain_too_long(inquiry *in)
{
    larder_text bytes;
    larder_error reason;
    if (larder_encode_key(in->encoder, in->what->parts, in->index->rules, in->what->reference->notations,
                          in->index->part_count, &bytes, &reason) == LARDER_LIMIT) {
        say_cause(in, "past a limit");
        say(in, "%s", reason.message);
    }
}

static void find_cause(inquiry *in)
{
    larder_status found = in->what->found;
    if (found == LARDER_NULL_KEY || found == LARDER_INVALID_KEY) {
        larder_error reason = {0};
        size_t part = explain_faulty_part(in->what, in->encoder, &reason);
        if (reason.status == LARDER_NO_MEMORY)
            in->failure = reason;
        else if (part != SIZE_MAX && found == LARDER_NULL_KEY)
            explain_empty(in, part);
        else if (part != SIZE_MAX)
            explain_invalid(in, part, &reason);
        else
            explain_too_long(in);
    } else if (in->is_whole && in->info->rows == 0) {
        say_cause(in, "empty reference");
        say(in, "It has no rows at all");
    } else if (found == LARDER_MISS && in->index->part_count) {
        explain_unknown_key(in);
    } else if (in->cursor) {
        explain_gap(in);
    }
}

/* A key's own candidates say nothing of the keys that are near it. */
static miss widen(const miss *what)
{
    const reference_ops *ops = what->reference->ops;
    const reference *whole = what->found == LARDER_MISS && ops ? ops->compiled(what->reference) : NULL;
    return whole ? (miss){whole, whole->cache, what->plan, what->parts, what->found} : *what;
}

static void inquire(inquiry *in, const miss *what)
{
    inquiry_init(in, what);
    if (in->failure.status == LARDER_OK)
        find_cause(in);
    if (in->memory.failed || in->lines.failed)
        (void)fail_memory(&in->failure);
}

static void name_key(const inquiry *in, larder_error *error)
{
    size_t start = strlen(error->message);
    for (size_t part = 0; part < in->index->part_count; part++) {
        if (strlen(error->message) - start > LONGEST_KEY_SHOWN) {
            error_append(error, ", ...");
            break;
        }
        error_append(error, "%s%s %s", part ? ", " : " ", part_name(in, part).text, show(in->what->parts[part]).text);
    }
}

static void name_search(const inquiry *in, larder_error *error)
{
    static const char *const wanted[] = {[LARDER_INDEX_RANGE] = "a range that holds",
                                         [LARDER_INDEX_AS_OF] = "a value as of",
                                         [LARDER_INDEX_CIDR] = "a network that holds",
                                         [LARDER_INDEX_PREFIX] = "a prefix of"};
    const miss *what = in->what;
    size_t count = in->index->part_count;
    error_set(error, what->found, "no row of %s has", what->reference->name);
    name_key(in, error);
    if (in->index->kind != LARDER_INDEX_EQUAL && (what->found != LARDER_MISS || count == 0))
        error_append(error, "%s %s %s", count ? " and" : "", wanted[in->index->kind], show(what->parts[count]).text);
}

void explain_miss(const miss *what, larder_error *error)
{
    inquiry in;
    miss widest = widen(what);
    inquire(&in, &widest);
    name_search(&in, error);
    size_t size = in.lines.size;
    while (size > LONGEST_CAUSE && memrchr(in.lines.data + 1, '\n', size - 1))
        size = (size_t)((const char *)memrchr(in.lines.data + 1, '\n', size - 1) - in.lines.data);
    if (in.failure.status != LARDER_OK)
        error_append(error, "\nThe search for a cause failed: %s", in.failure.message);
    else if (size)
        error_append(error, "%.*s", (int)size, in.lines.data);
    inquiry_release(&in);
}

const char *explain_cause(const miss *what)
{
    inquiry in;
    miss widest = widen(what);
    inquire(&in, &widest);
    const char *label = in.failure.status == LARDER_OK ? in.label : "unknown: the search for a cause failed";
    inquiry_release(&in);
    return label;
}
