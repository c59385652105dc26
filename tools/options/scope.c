#include "options/scope.h"

#include <stdio.h>

#include "options/values.h"

typedef struct given_option {
    const option_spec *option;
    const void *target;
    const char *text;
} given_option;

const table_format *stored_table_format(const location *where)
{
    location bare = {.text = where->text, .format = where->format};
    const table_format *format;
    larder_error ignored; /* opening the location will report it */
    return location_format(&bare, false, &format, &ignored) == LARDER_OK && format->is_indexed ? format : NULL;
}

larder_status scope_begin(scope *self, call *into, size_t argument_count, larder_error *error)
{
    arena *memory = &into->memory;
    *self = (scope){.call = into, .capacity = argument_count, .source = &into->table.location};
    self->standard_output.text = "-";
    /* An export can be cut short by accident, whereas an update names each row that it deletes. */
    into->store.max_shrink = into->command->bit == FOR_UPDATE ? 1 : 0.5;
    self->indexes = arena_array(memory, argument_count, sizeof *self->indexes);
    self->given = arena_array(memory, argument_count, sizeof *self->given);
    into->outputs = arena_array(memory, argument_count, sizeof *into->outputs);
    if (into->command->bit == FOR_LOOKUP) {
        self->references = arena_array(memory, argument_count, sizeof *self->references);
        into->steps = arena_array(memory, argument_count, sizeof *into->steps);
    } else
        self->reference = &into->table;
    return memory->failed ? fail_memory(error) : LARDER_OK;
}

static void enter_source(scope *self, location *where, const char *text)
{
    where->text = text;
    self->source = where;
    self->output = NULL;
}

static larder_status add_to_list(scope *self, string_list *list, const char *text, larder_error *error)
{
    const char **items = (const char **)list->items;
    if (!items && !(items = (const char **)arena_array(&self->call->memory, self->capacity, sizeof *items)))
        return fail_memory(error);
    items[list->count++] = text;
    list->items = items;
    return LARDER_OK;
}

larder_status scope_operand(scope *self, const char *text, larder_error *error)
{
    const command *which = self->call->command;
    size_t number = self->operand_count++;
    self->route = NULL;
    if (number < COUNT_OF(which->operands) && which->operands[number]) {
        if (!text[0])
            return fail(error, LARDER_BAD_CALL, "%s is an empty argument", which->operands[number]);
        enter_source(self, number == 0 ? &self->call->table.location : &self->call->second, text);
        return LARDER_OK;
    }
    if (which->bit == FOR_GET)
        return add_to_list(self, &self->call->parts, text, error);

    uint64_t level;
    error_set(error, LARDER_BAD_CALL, "%s is one argument too many for %s", show_string(text).text, which->name);
    bool compresses = self->call->store.compression || (self->reference && self->reference->compiled.compression);
    if (compresses && parse_count(text, &level))
        error_append(error, "\nA level is written --compress=%s", text);
    else if (which->bit == FOR_LOOKUP && !self->reference)
        error_append(error, "\nA table to look rows up in follows --with");
    else if (which->bit & (FOR_BUILD | FOR_LOOKUP | FOR_DUMP))
        error_append(error, "\nAn output follows -o, and a list of columns has commas and no spaces");
    return LARDER_BAD_CALL;
}

/* ---- Indexes ---- */

static index_plan *add_index(scope *self)
{
    index_plan *index = &self->indexes[self->index_count++];
    *index = self->every_index;
    if (self->reference->build.index_count++ == 0)
        self->reference->build.indexes = index;
    return index;
}

static void add_probe(scope *self, larder_index_kind kind, const char *text)
{
    bool follows_key = self->index_count > self->first_open_index && !self->indexes[self->index_count - 1].probe;
    index_plan *index = follows_key ? &self->indexes[self->index_count - 1] : add_index(self);
    index->kind = kind;
    index->probe = text;
}

