/* Whole keys and ordered values: what is empty, the limit on size, the choice of rule, and the wording of reasons. */
#include "error.h"
#include "key/rules.h"

static larder_status word_reason(larder_status status, const key_task *task, larder_error *why)
{
    if (!why || status == LARDER_OK)
        return status;
    if (status == LARDER_NO_MEMORY)
        return lrd_fail_memory(why);
    if (status == LARDER_NULL_KEY)
        return lrd_fail(why, status, "the value is empty");
    return lrd_fail(why, status, "%s %s", lrd_show(task->value).text, task->problem);
}

/* `total` counts this value and the parts before it. */
static inline larder_status start_task(key_task *task, size_t total)
{
    larder_text value = task->value;
    if (!value.data || !value.size)
        return LARDER_NULL_KEY;
    if (total > LARDER_MAX_KEY_SIZE)
        return key_refuse(task, LARDER_LIMIT, "makes the key longer than the limit of 64 KiB");
    if (plain_graphic(value.data[0]) && plain_graphic(value.data[value.size - 1]))
        return LARDER_OK;
    value = lrd_key_trim(value);
    if ((task->rule & LARDER_RULE_KIND) != LARDER_RULE_EXACT)
        task->value = value;
    return value.size ? LARDER_OK : LARDER_NULL_KEY;
}

static const struct {
    larder_status (*canonical)(key_task *task);
    larder_status (*ordered)(key_task *task);
} kinds[] = {
    [LARDER_RULE_TEXT] = {lrd_text_canonical, lrd_text_canonical},
    [LARDER_RULE_EXACT] = {lrd_exact_canonical, lrd_exact_ordered},
    [LARDER_RULE_NUMBER] = {lrd_number_canonical, lrd_number_ordered},
    [LARDER_RULE_DATE] = {lrd_date_canonical, lrd_date_ordered},
    [LARDER_RULE_TIMESTAMP] = {lrd_timestamp_canonical, lrd_timestamp_ordered},
    [LARDER_RULE_IP] = {lrd_ip_canonical, lrd_ip_ordered},
    [LARDER_RULE_UUID] = {lrd_uuid_canonical, lrd_uuid_ordered},
};

static inline larder_status append_part(key_task *task, size_t total)
{
    larder_status status = start_task(task, total);
    if (status == LARDER_OK)
        return kinds[task->rule & LARDER_RULE_KIND].canonical(task);
    return status == LARDER_NULL_KEY && task->rule & LARDER_RULE_NULLS ? LARDER_OK : status;
}

/* Every part but the last follows its size, as a varint. One byte was left for it, which is nearly always enough. */
static larder_status fill_in_size(lrd_buffer *out, size_t at)
{
    size_t size = out->size - at - 1;
    size_t extra = varint_size(size) - 1;
    if (extra) {
        if (!lrd_extend(out, extra))
            return LARDER_NO_MEMORY;
        memmove(out->data + at + 1 + extra, out->data + at + 1, size);
    }
    varint_put(out->data + at, size);
    return LARDER_OK;
}

static larder_status append_sized_part(key_task *task, size_t total)
{
    size_t at = task->out->size;
    larder_status status = key_put(task->out, "", 1);
    if (status == LARDER_OK)
        status = append_part(task, total);
    return status == LARDER_OK ? fill_in_size(task->out, at) : status;
}

larder_status lrd_key_append_parts(lrd_buffer *out, const larder_text *parts, const larder_rule *rules,
                                   const larder_notation *notations, size_t count, larder_error *why)
{
    if (!key_reserve(out, 0))
        return lrd_fail_memory(why);
    size_t start = out->size, total = 0;
    larder_status result = LARDER_OK;
    /* An empty part does not end the loop, since one that cannot be read is the graver fault. */
    for (size_t i = 0; i < count && (result == LARDER_OK || result == LARDER_NULL_KEY); i++) {
        key_task task = {out, parts[i], rules[i], notations ? notations[i] : 0, NULL};
        total += parts[i].data ? parts[i].size : 0;
        larder_status status = i + 1 < count ? append_sized_part(&task, total) : append_part(&task, total);
        if (status != LARDER_OK)
            result = word_reason(status, &task, why);
    }
    if (result != LARDER_OK)
        out->size = start;
    return result;
}

larder_status lrd_key_append_one(lrd_buffer *out, larder_text value, larder_rule rule, larder_notation notation,
                                 larder_error *why)
{
    if (!key_reserve(out, 0))
        return lrd_fail_memory(why);
    key_task task = {out, value, rule, notation, NULL};
    larder_status status = append_part(&task, value.size);
    return status == LARDER_OK ? status : word_reason(status, &task, why);
}

larder_status lrd_key_append_ordered(lrd_buffer *out, larder_text value, larder_rule rule, larder_notation notation,
                                     larder_error *why)
{
    key_task task = {out, value, rule, notation, NULL};
    larder_status status = start_task(&task, value.size);
    if (status == LARDER_OK)
        status = kinds[rule & LARDER_RULE_KIND].ordered(&task);
    return status == LARDER_OK ? status : word_reason(status, &task, why);
}

larder_status lrd_key_append_network(lrd_buffer *out, larder_text network, size_t *from_size, larder_error *why)
{
    key_task task = {out, network, LARDER_RULE_IP, 0, NULL};
    larder_status status = start_task(&task, network.size);
    return word_reason(status == LARDER_OK ? lrd_ip_network(&task, from_size) : status, &task, why);
}

/* UTF-8 never holds the byte 0xFF, so that sorts after every way to continue the prefix. */
larder_status lrd_key_append_prefix(lrd_buffer *out, larder_text prefix, larder_rule rule, size_t *from_size,
                                    larder_error *why)
{
    size_t start = out->size;
    larder_status status = lrd_key_append_ordered(out, prefix, rule, 0, why);
    if (status != LARDER_OK)
        return status;
    size_t size = *from_size = out->size - start;
    char *end = key_reserve(out, size + 1);
    if (!end) {
        out->size = start;
        return lrd_fail_memory(why);
    }
    memcpy(end, out->data + start, size);
    end[size] = (char)0xff;
    return key_commit(out, end + size + 1);
}
