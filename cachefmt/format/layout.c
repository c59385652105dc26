#include "format/layout.h"

#include "error.h"

size_t larder_index_columns(const larder_index *index, size_t columns[LARDER_MAX_INDEX_COLUMNS])
{
    size_t count = smaller(index->part_count, LARDER_MAX_KEY_PARTS);
    memcpy(columns, index->columns, count * sizeof *columns);
    if (index->kind != LARDER_INDEX_EQUAL)
        columns[count++] = index->from_column;
    if (index->kind == LARDER_INDEX_RANGE)
        columns[count++] = index->to_column;
    return count;
}

static larder_status check_probe(const larder_layout *layout, const larder_index *index, larder_error *error)
{
    if (index->from_column >= layout->column_count ||
        (index->kind == LARDER_INDEX_RANGE && index->to_column >= layout->column_count))
        return lrd_fail(error, LARDER_BAD_CALL, "an index names a column past the last of %zu", layout->column_count);
    if (!lrd_key_rule_is_known(index->probe_rule))
        return lrd_fail(error, LARDER_BAD_CALL, "an index has the unknown rule %#x", index->probe_rule);
    bool textual = lrd_key_rule_is_textual(index->probe_rule);
    if (index->kind == LARDER_INDEX_PREFIX && !textual)
        return lrd_fail(error, LARDER_BAD_CALL, "a prefix is text, so its rule must be a text rule or :exact");
    if (index->kind == LARDER_INDEX_RANGE && index->overlaps == LARDER_TIES_NARROWEST && textual)
        return lrd_fail(error, LARDER_BAD_CALL,
                        "ranges of text have no width, so none is narrowest: use --overlaps first, last or all");
    return LARDER_OK;
}

static larder_status check_index(const larder_layout *layout, const larder_index *index, larder_error *error)
{
    if (index->part_count > LARDER_MAX_KEY_PARTS)
        return lrd_fail(error, LARDER_LIMIT, "a key has %zu parts; the limit is %d", index->part_count,
                        LARDER_MAX_KEY_PARTS);
    if ((unsigned)index->kind > LARDER_INDEX_PREFIX || (unsigned)index->duplicates > LARDER_TIES_ALL ||
        (unsigned)index->overlaps > LARDER_TIES_NARROWEST || index->bounds > (LARDER_EXCLUDE_FROM | LARDER_EXCLUDE_TO))
        return lrd_fail(error, LARDER_BAD_CALL, "an index has an unknown kind, bounds or way to settle ties");
    for (size_t i = 0; i < index->part_count; i++) {
        if (index->columns[i] >= layout->column_count)
            return lrd_fail(error, LARDER_BAD_CALL, "a key names a column past the last of %zu", layout->column_count);
        if (!lrd_key_rule_is_known(index->rules[i]))
            return lrd_fail(error, LARDER_BAD_CALL, "a key has the unknown rule %#x", index->rules[i]);
    }
    if (index->kind != LARDER_INDEX_EQUAL)
        return check_probe(layout, index, error);
    return index->part_count ? LARDER_OK : lrd_fail(error, LARDER_BAD_CALL, "a key needs at least one column");
}

larder_status lrd_check_layout(const larder_layout *layout, larder_error *error)
{
    if (!layout->column_count)
        return lrd_fail(error, LARDER_BAD_CALL, "a cache needs at least one column");
    if (layout->column_count > LARDER_MAX_COLUMNS)
        return lrd_fail(error, LARDER_LIMIT, "there are %zu columns; the limit is %d", layout->column_count,
                        LARDER_MAX_COLUMNS);
    if (layout->index_count > LARDER_MAX_INDEXES)
        return lrd_fail(error, LARDER_LIMIT, "there are %zu indexes; the limit is %d", layout->index_count,
                        LARDER_MAX_INDEXES);
    for (size_t i = 0; i < layout->column_count; i++)
        if (!layout->columns[i].name)
            return lrd_fail(error, LARDER_BAD_CALL, "column %zu has no name", i + 1);
    for (size_t i = 0; i < layout->index_count; i++)
        LRD_TRY(check_index(layout, &layout->indexes[i], error));
    return LARDER_OK;
}

/* Puts the column's name before the reason that a rule gave. */
static larder_status blame(const larder_column *column, larder_status status, larder_error *why)
{
    if (why && status != LARDER_OK && status != LARDER_NO_MEMORY) {
        larder_error reason = *why;
        lrd_error_set(why, status, "column %s: %s", lrd_show_string(column->name).text, reason.message);
    }
    return status;
}

static larder_text appended(const lrd_buffer *scratch, size_t start, size_t end)
{
    return lrd_buffer_part(scratch, start, end - start);
}

