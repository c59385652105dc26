#include "lookup/build.h"

#include <stdio.h>

#include "table/file/file_kind.h"

static larder_status copy_and_publish(source *from, outputs *to, const run_control *control, copy_result *result,
                                      larder_error *error)
{
    larder_status status = pipeline_run(from, to, NULL, control, &result->rows, error);
    result->skipped_rows = from->skipped_rows;
    snprintf(result->remark, sizeof result->remark, "%s", from->remark ? from->remark : "");
    return status ? status : outputs_publish(to, control->cancel, error);
}

/* As a range with two open ends, or as an empty key under :nulls. */
static bool could_match_empty_row(const larder_layout *layout)
{
    for (size_t i = 0; i < layout->index_count; i++)
        if (index_takes_empty_key(&layout->indexes[i]))
            return true;
    return false;
}

larder_status build_table(source *from, const bound_layout *bound, const location *target, const store_options *store,
                          const run_control *control, copy_result *result, larder_error *error)
{
    if (could_match_empty_row(&bound->layout))
        from->keeps_empty_rows = false;
    outputs to = {0};
    view_column *columns = arena_array(&to.memory, bound->schema.count, sizeof *columns);
    if (!columns)
        return fail_memory(error);
    for (size_t i = 0; i < bound->schema.count; i++)
        columns[i].column = (uint32_t)bound->source_column[i];
    sink_request request = {.location = target,
                            .schema = &bound->schema,
                            .layout = &bound->layout,
                            .store = store,
                            .input = from,
                            .threads = run_threads(control),
                            .cancel = control->cancel};
    larder_status status = outputs_add(&to, request, columns, error);
    if (!status)
        status = copy_and_publish(from, &to, control, result, error);
    outputs_release(&to);
    return status;
}

/* A cache may have any name but one that promises another format. */
static larder_status choose_target(const location *given, location *target, larder_error *error)
{
    const table_format *format;
    *target = *given;
    if (given->select)
        return fail(error, LARDER_BAD_CALL, "--select does not apply to build: choose the stored columns with --take");
    if (given->text && strcmp(given->text, "-") == 0)
        return fail(error, LARDER_BAD_CALL, "a cache cannot go to standard output: name a file with -o");
    if (given->text && !strchr(given->text, ':') && kind_for_extension(given->text) != FILE_TEXT)
        return fail(error, LARDER_BAD_CALL,
                    "a cache is read in place, so it cannot be packed as %s: leave the ending off, and give --compress",
                    given->text);
    larder_status status = location_format(given, true, &format, error);
    if (status || format->is_indexed)
        return status;
    if (given->format || location_names_format(given))
        return fail(error, LARDER_BAD_CALL,
                    "build writes a cache, and %s would be %s: give -o a name such as NAME.larder",
                    format->prefix ? format->prefix : given->text, format->name);
    target->format = cache_format.name;
    return LARDER_OK;
}

static larder_status has_planned_columns(void *context, const schema *candidate, larder_error *error)
{
    const build_plan *plan = context;
    if (!layout_plan_has_keys(&plan->layout))
        return LARDER_OK;
    bound_layout bound = {0};
    larder_status status =
        layout_bind(&plan->layout, candidate, NULL, location_name(&plan->source, false), &bound, error);
    layout_release(&bound);
    return status;
}

larder_status build_run(const build_plan *plan, copy_result *result, larder_error *error)
{
    *result = (copy_result){0};
    location target;
    source *from = NULL;
    bound_layout bound = {0};
    source_request request = {.location = &plan->source,
                              .accepts = has_planned_columns,
                              .context = (void *)plan,
                              .cancel = plan->control.cancel,
                              .threads = plan->control.threads,
                              .waits_for_end = true};
    larder_status status = choose_target(&plan->target, &target, error);
    if (!status)
        status = source_open(&request, &from, error);
    if (!status)
        status = layout_bind(&plan->layout, &from->schema, from->layout, from->name, &bound, error);
    if (!status)
        status = build_table(from, &bound, &target, &plan->store, &plan->control, result, error);
    layout_release(&bound);
    source_close(from);
    return status;
}

larder_status copy_run(const location *from, const location *to, size_t to_count, const run_control *control,
                       copy_result *result, larder_error *error)
{
    *result = (copy_result){0};
    source *input = NULL;
    outputs all = {0};
    source_request reading = {.location = from, .cancel = control->cancel, .threads = control->threads};
    larder_status status = source_open(&reading, &input, error);
    for (size_t i = 0; !status && i < to_count; i++) {
        sink_request request = {.location = &to[i],
                                .schema = &input->schema,
                                .input = input,
                                .threads = run_threads(control),
                                .cancel = control->cancel};
        status = outputs_add(&all, request, NULL, error);
    }
    if (!status)
        status = copy_and_publish(input, &all, control, result, error);
    outputs_release(&all);
    source_close(input);
    return status;
}
