#include "lookup/step/step.h"

#include "lookup/open_reference.h"
#include "lookup/result.h"

const char *const outcome_names[OUTCOME_COUNT] = {"match", "changed", "missing", "gap", "null", "invalid", "inserted"};

static route route_or(const action_plan *given, route otherwise)
{
    return given->kind == ACTION_UNSET ? otherwise : (route){given->kind, &given->to, NO_OUTPUT};
}

static route plain(action_kind kind)
{
    return (route){kind, NULL, NO_OUTPUT};
}

static larder_status settle_routes(step *self, const lookup_plan *run, larder_error *error)
{
    const step_plan *plan = self->plan;
    const action_plan *given = plan->actions;
    route *routes = self->routes;
    routes[OUTCOME_MATCH] = routes[OUTCOME_INSERTED] = route_or(&given[OUTCOME_MATCH], plain(ACTION_KEEP));
    routes[OUTCOME_CHANGED] = route_or(&given[OUTCOME_CHANGED], plain(ACTION_KEEP));
    routes[OUTCOME_MISSING] =
        route_or(&given[OUTCOME_MISSING], plain(plan->defaults.count ? ACTION_KEEP : ACTION_FAIL));
    route as_missing = routes[OUTCOME_MISSING].kind == ACTION_INSERT ? plain(ACTION_FAIL) : routes[OUTCOME_MISSING];
    routes[OUTCOME_GAP] = route_or(&given[OUTCOME_GAP], as_missing);
    routes[OUTCOME_NULL] = route_or(&given[OUTCOME_NULL], plan->null_defaults.count ? plain(ACTION_KEEP) : as_missing);
    routes[OUTCOME_INVALID] = route_or(&given[OUTCOME_INVALID], plain(run->rejects ? ACTION_REJECT : ACTION_FAIL));
    routes[OUTCOME_REPEATED] = plain(ACTION_DROP);
    routes[OUTCOME_EMPTY_ROW] =
        spares_empty_rows(routes[OUTCOME_NULL].kind) ? plain(ACTION_KEEP) : routes[OUTCOME_NULL];

    for (size_t i = 0; i < OUTCOME_COUNT; i++) {
        if (routes[i].kind == ACTION_INSERT && i != OUTCOME_MISSING)
            return fail(error, LARDER_BAD_CALL, "insert is an action for --if-missing only, not for --if-%s",
                        outcome_names[i]);
        if (routes[i].kind == ACTION_REJECT && !run->rejects)
            return fail(error, LARDER_BAD_CALL, "--if-%s reject needs somewhere to put the rows: add --rejects FILE",
                        outcome_names[i]);
    }
    if (given[OUTCOME_CHANGED].kind != ACTION_UNSET && !plan->compare)
        return fail(error, LARDER_BAD_CALL, "--if-changed needs --compare COL, which says what counts as a change");
    return LARDER_OK;
}

/* The reference with --set or --surrogate; else the last one on a server or in a live table; else the first. */
static size_t choose_insert_target(const step_plan *plan)
{
    size_t chosen = 0;
    for (size_t i = 0; i < plan->reference_count; i++) {
        const reference_plan *each = &plan->references[i];
        const table_format *format;
        larder_error ignored; /* opening the reference will report it */
        if (each->set.count || each->surrogate)
            return i;
        if (!each->cache && !location_format(&each->location, false, &format, &ignored) && format->prefix &&
            format->open_sink)
            chosen = i;
    }
    return chosen;
}

typedef struct {
    const step *owner;
    size_t which;
} chooser;

static larder_status choose_columns(void *context, const schema *columns, const larder_index *index, bool *keep,
                                    larder_error *error)
{
    const chooser *self = context;
    return step_choose_columns(self->owner, self->which, columns, index, keep, error);
}

static void limit_flow(step *self, const larder_info *info)
{
    enum { FLOW_BYTES = 1 << 20 };
    size_t row_bytes = (size_t)(info->rows_size / (info->rows + 1));
    if (row_bytes > self->row_bytes)
        self->row_bytes = row_bytes;
    size_t fitting = FLOW_BYTES / (row_bytes + 1) + 1;
    if (fitting < self->flow_rows)
        self->flow_rows = fitting;
}

static larder_status open_reference(step *self, const lookup_plan *run, size_t which, larder_error *error)
{
    bound_reference *bound = &self->references[which];
    const reference_plan *plan = bound->plan = &self->plan->references[which];
    chooser context = {self, which};
    reference_request request = {.plan = plan,
                                 .control = &run->control,
                                 .inserts = which == self->inserts_into,
                                 .preview = run->preview > 0,
                                 .choose_columns = choose_columns,
                                 .context = &context};
    if (!request.inserts && (plan->set.count || plan->surrogate))
        return fail(error, LARDER_BAD_CALL, "%s goes with --if-missing insert",
                    plan->surrogate ? "--surrogate" : "--set");
    larder_status status = reference_open(&request, &bound->table, error);
    if (status)
        return status;
    bound->index = &bound->table->layout.indexes[bound->table->index];
    bound->arity = index_arity(bound->index);
    if (plan->has_within && bound->index->kind != LARDER_INDEX_AS_OF)
        return fail(error, LARDER_BAD_CALL, "--within needs an as-of index, and %s was not given --as-of",
                    bound->table->name);
    self->has_many_matches |= index_has_many_matches(bound->index);
    if (bound->table->cache)
        limit_flow(self, larder_cache_info(bound->table->cache));
    return step_bind_columns(self, which, error);
}

static larder_status check_if_gap(const step *self, larder_error *error)
{
    bool can_apply = self->plan->actions[OUTCOME_GAP].kind == ACTION_UNSET;
    for (size_t i = 0; i < self->reference_count; i++)
        can_apply |= self->references[i].index->kind != LARDER_INDEX_EQUAL;
    if (can_apply)
        return LARDER_OK;
    return fail(error, LARDER_BAD_CALL,
                "--if-gap needs a range, as-of, network or prefix index, and %s is searched by its key alone; for a "
                "key that no row has, use --if-missing",
                self->references[0].table->name);
}

larder_status step_open(step *self, const lookup_plan *run, size_t number, larder_error *error)
{
    self->plan = &run->steps[number];
    self->number = number;
    self->is_alone = run->step_count == 1;
    self->flow_rows = FLOW_ROWS;
    larder_status status = settle_routes(self, run, error);
    if (status)
        return status;
    self->inserts_into =
        self->routes[OUTCOME_MISSING].kind == ACTION_INSERT ? choose_insert_target(self->plan) : SIZE_MAX;
    self->references = arena_array(&self->memory, self->plan->reference_count, sizeof *self->references);
    if (!self->references)
        return fail_memory(error);
    self->reference_count = self->plan->reference_count;
    for (size_t i = 0; !status && i < self->reference_count; i++)
        status = open_reference(self, run, i, error);
    self->has_lasting_answers =
        !status && !self->has_many_matches && self->references[0].table->cache && self->references[0].arity > 0;
    return status ? status : check_if_gap(self, error);
}

void step_release(step *self)
{
    for (size_t i = 0; i < self->reference_count; i++)
        reference_close(self->references[i].table);
    shape_release(&self->before);
    shape_release(&self->after);
    arena_release(&self->memory);
}
