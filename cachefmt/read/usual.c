/*
 * The usual way to a match: a key of one part, in its first bucket, leads to one short row that spells it alike.
 * Whatever departs from that, damage included, is left to the general search.
 */
#include "read/window.h"

typedef enum { KEY_IS_ABSENT, KEY_MAY_BE_NEXT, KEY_IS_UNUSUAL } bucket_verdict;

/* The bucket's first row with the tag; or else 0, with the reason. */
ALWAYS_INLINE uint64_t usual_reference(const usual_way *way, const search *one, bucket_verdict *verdict)
{
    const shard_view *shard = one->shard;
    *verdict = KEY_IS_UNUSUAL;
    if (UNLIKELY(!bucket_is_sealed(true, shard, one->bucket)))
        return 0;
    unsigned hits = slots_with_tag(shard, one->bucket, one->tag);
    if (UNLIKELY(!hits)) {
        *verdict = may_overflow(shard, one->bucket) ? KEY_MAY_BE_NEXT : KEY_IS_ABSENT;
        return 0;
    }
    uint64_t reference = slot_reference(shard, one->bucket, (unsigned)__builtin_ctz(hits));
    return LIKELY(reference < way->rows_end) ? reference : 0;
}

ALWAYS_INLINE bool is_usual_row(const usual_way *way, uint64_t offset)
{
    const uint8_t *row = way->bytes + offset;
    if (UNLIKELY(!row_is_short(row)))
        return false;
    size_t size = row_measure(row, way->rows_end - offset, way->columns);
    return LIKELY(size) && LIKELY(is_sealed(true, row, size, offset));
}

/* A key that begins with a quote would equal the stored form of another value. */
ALWAYS_INLINE bool spells_alike(const usual_way *way, bool nocase, const uint8_t *row, larder_text key)
{
    row_view view = {row + SEAL_SIZE, (const char *)row + SEAL_SIZE + way->columns, FORM_SHORT};
    larder_text field = row_field(view, way->key_column);
    return LIKELY(key.data && field.size == key.size &&
                  (nocase && key.size ? plain_same_but_for_case(key.data, field.data, key.size)
                                      : same_bytes(field.data, key.data, key.size)) &&
                  field.data[0] != '"');
}

/* ---- A batch ---- */

ALWAYS_INLINE larder_status take_key(window *self, const usual_way *way, bool nocase, search *one, size_t item)
{
    larder_text key = self->parts[item];
    lrd_buffer *keys = &self->cursor->keys;
    char *lowered = nocase && LIKELY(key_needs_only_lowering(key)) ? lrd_extend(keys, key.size) : NULL;
    if (lowered) {
        *one = (search){.key_at = keys->size - key.size, .key_size = (uint32_t)key.size};
        plain_lower(lowered, key);
        aim(&way->view, one, (larder_text){lowered, key.size});
        self->each[item] = LARDER_MISS;
    } else if (!nocase && LIKELY(key_is_canonical(key, way->rule))) {
        *one = (search){.key_at = KEY_IN_PLACE};
        aim(&way->view, one, key);
        self->each[item] = LARDER_MISS;
    } else {
        LRD_TRY(lrd_start_encoded(self, item));
    }
    return LARDER_OK;
}

ALWAYS_INLINE void take_bucket(window *self, const usual_way *way, search *one, size_t item)
{
    if (UNLIKELY(!one->bucket))
        return;
    bucket_verdict verdict;
    one->reference = usual_reference(way, one, &verdict);
    if (LIKELY(one->reference) || verdict == KEY_IS_ABSENT)
        return;
    if (verdict == KEY_MAY_BE_NEXT) {
        one->bucket += BUCKET_SIZE;
        one->buckets_seen = 1;
        prefetch(one->bucket, 0);
    }
    enlist(&self->buckets, item);
}