larder_status lrd_key_of_row(const larder_layout *layout, const larder_index *index, const uint8_t *row,
                             lrd_buffer *scratch, larder_text *key, larder_error *why)
{
    row_view view = row_open(row, layout->column_count);
    scratch->size = 0;
    *key = key_in_place(index, view);
    if (key->data)
        return LARDER_OK;
    larder_text parts[LARDER_MAX_KEY_PARTS];
    larder_notation notations[LARDER_MAX_KEY_PARTS];
    for (size_t i = 0; i < index->part_count; i++) {
        parts[i] = row_value(view, index->columns[i]);
        notations[i] = layout->columns[index->columns[i]].notation;
    }

    larder_status status = lrd_key_append(scratch, parts, index->rules, notations, index->part_count, why);
    *key = appended(scratch, 0, scratch->size);
    for (size_t i = 0; why && status != LARDER_OK && i < index->part_count; i++)
        if (lrd_key_append(scratch, &parts[i], &index->rules[i], &notations[i], 1, NULL) == status)
            return blame(&layout->columns[index->columns[i]], status, why);
    return status;
}

/* Turns the bytes at the end of `scratch` into the least that sort after them. */
static void step_past(lrd_buffer *scratch)
{
    scratch->data[scratch->size++] = '\0';
}

ALWAYS_INLINE larder_status append_bound(const larder_layout *layout, const larder_index *index, row_view row,
                                         size_t column, lrd_buffer *scratch, larder_error *why)
{
    const larder_column *about = &layout->columns[column];
    larder_text value = row_value(row, column);
    return blame(about, lrd_key_append_ordered(scratch, value, index->probe_rule, about->notation, why), why);
}

/* LARDER_NULL_KEY for an open end. */
ALWAYS_INLINE larder_status append_end(const larder_layout *layout, const larder_index *index, row_view row,
                                       size_t column, const char *open, lrd_buffer *scratch, larder_error *why)
{
    larder_rule kind = index->probe_rule & LARDER_RULE_KIND;
    larder_text value = row_value(row, column);
    bool is_dated = kind == LARDER_RULE_DATE || kind == LARDER_RULE_TIMESTAMP;
    if (is_dated && value.size == strlen(open) && memcmp(value.data, open, value.size) == 0)
        return LARDER_NULL_KEY;
    return append_bound(layout, index, row, column, scratch, why);
}

ALWAYS_INLINE larder_status append_range(const larder_layout *layout, const larder_index *index, row_view row,
                                         lrd_buffer *scratch, size_t *end_at, larder_error *why)
{
    size_t start_at = scratch->size;
    larder_status from = append_end(layout, index, row, index->from_column, LARDER_OPEN_FROM, scratch, why);
    if (from != LARDER_OK && from != LARDER_NULL_KEY)
        return from;
    size_t from_end = scratch->size;
    if (from == LARDER_OK && index->bounds & LARDER_EXCLUDE_FROM)
        step_past(scratch);
    *end_at = scratch->size;
    larder_status to = append_end(layout, index, row, index->to_column, LARDER_OPEN_TO, scratch, why);
    if (to != LARDER_OK)
        return to == LARDER_NULL_KEY ? LARDER_OK : to;
    if (key_compare(appended(scratch, start_at, from_end), appended(scratch, *end_at, scratch->size)) > 0)
        return lrd_fail(why, LARDER_INVALID_KEY,
                        "the range ends before it starts: column %s is %s, but column %s is %s",
                        lrd_show_string(layout->columns[index->from_column].name).text,
                        lrd_show(row_value(row, index->from_column)).text,
                        lrd_show_string(layout->columns[index->to_column].name).text,
                        lrd_show(row_value(row, index->to_column)).text);
    if (!(index->bounds & LARDER_EXCLUDE_TO))
        step_past(scratch);
    return LARDER_OK;
}

ALWAYS_INLINE larder_status append_bounds(const larder_layout *layout, const larder_index *index, row_view row,
                                          lrd_buffer *scratch, size_t *end_at, larder_error *why)
{
    if (index->kind == LARDER_INDEX_RANGE)
        return append_range(layout, index, row, scratch, end_at, why);
    if (index->kind == LARDER_INDEX_AS_OF) {
        larder_status status = append_bound(layout, index, row, index->from_column, scratch, why);
        *end_at = scratch->size;
        return status;
    }
    size_t start_at = scratch->size;
    size_t start_size = 0;
    larder_text value = row_value(row, index->from_column);
    larder_status status = index->kind == LARDER_INDEX_CIDR
                               ? lrd_key_append_network(scratch, value, &start_size, why)
                               : lrd_key_append_prefix(scratch, value, index->probe_rule, &start_size, why);
    *end_at = start_at + start_size;
    if (status == LARDER_OK)
        step_past(scratch);
    return blame(&layout->columns[index->from_column], status, why);
}

larder_status lrd_place_row(const larder_layout *layout, const larder_index *index, const uint8_t *row,
                            lrd_buffer *scratch, row_key *place, larder_error *why)
{
    place->start = (larder_text){"", 0};
    place->end = (larder_text){NULL, 0};
    LRD_TRY(lrd_key_of_row(layout, index, row, scratch, &place->key, why));
    if (index->kind == LARDER_INDEX_EQUAL)
        return LARDER_OK;
    size_t start_at = scratch->size;
    size_t end_at = 0;
    LRD_TRY(append_bounds(layout, index, row_open(row, layout->column_count), scratch, &end_at, why));
    if (start_at)
        place->key = appended(scratch, 0, start_at); /* it may have moved */
    place->start = appended(scratch, start_at, end_at);
    if (scratch->size > end_at)
        place->end = appended(scratch, end_at, scratch->size);
    return LARDER_OK;
}
