/* The rules, for programs that keep keys outside a cache file. */
#include <stdlib.h>

#include "error.h"
#include "key/key.h"

struct larder_encoder {
    lrd_buffer bytes;
};

larder_status larder_encoder_open(larder_encoder **encoder, larder_error *error)
{
    *encoder = calloc(1, sizeof **encoder);
    return *encoder ? LARDER_OK : lrd_fail_memory(error);
}

void larder_encoder_close(larder_encoder *encoder)
{
    if (encoder)
        lrd_buffer_release(&encoder->bytes);
    free(encoder);
}

static larder_status check_rules(const larder_rule *rules, size_t count, larder_error *error)
{
    if (count > LARDER_MAX_KEY_PARTS)
        return lrd_fail(error, LARDER_LIMIT, "a key of %zu parts is past the limit of %d", count, LARDER_MAX_KEY_PARTS);
    for (size_t i = 0; i < count; i++)
        if (!lrd_key_rule_is_known(rules[i]))
            return lrd_fail(error, LARDER_BAD_CALL, "0x%x is not a key rule", (unsigned)rules[i]);
    return LARDER_OK;
}

larder_status larder_encode_key(larder_encoder *encoder, const larder_text *parts, const larder_rule *rules,
                                const larder_notation *notations, size_t count, larder_text *bytes, larder_error *error)
{
    larder_status status = check_rules(rules, count, error);
    larder_text lone = count == 1 ? parts[0] : (larder_text){NULL, 0};
    if (status == LARDER_OK && count == 1 && key_is_canonical(lone, rules[0])) {
        *bytes = lone;
        return LARDER_OK;
    }
    encoder->bytes.size = 0;
    if (status == LARDER_OK)
        status = lrd_key_append(&encoder->bytes, parts, rules, notations, count, error);
    *bytes = lrd_buffer_text(&encoder->bytes);
    return status;
}

larder_status larder_encode_ordered(larder_encoder *encoder, larder_text value, larder_rule rule,
                                    larder_notation notation, larder_text *bytes, larder_error *error)
{
    larder_status status = check_rules(&rule, 1, error);
    encoder->bytes.size = 0;
    if (status == LARDER_OK)
        status = lrd_key_append_ordered(&encoder->bytes, value, rule, notation, error);
    *bytes = lrd_buffer_text(&encoder->bytes);
    return status;
}
