#include "table/layout.h"

#include "table/arrow/matching.h"

static const char *const probe_options[] = {
    [LARDER_INDEX_RANGE] = "--range",
    [LARDER_INDEX_AS_OF] = "--as-of",
    [LARDER_INDEX_CIDR] = "--cidr",
    [LARDER_INDEX_PREFIX] = "--prefix",
};

static larder_rule rule_of_type(larder_type type, larder_rule otherwise)
{
    switch (type) {
    case LARDER_TYPE_INTEGER:
    case LARDER_TYPE_DECIMAL:
    case LARDER_TYPE_FLOAT:
        return LARDER_RULE_NUMBER;
    case LARDER_TYPE_DATE:
        return LARDER_RULE_DATE;
    case LARDER_TYPE_TIMESTAMP:
    case LARDER_TYPE_INSTANT:
        return LARDER_RULE_TIMESTAMP;
    case LARDER_TYPE_UUID:
        return LARDER_RULE_UUID;
    case LARDER_TYPE_BINARY:
        return LARDER_RULE_EXACT;
    default:
        return otherwise;
    }
}

larder_text rule_word_db(larder_text written)
{
    for (size_t start = 0, end = 0; written.data && end <= written.size; end++) {
        if (end < written.size && written.data[end] != ':')
            continue;
        larder_text word = {written.data + start, end - start};
        if (text_is(word, "db"))
            return word;
        start = end + 1;
    }
    return (larder_text){0};
}

larder_status column_rule(const larder_column *column, larder_text written, larder_rule otherwise, larder_rule *rule,
                          larder_error *error)
{
    *rule = rule_of_type(column->type, otherwise);
    if (!written.data)
        return LARDER_OK;
    /* By itself, :nulls says nothing of how values are compared. */
    if (text_is(written, "nulls")) {
        *rule |= LARDER_RULE_NULLS;
        return LARDER_OK;
    }
    if (rule_word_db(written).data)
        return fail(error, LARDER_BAD_CALL,
                    "the rule :db lets a database's collation decide, so it is only for the key of a db: reference "
                    "with --mode partial or --mode none\n"
                    "A cache, or a table that is read whole, needs a rule such as :nocase or :exact.");
    larder_status status = larder_rule_parse(written, rule, error);
    return status ? status : arrow_check_rule(column, *rule, error);
}

static larder_status bind_key(const char *key, const schema *from, const char *table, arena *memory,
                              larder_index *index, larder_error *error)
{
    column_list parts;
    larder_status status = schema_parse_list(from, key, LIST_RULES, table, memory, &parts, error);
    if (status)
        return status;
    if (parts.count == 0)
        return fail(error, LARDER_BAD_CALL, "the key is empty: name its columns");
    if (parts.count > LARDER_MAX_KEY_PARTS)
        return fail(error, LARDER_BAD_CALL, "the key has %zu parts, and the limit is %d", parts.count,
                    LARDER_MAX_KEY_PARTS);
    index->part_count = parts.count;
    for (size_t i = 0; !status && i < parts.count; i++) {
        index->columns[i] = parts.items[i].column;
        status = column_rule(&from->columns[index->columns[i]], parts.items[i].rule, LARDER_RULE_TEXT, &index->rules[i],
                             error);
    }
    return status;
}

static larder_status bind_probe(const char *probe, const schema *from, const char *table, arena *memory,
                                larder_index *index, larder_error *error)
{
    column_list ends;
    larder_status status = schema_parse_list(from, probe, LIST_RULES, table, memory, &ends, error);
    if (status)
        return status;
    bool is_range = index->kind == LARDER_INDEX_RANGE;
    if (ends.count != (is_range ? 2 : 1))
        return fail(error, LARDER_BAD_CALL, "%s takes %s, not %s", probe_options[index->kind],
                    is_range ? "two columns, FROM,TO" : "one column", show_string(probe).text);
    const column_item *first = &ends.items[0];
    const column_item *last = &ends.items[ends.count - 1];
    if (first->rule.data && last->rule.data && !text_equal(first->rule, last->rule))
        return fail(error, LARDER_BAD_CALL, "both ends of a range have one rule: write it once, as FROM,TO:RULE");
    index->from_column = first->column;
    index->to_column = last->column;

    static const larder_rule defaults[] = {
        [LARDER_INDEX_RANGE] = LARDER_RULE_NUMBER,
        [LARDER_INDEX_AS_OF] = LARDER_RULE_DATE,
        [LARDER_INDEX_CIDR] = LARDER_RULE_IP,
        [LARDER_INDEX_PREFIX] = LARDER_RULE_TEXT,
    };
    /* A prefix is text, and a network an address, whatever their column's type. */
    larder_column typed =
        is_range || index->kind == LARDER_INDEX_AS_OF ? from->columns[first->column] : (larder_column){0};
    return column_rule(&typed, last->rule.data ? last->rule : first->rule, defaults[index->kind], &index->probe_rule,
                       error);
}

