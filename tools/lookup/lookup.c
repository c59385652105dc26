#include "lookup/lookup.h"

#include <inttypes.h>

#include "lookup/step/rejects.h"
#include "lookup/step/router.h"
#include "lookup/step/samples.h"
#include "table/base/os.h"
#include "table/file/output.h"

typedef struct {
    lookup_plan plan;
    const lookup_account *accounts;
    size_t account_count;
    output **account_files;
    step *steps;
    source *input;
    row_shape passed; /* of a row that passes every step */
    outputs to;
    router_setup setup;
    arena memory;
} lookup;

static larder_status bind_steps(lookup *self, const schema *input, row_shape *shape, bool trial, larder_error *error)
{
    larder_status status = shape_copy(shape, input, NULL, error);
    for (size_t i = 0; !status && i < self->plan.step_count; i++)
        status = step_bind_row(&self->steps[i], shape, location_name(&self->plan.input, false), trial, error);
    return status;
}

static larder_status has_key_columns(void *context, const schema *candidate, larder_error *error)
{
    row_shape shape = {0};
    larder_status status = bind_steps(context, candidate, &shape, true, error);
    shape_release(&shape);
    return status;
}

static larder_status check_standard_input(const lookup_plan *plan, larder_error *error)
{
    size_t readers = text_equal(text_of(plan->input.text), text_of("-"));
    for (size_t i = 0; i < plan->step_count; i++)
        for (size_t j = 0; j < plan->steps[i].reference_count; j++)
            readers += text_equal(text_of(plan->steps[i].references[j].location.text), text_of("-"));
    return readers > 1 ? fail(error, LARDER_BAD_CALL, "only one table can come from standard input") : LARDER_OK;
}

static larder_status want_column(const source *input, const row_column *column, larder_error *error)
{
    return column->place.origin == 0 ? source_want(input, column->place.column, error) : LARDER_OK;
}

static larder_status want_columns(const source *input, const step *of, larder_error *error)
{
    larder_status status = LARDER_OK;
    for (size_t i = 0; i < of->reference_count; i++)
        for (size_t part = 0; !status && part < of->references[i].arity; part++)
            status = want_column(input, &of->references[i].parts[part], error);
    for (size_t i = of->take_count; !status && i < of->width; i++)
        status = want_column(input, &of->columns[i].in_row, error);
    return status;
}

static larder_status open_tables(lookup *self, larder_error *error)
{
    self->steps = arena_array(&self->memory, self->plan.step_count, sizeof *self->steps);
    larder_status status = self->steps ? check_standard_input(&self->plan, error) : fail_memory(error);
    for (size_t i = 0; !status && i < self->plan.step_count; i++)
        status = step_open(&self->steps[i], &self->plan, i, error);
    source_request request = {.location = &self->plan.input,
                              .accepts = has_key_columns,
                              .context = self,
                              .cancel = self->plan.control.cancel,
                              .threads = self->plan.control.threads};
    for (size_t i = 0; !status && i < self->plan.step_count; i++)
        request.added_bytes += self->steps[i].row_bytes;
    if (!status)
        status = source_open(&request, &self->input, error);
    if (!status)
        status = bind_steps(self, &self->input->schema, &self->passed, false, error);
    for (size_t i = 0; !status && i < self->plan.step_count; i++)
        status = want_columns(self->input, &self->steps[i], error);
    return status;
}

static larder_status add_output(lookup *self, const location *to, const schema *columns, const view_column *places,
                                larder_error *error)
{
    sink_request request = {.location = to,
                            .schema = columns,
                            .input = self->input,
                            .threads = run_threads(&self->plan.control),
                            .cancel = self->plan.control.cancel};
    return outputs_add(&self->to, request, places, error);
}

