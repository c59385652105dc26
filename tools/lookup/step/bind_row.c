/* Which columns of the row a step reads, and which it adds or replaces. */
#include "lookup/step/step.h"

#include "table/arrow/matching.h"

static larder_status shape_add(row_shape *self, larder_column column, view_column from, larder_error *error)
{
    buffer_append(&self->places, &from, sizeof from);
    return self->places.failed ? fail_memory(error) : schema_add(&self->schema, column, error);
}

larder_status shape_copy(row_shape *self, const schema *columns, const view_column *places, larder_error *error)
{
    larder_status status = LARDER_OK;
    self->schema.note = columns->note;
    self->schema.lacking = columns->lacking;
    for (size_t i = 0; !status && i < columns->count; i++)
        status = shape_add(self, columns->columns[i], places ? places[i] : (view_column){0, (uint32_t)i}, error);
    return status;
}

void shape_release(row_shape *self)
{
    schema_release(&self->schema);
    buffer_release(&self->places);
}

/* Its name lives as long as the shape. */
static row_column column_of(const row_shape *shape, size_t column)
{
    const larder_column *found = &shape->schema.columns[column];
    return (row_column){shape_places(shape)[column], found->name, found->notation};
}

static larder_status find_column(const row_shape *shape, const char *name, const char *input, row_column *found,
                                 larder_error *error)
{
    size_t column;
    larder_status status = schema_find(&shape->schema, text_of(name), input, &column, error);
    if (!status)
        *found = column_of(shape, column);
    return status;
}

static larder_status bind_on(bound_reference *self, const row_shape *shape, const char *input, larder_error *error)
{
    const reference_plan *plan = self->plan;
    /* Where --on names the key too, it may carry the key's rules. */
    bool names_key = self->table->is_compiled && (plan->build.index_count == 0 || !plan->build.indexes[0].key);
    arena memory = {0};
    column_list on = {0};
    larder_status status = schema_parse_list(&shape->schema, plan->on, LIST_RULES, input, &memory, &on, error);
    if (!status && on.count != self->index->part_count) {
        status = fail(error, LARDER_BAD_CALL, "--on names %zu column%s, but the key of %s has %zu", on.count,
                      on.count == 1 ? "" : "s", self->table->name, self->index->part_count);
        for (size_t i = 0; i < self->index->part_count; i++)
            error_append(error, "%s%s", i ? ", " : ": ",
                         show_string(self->table->layout.columns[self->index->columns[i]].name).text);
    }
    for (size_t i = 0; !status && i < on.count; i++) {
        larder_rule written = self->index->rules[i];
        if (on.items[i].rule.data && !names_key)
            status = larder_rule_parse(on.items[i].rule, &written, error);
        if (!status && written != self->index->rules[i])
            status = fail(error, LARDER_BAD_CALL, "--on cannot change a rule of %s: give the rule with its --key",
                          self->table->name);
        self->parts[i] = column_of(shape, on.items[i].column);
    }
    arena_release(&memory);
    return status;
}

static larder_status bind_parts(bound_reference *self, const row_shape *shape, const char *input, larder_error *error)
{
    const larder_index *index = self->index;
    const char *at = self->plan->at;
    if (!at && index->kind != LARDER_INDEX_EQUAL)
        return fail(error, LARDER_BAD_CALL, "%s is searched by a value%s: name the input's column for it with --at COL",
                    self->table->name, index->part_count ? " beside its key" : "");
    larder_status status = self->plan->on ? bind_on(self, shape, input, error) : LARDER_OK;
    for (size_t i = 0; !status && !self->plan->on && i < index->part_count; i++) {
        status = find_column(shape, self->table->layout.columns[index->columns[i]].name, input, &self->parts[i], error);
        if (status)
            error_append(error, "\nSay which of them holds the key of %s with --on COL.", self->table->name);
    }
    if (status)
        return status;
    if (at && index->kind == LARDER_INDEX_EQUAL)
        return fail(error, LARDER_BAD_CALL, "--at needs a --range, --as-of, --cidr or --prefix index, and %s has none",
                    self->table->name);
    return at ? find_column(shape, at, input, &self->parts[index->part_count], error) : LARDER_OK;
}

static larder_status check_types(const row_shape *shape, const row_column *read, const larder_column *stored,
                                 larder_rule rule, larder_error *error)
{
    const larder_column *given = &shape->schema.columns[schema_search(&shape->schema, text_of(read->name))];
    larder_status status = arrow_check_rule(given, rule, error);
    return status ? status : arrow_check_units(given, stored, error);
}

static larder_status check_matched_types(const step *self, const bound_reference *with, larder_error *error)
{
    const larder_column *stored = with->table->layout.columns;
    const larder_index *index = with->index;
    const row_shape *shape = &self->before;
    larder_status status = LARDER_OK;
    for (size_t i = 0; !status && i < index->part_count; i++)
        status = check_types(shape, &with->parts[i], &stored[index->columns[i]], index->rules[i], error);
    if (!status && index->kind != LARDER_INDEX_EQUAL)
        status =
            check_types(shape, &with->parts[index->part_count], &stored[index->from_column], index->probe_rule, error);
    for (size_t i = self->take_count + self->replace_count; !status && i < self->width; i++)
        status = check_types(shape, &self->columns[i].in_row, &stored[with->columns[i]], self->columns[i].rule, error);
    return status;
}

/* A column that holds values from places of different types is plain text. */
static void merge_type(larder_column *column, const larder_column *other)
{
    if (column->type != other->type || column->precision != other->precision || column->scale != other->scale ||
        !text_equal(text_of(column->native), text_of(other->native)))
        *column = (larder_column){.name = column->name,
                                  .type = column->type == other->type ? column->type : LARDER_TYPE_TEXT,
                                  .notation = column->notation};
    column->notation &= other->notation;
}