static larder_status index_bind(const index_plan *plan, const schema *from, const char *table, larder_index *index,
                                larder_error *error)
{
    *index = (larder_index){
        .kind = plan->kind, .bounds = plan->bounds, .duplicates = plan->duplicates, .overlaps = plan->overlaps};
    if (!plan->key && plan->kind == LARDER_INDEX_EQUAL)
        return fail(error, LARDER_BAD_CALL, "%s needs a key: name its columns with --key COL", table);
    arena memory = {0};
    larder_status status = plan->key ? bind_key(plan->key, from, table, &memory, index, error) : LARDER_OK;
    if (!status && plan->kind != LARDER_INDEX_EQUAL)
        status = bind_probe(plan->probe, from, table, &memory, index, error);
    arena_release(&memory);
    return status;
}

bool index_uses_column(const larder_index *index, size_t column)
{
    size_t columns[LARDER_MAX_INDEX_COLUMNS];
    for (size_t i = larder_index_columns(index, columns); i-- > 0;)
        if (columns[i] == column)
            return true;
    return false;
}

static void renumber(larder_index *index, const size_t *stored_column)
{
    for (size_t i = 0; i < index->part_count; i++)
        index->columns[i] = stored_column[index->columns[i]];
    if (index->kind != LARDER_INDEX_EQUAL)
        index->from_column = stored_column[index->from_column];
    index->to_column = index->kind == LARDER_INDEX_RANGE ? stored_column[index->to_column] : 0;
}

larder_status layout_make(const schema *from, const larder_index *indexes, size_t index_count, const bool *keep,
                          bound_layout *bound, larder_error *error)
{
    size_t *stored_column = arena_array(&bound->memory, from->count, sizeof(size_t));
    larder_index *stored_indexes = arena_array(&bound->memory, index_count, sizeof(larder_index));
    bound->source_column = arena_array(&bound->memory, from->count, sizeof(size_t));
    if (!stored_column || !stored_indexes || !bound->source_column)
        return fail_memory(error);
    for (size_t column = 0; column < from->count; column++) {
        bool stored = !keep || keep[column];
        for (size_t i = 0; i < index_count && !stored; i++)
            stored = index_uses_column(&indexes[i], column);
        if (!stored)
            continue;
        stored_column[column] = bound->schema.count;
        bound->source_column[bound->schema.count] = column;
        larder_status status = schema_add(&bound->schema, from->columns[column], error);
        if (status)
            return status;
    }
    for (size_t i = 0; i < index_count; i++) {
        stored_indexes[i] = indexes[i];
        renumber(&stored_indexes[i], stored_column);
    }
    bound->layout = (larder_layout){bound->schema.columns, bound->schema.count, stored_indexes, index_count};
    return LARDER_OK;
}

bool layout_plan_has_keys(const layout_plan *plan)
{
    return plan->index_count > 0 && (plan->indexes[0].key || plan->indexes[0].kind != LARDER_INDEX_EQUAL);
}

larder_status layout_bind_indexes(const layout_plan *plan, const schema *from, const larder_layout *own,
                                  const char *table, arena *memory, larder_layout *bound, larder_error *error)
{
    bool inherits = !layout_plan_has_keys(plan) && own && own->index_count > 0;
    size_t count = inherits ? own->index_count : plan->index_count;
    if (count == 0)
        return index_bind(&(index_plan){0}, from, table, &(larder_index){0}, error);
    if (count > LARDER_MAX_INDEXES)
        return fail(error, LARDER_BAD_CALL, "there are %zu indexes, and the limit is %d", count, LARDER_MAX_INDEXES);
    larder_index *indexes = arena_array(memory, count, sizeof *indexes);
    if (!indexes)
        return fail_memory(error);
    *bound = (larder_layout){from->columns, from->count, indexes, count};

    larder_status status = LARDER_OK;
    for (size_t i = 0; !status && i < count; i++) {
        if (inherits)
            indexes[i] = own->indexes[i];
        else
            status = index_bind(&plan->indexes[i], from, table, &indexes[i], error);
        if (inherits && plan->index_count > 0 && plan->indexes[0].duplicates)
            indexes[i].duplicates = plan->indexes[0].duplicates;
    }
    return status;
}

larder_status layout_bind(const layout_plan *plan, const schema *from, const larder_layout *own, const char *table,
                          bound_layout *bound, larder_error *error)
{
    larder_layout whole = {0};
    column_list taken = {0};
    larder_status status = layout_bind_indexes(plan, from, own, table, &bound->memory, &whole, error);
    if (!status && plan->take)
        status = schema_parse_list(from, plan->take, 0, table, &bound->memory, &taken, error);
    if (status)
        return status;
    bool *keep = arena_array(&bound->memory, from->count, sizeof *keep);
    if (!keep)
        return fail_memory(error);
    for (size_t i = 0; i < taken.count; i++)
        keep[taken.items[i].column] = true;
    return layout_make(from, whole.indexes, whole.index_count, plan->take ? keep : NULL, bound, error);
}

