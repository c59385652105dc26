/* From the keys that a user wrote to the columns and indexes of a cache. */
#ifndef TABLE_LAYOUT_H
#define TABLE_LAYOUT_H

#include "table/schema.h"

/* One --key, or one --range, --as-of, --cidr or --prefix, or a key followed by one of those. */
typedef struct {
    const char *key; /* COL[:RULE...][,COL...]; NULL for none */
    larder_index_kind kind;
    const char *probe; /* the argument of --range, --as-of, --cidr or --prefix */
    unsigned bounds;
    larder_ties duplicates;
    larder_ties overlaps;
} index_plan;

typedef struct {
    const index_plan *indexes; /* none: those that the source has of its own */
    size_t index_count;
    const char *take; /* the columns to store beside the keys; NULL for all */
} layout_plan;

/* The columns that are stored, in source order, and their indexes. All zeros is empty. */
typedef struct {
    schema schema;
    larder_layout layout;
    size_t *source_column; /* for each stored column */
    arena memory;
} bound_layout;

static inline larder_rule rule_kind(larder_rule rule)
{
    return rule & LARDER_RULE_KIND;
}

static inline bool rule_is_textual(larder_rule rule)
{
    return rule_kind(rule) == LARDER_RULE_TEXT || rule_kind(rule) == LARDER_RULE_EXACT;
}

/* A written rule wins, then the column's type, then `otherwise`. */
larder_status column_rule(const larder_column *column, larder_text written, larder_rule otherwise, larder_rule *rule,
                          larder_error *error);

/* False for a plan that has nothing, or only --duplicates. */
bool layout_plan_has_keys(const layout_plan *plan);

/* Where the word db stands in a written rule such as "db:nulls"; NULL if it does not. */
larder_text rule_word_db(larder_text written);

/* All of a plan's indexes, in `memory`, over all of `from`'s columns. `own` is the source's own layout, or NULL. */
larder_status layout_bind_indexes(const layout_plan *plan, const schema *from, const larder_layout *own,
                                  const char *table, arena *memory, larder_layout *bound, larder_error *error);

/* Stores the indexes' columns, and those with keep[column] set; all of them if `keep` is NULL. */
larder_status layout_make(const schema *from, const larder_index *indexes, size_t index_count, const bool *keep,
                          bound_layout *bound, larder_error *error);

/* Both steps. */
larder_status layout_bind(const layout_plan *plan, const schema *from, const larder_layout *own, const char *table,
                          bound_layout *bound, larder_error *error);
void layout_release(bound_layout *bound);

/* The index that --index names by its columns; the first if `columns` is NULL. */
larder_status layout_choose_index(const larder_layout *layout, const char *columns, const char *table, size_t *index,
                                  larder_error *error);

/* The values that one search takes: the key's parts, and then any probe. */
static inline size_t index_arity(const larder_index *index)
{
    return index->part_count + (index->kind != LARDER_INDEX_EQUAL);
}

/* The parts of a notation that bear on how a rule reads a value. */
static inline larder_notation rule_notation(larder_rule rule)
{
    larder_rule kind = rule_kind(rule);
    if (kind == LARDER_RULE_DATE || kind == LARDER_RULE_TIMESTAMP)
        return LARDER_DAY_FIRST | LARDER_MONTH_FIRST;
    return kind == LARDER_RULE_NUMBER ? LARDER_DECIMAL_COMMA : 0;
}

static inline bool index_has_many_matches(const larder_index *index)
{
    return index->duplicates == LARDER_TIES_ALL || index->overlaps == LARDER_TIES_ALL;
}

/* Whether a row with no key at all has a place in the index: it has no parts, or :nulls on each. */
static inline bool index_takes_empty_key(const larder_index *index)
{
    size_t part = 0;
    while (part < index->part_count && index->rules[part] & LARDER_RULE_NULLS)
        part++;
    return part == index->part_count;
}

/* The column, and the rule, of one of a search's values. An empty probe matches nothing, whatever its rule's flags. */
static inline size_t index_part_column(const larder_index *index, size_t part)
{
    return part < index->part_count ? index->columns[part] : index->from_column;
}

static inline larder_rule index_part_rule(const larder_index *index, size_t part)
{
    return part < index->part_count ? index->rules[part] : index->probe_rule & ~LARDER_RULE_NULLS;
}

bool index_uses_column(const larder_index *index, size_t column);
bool layout_indexes_column(const larder_layout *layout, size_t column); /* in any of its indexes */

/* As --bounds, and --duplicates or --overlaps, spell them. */
const char *bounds_name(unsigned bounds);
const char *ties_name(larder_ties ties);

/* Appends the options that would build it, such as "--key currency:nocase --as-of day:date". */
void index_describe(const larder_index *index, const larder_column *columns, buffer *out);

#endif