/* Outcomes of one lookup that go to one place, with the same columns, share an output. */
static larder_status open_side_outputs(lookup *self, step *of, larder_error *error)
{
    larder_status status = LARDER_OK;
    for (unsigned i = 0; !status && i < OUTCOME_COUNT; i++) {
        route *each = &of->routes[i];
        if (each->kind != ACTION_TO || each->output != NO_OUTPUT)
            continue;
        for (unsigned j = i; j < ROUTE_COUNT; j++)
            if (of->routes[j].kind == ACTION_TO && is_match(i) == is_match(j) &&
                strcmp(of->routes[j].to->text, each->to->text) == 0)
                of->routes[j].output = self->to.count;
        const row_shape *shape = is_match(i) ? &of->after : &of->before;
        status = add_output(self, each->to, &shape->schema, shape_places(shape), error);
    }
    return status;
}

static bool is_same_table(const location *read, const location *written)
{
    if (strcmp(written->text, "-") == 0)
        return false;
    if (strcmp(read->text, written->text) == 0)
        return true;
    const char *path = strcmp(read->text, "-") == 0 ? "/dev/stdin" : read->text;
    return os_is_regular_file(path) && os_same_file(path, written->text);
}

/* Rejects alone must not take the place of a table whose other rows were written nowhere. */
static bool rejects_replace_a_source(const lookup_plan *plan)
{
    bool same = is_same_table(&plan->input, plan->rejects);
    for (size_t i = 0; i < plan->step_count; i++)
        for (size_t j = 0; j < plan->steps[i].reference_count; j++)
            same |= is_same_table(&plan->steps[i].references[j].location, plan->rejects);
    return same;
}

static larder_status open_rejects(lookup *self, larder_error *error)
{
    schema columns = {0};
    self->setup.rejects_output = self->to.count;
    larder_status status = rejects_schema(&self->input->schema, &columns, error);
    if (!status)
        status = add_output(self, self->plan.rejects, &columns, NULL, error);
    if (!status)
        self->to.items[self->setup.rejects_output]->survives_refusal = !rejects_replace_a_source(&self->plan);
    schema_release(&columns);
    return status;
}

static larder_status open_outputs(lookup *self, larder_error *error)
{
    const lookup_plan *plan = &self->plan;
    self->setup = (router_setup){plan, self->steps, self->input, plan->preview ? 1 : plan->output_count, NO_OUTPUT};
    larder_status status = LARDER_OK;
    for (size_t i = 0; !status && i < self->setup.main_outputs; i++)
        status = add_output(self, &plan->outputs[i], &self->passed.schema, shape_places(&self->passed), error);
    for (size_t i = 0; !status && !plan->preview && i < plan->step_count; i++)
        status = open_side_outputs(self, &self->steps[i], error);
    return status || plan->preview || !plan->rejects ? status : open_rejects(self, error);
}

/* A reference was refused before any row was read. An earlier run's rejects must not pass for this one's. */
static void open_empty_rejects(lookup *self)
{
    larder_error ignored; /* the refusal is what to report */
    source_request request = {
        .location = &self->plan.input, .cancel = self->plan.control.cancel, .threads = self->plan.control.threads};
    if (source_open(&request, &self->input, &ignored) || open_rejects(self, &ignored))
        outputs_release(&self->to);
}

static larder_status open_accounts(lookup *self, larder_error *error)
{
    self->account_files = (output **)arena_array(&self->memory, self->account_count, sizeof(output *));
    larder_status status = self->account_files ? LARDER_OK : fail_memory(error);
    for (size_t i = 0; !status && i < self->account_count; i++) {
        status = outputs_claim(&self->to, self->accounts[i].path, error);
        if (!status)
            status = output_open(self->accounts[i].path, &self->account_files[i], error);
    }
    return status;
}

static const char *keep_text(lookup_result *result, const char *text)
{
    return text && *text ? arena_copy(&result->memory, text_of(text)) : NULL;
}