static const given_option *find_given(const scope *self, const option_spec *option, const void *target)
{
    for (const given_option *given = self->given; given < self->given + self->given_count; given++)
        if (given->option == option && given->target == target)
            return given;
    return NULL;
}

/* An index option covers the keys before it, back to the last that has its own. */
static larder_status cover_earlier_indexes(scope *self, const option_spec *option, const char *text,
                                           larder_error *error)
{
    index_plan *first = self->indexes + self->first_open_index;
    larder_status status = LARDER_OK;
    for (index_plan *index = self->indexes + self->index_count - 1; !status && index > first; index--) {
        if (find_given(self, option, index - 1))
            break;
        status = value_read(option, text, (char *)(index - 1) + option->field, error);
    }
    return status;
}

/* Only now is it known which of the reference's indexes are ranges, and whether --on has to name its key. */
larder_status scope_end_indexes(scope *self, larder_error *error)
{
    if (!self->reference)
        return LARDER_OK;
    const index_plan *waiting = &self->every_index;
    if (self->index_count == self->first_open_index && (waiting->duplicates || waiting->overlaps || waiting->bounds)) {
        if (self->call->command->bit != FOR_LOOKUP)
            return fail(error, LARDER_BAD_CALL, "--duplicates, --overlaps and --bounds need a --key or a --range");
        add_index(self);
    }
    bool has_range = false;
    bool describes_range = false;
    for (size_t i = self->first_open_index; i < self->index_count; i++) {
        index_plan *index = &self->indexes[i];
        has_range |= index->kind == LARDER_INDEX_RANGE;
        describes_range |= index->bounds || index->overlaps;
        if (index->kind != LARDER_INDEX_RANGE) {
            index->bounds = 0;
            index->overlaps = LARDER_TIES_FAIL;
        }
    }
    for (size_t i = 0; i < self->given_count; i++)
        if (self->given[i].target == waiting)
            self->given[i].target = NULL;
    self->every_index = (index_plan){0};
    self->first_open_index = self->index_count;
    if (describes_range && !has_range)
        return fail(error, LARDER_BAD_CALL, "--bounds and --overlaps describe a --range, and there is none");
    return LARDER_OK;
}

static larder_status add_reference(scope *self, bool starts_lookup, const char *text, larder_error *error)
{
    larder_status status = scope_end_indexes(self, error);
    self->reference = &self->references[self->reference_count++];
    if (starts_lookup)
        self->call->steps[self->call->step_count++].references = self->reference;
    self->call->steps[self->call->step_count - 1].reference_count++;
    enter_source(self, &self->reference->location, text);
    return status;
}

/* ---- Locations ---- */

static location *standard_output(scope *self, const option_spec *option)
{
    self->standard_output_option = option;
    return &self->standard_output;
}

/* An option for outputs that follows a source can only mean standard output, unless it is a slip. */
static larder_status find_output(scope *self, const option_spec *option, void **target, larder_error *error)
{
    if (option->kind == VALUE_FLAG && !stored_table_format(self->source))
        return fail(error, LARDER_BAD_CALL,
                    "--no-header describes an output, but it follows a source\n"
                    "For a source with no header row, name its columns: --columns A,B,...\n"
                    "To print no header, write: -o - --no-header");
    *target = standard_output(self, option);
    return LARDER_OK;
}

/* Whether the latest source or -o takes the option, and has none like it yet. */
static bool latest_location_takes(const scope *self, const option_spec *option, const char *text)
{
    const location *latest = self->output ? self->output : self->source;
    location trial = *latest;
    if (!latest->text || find_given(self, option, latest))
        return false;
    if (option->kind == VALUE_MORE_COLUMNS)
        return self->output && !latest->select;
    if (option->kind == VALUE_FORMAT && location_names_format(latest) && !location_names_format(self->route))
        return false;
    const table_format *format;
    larder_error ignored; /* the option goes elsewhere, and is judged there */
    return !value_read(option, text, (char *)&trial + option->field, &ignored) &&
           !location_format(&trial, self->output != NULL, &format, &ignored);
}

