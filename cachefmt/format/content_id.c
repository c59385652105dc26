#include "format/content_id.h"

#include "key/key.h"

/* What does not apply to the index's kind is written as zero, whatever the caller left there. */
void lrd_put_definition(lrd_buffer *out, const larder_index *index)
{
    bool has_probe = index->kind != LARDER_INDEX_EQUAL;
    bool is_range = index->kind == LARDER_INDEX_RANGE;
    lrd_put_varint(out, index->kind);
    lrd_put_varint(out, index->part_count);
    for (size_t i = 0; i < index->part_count; i++) {
        lrd_put_varint(out, index->columns[i]);
        lrd_put_varint(out, index->rules[i]);
    }
    lrd_put_varint(out, has_probe ? index->from_column : 0);
    lrd_put_varint(out, is_range ? index->to_column : 0);
    lrd_put_varint(out, index->kind == LARDER_INDEX_CIDR ? LARDER_RULE_IP : has_probe * index->probe_rule);
    lrd_put_varint(out, is_range ? index->bounds : 0);
    lrd_put_varint(out, index->duplicates);
    lrd_put_varint(out, is_range ? index->overlaps : 0);
}

/* A notation counts only where it changes how a key is read. */
static void put_notation(lrd_buffer *out, const larder_column *column, larder_rule rule)
{
    larder_notation used = (rule & LARDER_RULE_KIND) == LARDER_RULE_NUMBER ? LARDER_DECIMAL_COMMA : 0;
    lrd_put_varint(out,
                   column->notation & (lrd_key_rule_is_temporal(rule) ? LARDER_DAY_FIRST | LARDER_MONTH_FIRST : used));
}

static void put_names_and_rules(lrd_buffer *out, const larder_layout *layout)
{
    lrd_put_varint(out, layout->column_count);
    for (size_t i = 0; i < layout->column_count; i++)
        lrd_put_string(out, layout->columns[i].name);
    for (size_t i = 0; i < layout->index_count; i++) {
        const larder_index *index = &layout->indexes[i];
        lrd_put_definition(out, index);
        for (size_t part = 0; part < index->part_count; part++)
            put_notation(out, &layout->columns[index->columns[part]], index->rules[part]);
        if (index->kind == LARDER_INDEX_RANGE || index->kind == LARDER_INDEX_AS_OF)
            put_notation(out, &layout->columns[index->from_column], index->probe_rule);
        if (index->kind == LARDER_INDEX_RANGE)
            put_notation(out, &layout->columns[index->to_column], index->probe_rule);
    }
}

bool lrd_content_id(XXH3_state_t *rows_digest, const larder_layout *layout, XXH128_canonical_t *id)
{
    lrd_buffer rest = {0};
    put_names_and_rules(&rest, layout);
    uint64_t size = rest.size;
    lrd_put(&rest, &size, sizeof size);
    bool is_whole = !rest.failed;
    XXH3_128bits_update(rows_digest, lrd_buffer_text(&rest).data, rest.size);
    XXH128_canonicalFromHash(id, XXH3_128bits_digest(rows_digest));
    lrd_buffer_release(&rest);
    return is_whole;
}