static void describe_reference(const reference *table, lookup_result *result, reference_result *described)
{
    described->name = keep_text(result, table->name);
    described->remark = keep_text(result, table->remark);
    described->skipped_rows = table->skipped_rows;
    described->is_fetched = table->ops != NULL;
    if (described->is_fetched)
        described->fetched = table->ops->counts(table);
    if (!table->cache)
        return;
    const larder_info *info = larder_cache_info(table->cache);
    described->has_info = !table->is_compiled;
    described->built = info->built;
    described->rows = info->rows;
    memcpy(described->id, info->id, sizeof described->id);
}

static larder_status start_result(const lookup *self, lookup_result *result, larder_error *error)
{
    step_result *steps = arena_array(&result->memory, self->plan.step_count, sizeof *steps);
    output_result *written = arena_array(&result->memory, self->to.count, sizeof *written);
    for (size_t i = 0; steps && i < self->plan.step_count; i++) {
        steps[i].reference_count = self->steps[i].reference_count;
        steps[i].references = arena_array(&result->memory, steps[i].reference_count, sizeof(reference_result));
        for (size_t found = 0; found < OUTCOME_COUNT; found++)
            steps[i].actions[found] = self->steps[i].routes[found].kind;
    }
    if (result->memory.failed)
        return fail_memory(error);
    result->steps = steps;
    result->step_count = self->plan.step_count;
    result->outputs = written;
    result->output_count = self->to.count;
    return self->plan.keep_samples ? samples_open(self->plan.step_count, &self->input->schema, &result->samples, error)
                                   : LARDER_OK;
}

static void finish_result(const lookup *self, lookup_result *result)
{
    result->skipped_rows = self->input->skipped_rows;
    result->remark = keep_text(result, self->input->remark);
    for (size_t i = 0; i < result->step_count; i++)
        for (size_t j = 0; j < result->steps[i].reference_count; j++)
            describe_reference(self->steps[i].references[j].table, result, &result->steps[i].references[j]);
    for (size_t i = 0; i < result->output_count; i++)
        result->outputs[i] =
            (output_result){keep_text(result, self->to.items[i]->sink->name), self->to.items[i]->sink->rows, false};
}

static larder_status check_gates(const lookup_plan *plan, const lookup_result *result, larder_error *error)
{
    if (result->rows_in > 0 && result->rejected_input_rows == result->rows_in)
        return fail(error, LARDER_REFUSED, "every row was rejected (%" PRIu64 " of %" PRIu64 "); see error_code in %s",
                    result->rows_in, result->rows_in, result->outputs[result->output_count - 1].name);
    double rejected = (double)result->rejected;
    double share = result->rows_in ? rejected / (double)result->rows_in : 0;
    /* A share such as 99.9% is not exact in binary. */
    const double just_under = 1 - 1e-15;
    if (plan->has_max_rejects && (plan->max_rejects_is_share ? share * just_under : rejected) > plan->max_rejects)
        return fail(error, LARDER_REFUSED,
                    "%" PRIu64 " of %" PRIu64 " rows (%.4g%%) were rejected, and --max-rejects allows %.15g%s",
                    result->rejected, result->rows_in, 100 * share,
                    plan->max_rejects * (plan->max_rejects_is_share ? 100 : 1), plan->max_rejects_is_share ? "%" : "");
    for (size_t i = 0; i < result->step_count; i++) {
        const step_counts *counts = &result->steps[i].counts;
        uint64_t matches = step_matches(counts);
        uint64_t asked = counts->rows_in - counts->empty;
        share = asked ? (double)matches / (double)asked : 1;
        if (share < plan->steps[i].min_match * just_under)
            return fail(error, LARDER_REFUSED,
                        "%" PRIu64 " of %" PRIu64 " rows (%.6g%%) have a match in %s, and --min-match asks for %.15g%%",
                        matches, asked, 100 * share, result->steps[i].references[0].name,
                        100 * plan->steps[i].min_match);
    }
    return LARDER_OK;
}