/* A to: or --rejects gets the first option after it that the latest location cannot use, and those that follow. */
static bool describes_route(scope *self, const option_spec *option, const char *text)
{
    if (!self->route || option->scope == SCOPE_SOURCE)
        return false;
    self->is_route_described = self->is_route_described || !latest_location_takes(self, option, text);
    return self->is_route_described;
}

static larder_status find_location(scope *self, const option_spec *option, const char *text, void **target,
                                   larder_error *error)
{
    if (option->scope == SCOPE_SOURCE && self->output)
        return fail(error, LARDER_BAD_CALL,
                    "--%s describes a source, but it follows -o\nPut it straight after the source that it is for",
                    option->name);

    /* These commands have no other use for a format or a separator, since a cache has none. */
    bool prints_table = self->call->command->bit & (FOR_GET | FOR_DUMP | FOR_DIFF);
    if (describes_route(self, option, text))
        *target = self->route;
    else if (self->output)
        *target = self->output;
    else if (option->scope == SCOPE_OUTPUT)
        return find_output(self, option, target, error);
    else if (option->scope == SCOPE_LOCATION && prints_table && stored_table_format(self->source))
        *target = standard_output(self, option);
    else
        *target = self->source;
    return LARDER_OK;
}

/* Outcomes of one lookup may go to one place. Its options gather at its first mention, and are copied to the rest. */
static void enter_route(scope *self, step_plan *lookup, const char *action)
{
    for (const given_option *given = self->given; !self->route; given++)
        if (given->target == lookup && given->option->kind == VALUE_ACTION && strcmp(given->text, action) == 0)
            self->route = &((action_plan *)((char *)lookup + given->option->field))->to;
}

static void share_route(const scope *self)
{
    action_plan *actions = self->call->steps[self->call->step_count - 1].actions;
    for (action_plan *each = actions; each < actions + OUTCOME_COUNT; each++)
        if (&each->to != self->route && text_equal(text_of(each->to.text), text_of(self->route->text)))
            each->to = *self->route;
}

/* ---- Options ---- */

static larder_status find_target(scope *self, const option_spec *option, const char *text, void **target,
                                 larder_error *error)
{
    if (option->scope >= SCOPE_LOCATION)
        return find_location(self, option, text, target, error);
    self->route = NULL;
    self->is_route_described = false;
    if (option->scope == SCOPE_RUN)
        *target = self->call;
    else if (!self->reference)
        return fail(error, LARDER_BAD_CALL, "--%s belongs to a lookup: put it after its --with", option->name);
    else if (option->scope == SCOPE_LOOKUP)
        *target = &self->call->steps[self->call->step_count - 1];
    else if (option->scope == SCOPE_REFERENCE)
        *target = self->reference;
    else
        *target = self->reference->build.index_count ? &self->indexes[self->index_count - 1] : &self->every_index;
    return LARDER_OK;
}

static larder_status given_twice(const option_spec *option, const char *first, const char *second, larder_error *error)
{
    return fail(error, LARDER_BAD_CALL, "--%s is given twice, as %s and as %s%s", option->name,
                first ? show_string(first).text : "its default", second ? show_string(second).text : "its default",
                option->kind == VALUE_COLUMNS ? "\nSeveral columns go in one list, with commas" : "");
}

static larder_status set_once(scope *self, const option_spec *option, char *target, const char *text,
                              larder_error *error)
{
    const given_option *earlier = find_given(self, option, target);
    if (earlier && !text_equal(text_of(earlier->text), text_of(text)))
        return given_twice(option, earlier->text, text, error);
    if (!earlier)
        self->given[self->given_count++] = (given_option){option, target, text};

    void *field = target + option->field;
    larder_status status = value_read(option, text, field, error);
    if (option->given)
        *(bool *)(target + option->given) = true;
    if (option->kind == VALUE_REJECTS)
        self->route = field;
    if (option->kind == VALUE_ACTION && ((action_plan *)field)->kind == ACTION_TO)
        enter_route(self, (step_plan *)target, text);
    if (!status && option->scope == SCOPE_INDEX && self->reference->build.index_count)
        status = cover_earlier_indexes(self, option, text, error);
    return status;
}