void layout_release(bound_layout *bound)
{
    schema_release(&bound->schema);
    arena_release(&bound->memory);
    *bound = (bound_layout){0};
}

/* 2 if `names` lists all of the index's columns, 1 if only its key's, else 0. */
static int index_fit(const larder_index *index, const column_list *names)
{
    size_t columns[LARDER_MAX_INDEX_COLUMNS];
    size_t count = larder_index_columns(index, columns);
    if (names->count > count || names->count < index->part_count || names->count == 0)
        return 0;
    for (size_t i = 0; i < names->count; i++) {
        const column_item *name = &names->items[i];
        larder_rule rule = i < index->part_count ? index->rules[i] : index->probe_rule;
        larder_rule written = rule;
        if (name->column != columns[i] || (name->rule.data && larder_rule_parse(name->rule, &written, NULL)) ||
            written != rule)
            return 0;
    }
    return names->count == count ? 2 : 1;
}

static larder_status no_such_index(const larder_layout *layout, const char *columns, const char *table,
                                   larder_error *error)
{
    error_set(error, LARDER_BAD_CALL, "%s has no index on %s. It has:", table, show_string(columns).text);
    buffer described = {0};
    for (size_t i = 0; i < layout->index_count; i++) {
        described.size = 0;
        index_describe(&layout->indexes[i], layout->columns, &described);
        if (!described.failed)
            error_append(error, "\n  %.*s", (int)described.size, described.data);
    }
    buffer_release(&described);
    return LARDER_BAD_CALL;
}

larder_status layout_choose_index(const larder_layout *layout, const char *columns, const char *table, size_t *index,
                                  larder_error *error)
{
    *index = 0;
    if (layout->index_count == 0)
        return fail(error, LARDER_BAD_CALL, "%s has no index: build a cache from it, with a --key", table);
    if (!columns)
        return LARDER_OK;
    schema names = {0};
    column_list list = {0};
    larder_status status = schema_from_layout(&names, layout, error);
    if (!status)
        status = schema_parse_list(&names, columns, LIST_RULES, table, &names.memory, &list, error);
    int best = 0;
    for (size_t i = 0; !status && i < layout->index_count; i++) {
        int fit = index_fit(&layout->indexes[i], &list);
        if (fit > best) {
            best = fit;
            *index = i;
        }
    }
    schema_release(&names);
    return status || best ? status : no_such_index(layout, columns, table, error);
}

static void describe_column(const char *before, const char *name, larder_rule rule, buffer *out)
{
    char rule_name[LARDER_RULE_NAME_SIZE];
    buffer_printf(out, "%s%s:%s", before, name, larder_rule_name(rule, rule_name));
}

const char *bounds_name(unsigned bounds)
{
    static const char *const names[] = {"[]", "(]", "[)", "()"};
    return bounds < COUNT_OF(names) ? names[bounds] : "unknown";
}

const char *ties_name(larder_ties ties)
{
    static const char *const names[] = {"fail", "first", "last", "all", "narrowest"};
    return (size_t)ties < COUNT_OF(names) ? names[ties] : "unknown";
}

void index_describe(const larder_index *index, const larder_column *columns, buffer *out)
{

    for (size_t i = 0; i < index->part_count; i++)
        describe_column(i ? "," : "--key ", columns[index->columns[i]].name, index->rules[i], out);
    if (index->kind != LARDER_INDEX_EQUAL)
        buffer_printf(out, "%s%s ", index->part_count ? " " : "", probe_options[index->kind]);
    if (index->kind == LARDER_INDEX_RANGE) {
        buffer_printf(out, "%s", columns[index->from_column].name);
        describe_column(",", columns[index->to_column].name, index->probe_rule, out);
    } else if (index->kind == LARDER_INDEX_CIDR) {
        buffer_printf(out, "%s", columns[index->from_column].name);
    } else if (index->kind != LARDER_INDEX_EQUAL) {
        describe_column("", columns[index->from_column].name, index->probe_rule, out);
    }
    if (index->bounds)
        buffer_printf(out, " --bounds '%s'", bounds_name(index->bounds));
    if (index->duplicates)
        buffer_printf(out, " --duplicates %s", ties_name(index->duplicates));
    if (index->overlaps)
        buffer_printf(out, " --overlaps %s", ties_name(index->overlaps));
}

bool layout_indexes_column(const larder_layout *layout, size_t column)
{
    for (size_t i = 0; i < layout->index_count; i++)
        if (index_uses_column(&layout->indexes[i], column))
            return true;
    return false;
}