static larder_status prepare_accounts(const lookup *self, const lookup_result *result, const larder_error *refusal,
                                      larder_error *error)
{
    buffer text = {0};
    larder_status status = LARDER_OK;
    for (size_t i = 0; !status && i < self->account_count; i++) {
        text.size = 0;
        self->accounts[i].render(&self->plan, result, refusal, &text);
        status = text.failed ? fail_memory(error) : output_write(self->account_files[i], text.data, text.size, error);
        if (!status)
            status = output_prepare(self->account_files[i], error);
    }
    buffer_release(&text);
    return status;
}

static larder_status commit_accounts(const lookup *self, larder_error *error)
{
    for (size_t i = 0; i < self->account_count; i++) {
        larder_status status = output_commit(self->account_files[i], error);
        if (!status)
            continue;
        outputs_list_published(&self->to, error);
        for (size_t earlier = 0; earlier < i; earlier++)
            error_append(error, "\nAlready published: %s", self->accounts[earlier].path);
        return status;
    }
    return LARDER_OK;
}

/* `error` holds the refusal, if there was one, and keeps it unless publishing fails. */
static larder_status publish(lookup *self, lookup_result *result, bool refused, larder_error *error)
{
    larder_error failure;
    larder_status status = result->samples ? samples_explain(result->samples, self->steps, &failure) : LARDER_OK;
    if (!status)
        status = outputs_prepare(&self->to, refused, &failure);
    for (size_t i = 0; i < result->output_count; i++)
        result->outputs[i].published = !refused || self->to.items[i]->survives_refusal;
    if (!status)
        status = result->memory.failed ? fail_memory(&failure)
                                       : prepare_accounts(self, result, refused ? error : NULL, &failure);
    if (!status && is_cancelled(self->plan.control.cancel))
        status = fail_cancelled(&failure);
    if (!status)
        status = outputs_commit(&self->to, refused, &failure);
    if (!status)
        status = commit_accounts(self, &failure);
    for (size_t i = 0; i < result->output_count; i++)
        result->outputs[i].published = self->to.items[i]->published;
    if (status)
        *error = failure;
    return status;
}

static larder_status run(lookup *self, lookup_result *result, larder_error *error)
{
    larder_status status = open_accounts(self, error);
    if (!status)
        status = open_tables(self, error);
    if (!status)
        status = open_outputs(self, error);
    if (!status)
        status = start_result(self, result, error);
    if (!status) {
        status = router_run(&self->setup, self->input, &self->to, &self->plan.control, result, error);
        finish_result(self, result);
    }
    if (!status && !self->plan.preview)
        status = check_gates(&self->plan, result, error);
    if (status && !is_refusal(status))
        return status;
    if (status && self->plan.rejects && !self->plan.preview && !self->input)
        open_empty_rejects(self);
    if (status && self->plan.rejects && rejects_replace_a_source(&self->plan))
        error_append(error, "\nThe rejects were not written, since they would replace a table that the run reads.");
    larder_status published = publish(self, result, status != LARDER_OK, error);
    return published ? published : status;
}

larder_status lookup_run(const lookup_plan *plan, const lookup_account *accounts, size_t account_count,
                         lookup_result *result, larder_error *error)
{
    lookup self = {.plan = *plan, .accounts = accounts, .account_count = plan->preview ? 0 : account_count};
    self.plan.control.threads = plan->preview ? 1 : run_threads(&plan->control);
    *result = (lookup_result){0};
    larder_status status = run(&self, result, error);

    for (size_t i = 0; self.account_files && i < self.account_count; i++)
        output_close(self.account_files[i]);
    outputs_release(&self.to);
    source_close(self.input);
    for (size_t i = 0; self.steps && i < plan->step_count; i++)
        step_release(&self.steps[i]);
    shape_release(&self.passed);
    arena_release(&self.memory);
    return status;
}

void lookup_result_release(lookup_result *result)
{
    samples_close(result->samples);
    arena_release(&result->memory);
    *result = (lookup_result){0};
}