static larder_status add_columns(scope *self, const option_spec *option, const char **list, const char *text,
                                 larder_error *error)
{
    if (!*list || strcmp(*list, text) == 0) {
        *list = text;
        return LARDER_OK;
    }
    if (!**list || !*text)
        return given_twice(option, *list, text, error);
    size_t size = strlen(*list) + strlen(text) + 2;
    char *joined = arena_alloc(&self->call->memory, size);
    if (!joined)
        return fail_memory(error);
    snprintf(joined, size, "%s,%s", *list, text);
    *list = joined;
    return LARDER_OK;
}

static bool names_a_place(const option_spec *option)
{
    return option->kind == VALUE_WITH || option->kind == VALUE_ELSE || option->kind == VALUE_OUTPUT ||
           option->kind == VALUE_REJECTS || option->kind == VALUE_FILE;
}

static larder_status apply_option(scope *self, const option_spec *option, const char *text, larder_error *error)
{
    void *target;
    larder_status status = find_target(self, option, text, &target, error);
    if (status)
        return status;
    if (names_a_place(option) && !text[0])
        return fail(error, LARDER_BAD_CALL, "--%s is followed by an empty argument", option->name);

    void *field = (char *)target + option->field;
    switch (option->kind) {
    case VALUE_MORE_COLUMNS:
        return add_columns(self, option, (const char **)field, text, error);
    case VALUE_ASSIGNMENT:
        if (!strchr(text, '='))
            return fail(error, LARDER_BAD_CALL, "--%s takes COL=VALUE, not %s", option->name, show_string(text).text);
        return add_to_list(self, field, text, error);
    case VALUE_WITH:
    case VALUE_ELSE:
        return add_reference(self, option->kind == VALUE_WITH, text, error);
    case VALUE_OUTPUT:
        self->output = &self->call->outputs[self->call->output_count++];
        self->output->text = text;
        return LARDER_OK;
    case VALUE_KEY:
        add_index(self)->key = text;
        return LARDER_OK;
    case VALUE_PROBE:
        add_probe(self, (larder_index_kind)option->field, text);
        return LARDER_OK;
    default:
        return set_once(self, option, target, text, error);
    }
}

larder_status scope_option(scope *self, const option_spec *option, const char *text, larder_error *error)
{
    larder_status status = apply_option(self, option, text, error);
    if (self->route && self->route != &self->call->rejects)
        share_route(self);
    return status;
}

larder_status scope_end(scope *self, larder_error *error)
{
    call *result = self->call;
    const command *which = result->command;
    if (self->operand_count < COUNT_OF(which->operands) && which->operands[self->operand_count])
        return fail(error, LARDER_BAD_CALL, "%s needs its %s%s", which->name, which->operands[self->operand_count],
                    which->bit & (FOR_BUILD | FOR_LOOKUP) ? ", which is - for standard input" : "");

    result->has_output = result->output_count > 0;
    if (result->has_output && self->standard_output_option)
        return fail(error, LARDER_BAD_CALL,
                    "--%s follows a source that it cannot describe\nPut it straight after -o LOCATION",
                    self->standard_output_option->name);
    if (!result->has_output)
        result->outputs[result->output_count++] = self->standard_output;
    if (result->preview) {
        if (strcmp(result->outputs[0].text, "-") != 0)
            result->outputs[0] = (location){.text = "-", .select = result->outputs[0].select};
        result->output_count = 1;
    }
    return scope_end_indexes(self, error);
}