ALWAYS_INLINE larder_status take_row(window *self, const usual_way *way, bool nocase, search *one, size_t item)
{
    if (!one->reference)
        return LARDER_OK;
    const uint8_t *row = way->bytes + one->reference;
    bool found = is_usual_row(way, one->reference);
    if (LIKELY(found) && UNLIKELY(!spells_alike(way, nocase, row, self->parts[item]))) {
        bool same = false;
        LRD_TRY(lrd_compare_keys(self, item, row, &same));
        found = same;
    }
    if (LIKELY(found)) {
        one->row = row;
        self->each[item] = LARDER_OK;
    } else {
        enlist(&self->buckets, item);
    }
    return LARDER_OK;
}

/* While one group's buckets or rows are on their way, the next is being worked on. */
ALWAYS_INLINE larder_status search_in_groups(window *self, size_t count, bool nocase)
{
    const usual_way way = self->cursor->usual;
    search *searches = self->searches;
    for (size_t keys = 0; keys < count + 2 * LAG; keys += BURST) {
        /* Before the start these wrap around, and so are past the end too. */
        size_t buckets = keys - LAG;
        size_t rows = buckets - LAG;
        for (size_t item = keys; item < smaller(keys + BURST, count); item++)
            LRD_TRY(take_key(self, &way, nocase, &searches[item], item));
        for (size_t item = buckets; item < smaller(buckets + BURST, count); item++)
            take_bucket(self, &way, &searches[item], item);
        for (size_t item = keys; item < smaller(keys + BURST, count); item++)
            prefetch(searches[item].bucket, 0);
        for (size_t item = buckets; item < smaller(buckets + BURST, count); item++)
            prefetch_lines(way.bytes, searches[item].reference, way.row_reach);
        for (size_t item = rows; item < smaller(rows + BURST, count); item++)
            LRD_TRY(take_row(self, &way, nocase, &searches[item], item));
    }
    return LARDER_OK;
}

__attribute__((flatten)) larder_status lrd_search_usual_way(window *self, size_t count)
{
    return self->cursor->usual.rule & LARDER_RULE_NOCASE ? search_in_groups(self, count, true)
                                                         : search_in_groups(self, count, false);
}

/* ---- One key ---- */

/* So few instructions wait for the row that the processor can already ask for the bucket of the caller's next key. */
ALWAYS_INLINE larder_status find_usual_way(larder_cursor *cursor, bool nocase, larder_text key,
                                           const larder_text *parts, larder_row *row)
{
    const usual_way *way = &cursor->usual;
    search one;
    aim(&way->view, &one, key);
    prefetch(one.bucket, BUCKET_SIZE);
    cursor_stop(cursor);
    bucket_verdict verdict;
    uint64_t reference = usual_reference(way, &one, &verdict);
    if (UNLIKELY(verdict == KEY_MAY_BE_NEXT)) {
        one.bucket += BUCKET_SIZE;
        reference = usual_reference(way, &one, &verdict);
    }
    if (verdict == KEY_IS_ABSENT)
        return LARDER_MISS;
    prefetch_lines(way->bytes, reference, way->row_reach);
    if (UNLIKELY(!reference || !is_usual_row(way, reference) ||
                 !spells_alike(way, nocase, way->bytes + reference, *parts)))
        return lrd_find_one(cursor, parts, row);
    if (row)
        *row = (larder_row)(uintptr_t)(way->bytes + reference);
    return LARDER_OK;
}

__attribute__((flatten, noinline)) static larder_status find_without_case(larder_cursor *cursor,
                                                                          const larder_text *parts, larder_row *row)
{
    char lowered[KEY_LONGEST_LOWERED];
    if (UNLIKELY(!key_needs_only_lowering(*parts)))
        return lrd_find_one(cursor, parts, row);
    plain_lower(lowered, *parts);
    return find_usual_way(cursor, true, (larder_text){lowered, parts->size}, parts, row);
}

__attribute__((flatten)) larder_status larder_find(larder_cursor *cursor, const larder_text *parts, larder_row *row)
{
    if (UNLIKELY(!cursor->has_usual_way))
        return lrd_find_one(cursor, parts, row);
    if (cursor->usual.rule & LARDER_RULE_NOCASE)
        return find_without_case(cursor, parts, row);
    if (UNLIKELY(!key_is_canonical(*parts, cursor->usual.rule)))
        return lrd_find_one(cursor, parts, row);
    return find_usual_way(cursor, false, *parts, parts, row);
}