static larder_column describe_column(const step *self, size_t column)
{
    const bound_reference *references = self->references;
    larder_column described = references[0].table->layout.columns[references[0].columns[column]];
    for (size_t i = 1; i < self->reference_count; i++)
        merge_type(&described, &references[i].table->layout.columns[references[i].columns[column]]);
    described.name = self->columns[column].name;
    return described;
}

static larder_status add_taken(const step *self, row_shape *shape, bool trial, larder_error *error)
{
    const bound_reference *first = &self->references[0];
    size_t earlier = shape->schema.count;
    larder_status status = LARDER_OK;
    for (size_t i = 0; !status && i < self->take_count; i++) {
        const step_column *column = &self->columns[i];
        const char *own_name = first->table->layout.columns[first->columns[i]].name;
        bool clashes = schema_has(&shape->schema, column->name) ||
                       (!column->is_renamed && schema_search(&shape->schema, text_of(column->name)) < earlier);
        if (clashes && !trial)
            return fail(error, LARDER_BAD_CALL,
                        "the row already has a column %s, and %s would add another\n"
                        "Give it a new name with --take %s=NEW, or overwrite the row's value with --replace %s.",
                        show_string(column->name).text, first->table->name, own_name, own_name);
        status =
            shape_add(shape, describe_column(self, i), (view_column){taken_origin(self->number), (uint32_t)i}, error);
    }
    const char *name = self->plan->status;
    if (status || !name)
        return status;
    if (!trial && (!*name || schema_has(&shape->schema, name)))
        return fail(error, LARDER_BAD_CALL, "--status needs a new column's name, and %s is not one",
                    show_string(name).text);
    return shape_add(shape, (larder_column){.name = name}, (view_column){status_origin(self->number), 0}, error);
}

static larder_status put_replacements(const step *self, row_shape *shape, larder_error *error)
{
    for (size_t i = self->take_count; i < self->take_count + self->replace_count; i++) {
        size_t column = schema_search(&shape->schema, text_of(self->columns[i].in_row.name));
        view_column *from = &shape_places(shape)[column];
        if (from->origin == taken_origin(self->number))
            return fail(error, LARDER_BAD_CALL, "--replace names the column %s twice",
                        show_string(self->columns[i].name).text);
        larder_column replacement = describe_column(self, i);
        merge_type(&shape->schema.columns[column], &replacement);
        *from = (view_column){taken_origin(self->number), (uint32_t)i};
    }
    return LARDER_OK;
}

static larder_status bind_default(step *self, const schema *filled, const char *text, size_t kind, larder_error *error)
{
    const char *option = kind ? "--null-default" : "--default";
    larder_text name;
    const char *written;
    if (schema_split_setting(filled, option, text, &name, &written, error))
        return LARDER_BAD_CALL;
    size_t column;
    if (filled->count == 0)
        return fail(error, LARDER_BAD_CALL, "%s fills a column that the lookup takes, and it takes none", option);
    if (schema_find(filled, name, "this lookup's --take", &column, error))
        return LARDER_BAD_CALL;
    larder_text value = text_of(*written ? written : NULL);
    if (self->columns[column].is_default_written[kind] && !text_equal(self->columns[column].defaults[kind], value))
        return fail(error, LARDER_BAD_CALL, "%s is given twice for %s", option,
                    show_string(self->columns[column].name).text);
    self->columns[column].is_default_written[kind] = true;
    for (size_t i = kind; i < COUNT_OF(self->columns[column].defaults); i++) {
        self->columns[column].defaults[i] = value;
        self->columns[column].has_default[i] = true;
    }
    return LARDER_OK;
}

static larder_status bind_defaults(step *self, larder_error *error)
{
    const string_list lists[] = {self->plan->defaults, self->plan->null_defaults};
    schema filled = {0};
    larder_status status = LARDER_OK;
    for (size_t i = 0; !status && i < self->take_count + self->replace_count; i++)
        status = schema_add(&filled, (larder_column){.name = self->columns[i].name}, error);
    for (size_t kind = 0; kind < COUNT_OF(lists); kind++)
        for (size_t i = 0; !status && i < lists[kind].count; i++)
            status = bind_default(self, &filled, lists[kind].items[i], kind, error);
    schema_release(&filled);
    return status;
}

larder_status step_bind_row(step *self, row_shape *shape, const char *input, bool trial, larder_error *error)
{
    larder_status status = trial ? LARDER_OK : shape_copy(&self->before, &shape->schema, shape_places(shape), error);
    const row_shape *before = trial ? shape : &self->before;
    for (size_t i = 0; !status && i < self->reference_count; i++)
        status = bind_parts(&self->references[i], before, input, error);
    for (size_t i = self->take_count; !status && i < self->width; i++)
        status = find_column(before, self->columns[i].name, input, &self->columns[i].in_row, error);
    for (size_t i = 0; !status && !trial && i < self->reference_count; i++)
        status = check_matched_types(self, &self->references[i], error);
    if (!status && !trial)
        status = put_replacements(self, shape, error);
    if (!status)
        status = add_taken(self, shape, trial, error);
    if (status || trial)
        return status;

    for (size_t i = 0; i < self->reference_count; i++)
        for (size_t part = 0; part < self->references[i].arity; part++)
            self->references[i].table->notations[part] = self->references[i].parts[part].notation;
    status = bind_defaults(self, error);
    return status ? status : shape_copy(&self->after, &shape->schema, shape_places(shape), error);
}
