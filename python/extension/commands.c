#include "commands.h"

#include <inttypes.h>

#include "lookup/build.h"
#include "lookup/lookup.h"
#include "lookup/report/stats.h"

static const command commands[] = {
    {.name = "build", .bit = FOR_BUILD, .operands = {"data"}},
    {.name = "lookup", .bit = FOR_LOOKUP, .operands = {"data"}},
    {.name = "dump", .bit = FOR_DUMP, .operands = {"cache"}},
    {.name = "update", .bit = FOR_UPDATE, .operands = {"cache", "changes"}},
};

const command *command_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (strcmp(commands[i].name, name) == 0)
            return &commands[i];
    return NULL;
}

static larder_status run_build(const call *asked, buffer *account, larder_error *error)
{
    build_plan plan;
    copy_result result = {0};
    larder_status status = call_plan_build(asked, &plan, error);
    if (!status)
        status = build_run(&plan, &result, error);
    if (!status)
        buffer_printf(account, "{\"rows_in\": %" PRIu64 "}", result.rows);
    return status;
}

static larder_status run_lookup(const call *asked, buffer *account, larder_error *error)
{
    lookup_plan plan;
    lookup_result result = {0};
    larder_status status = call_plan_lookup(asked, &plan, error);
    if (!status)
        status = lookup_run(&plan, NULL, 0, &result, error);
    if (!status || is_refusal(status))
        stats_render(&plan, &result, status ? error : NULL, account);
    lookup_result_release(&result);
    return status;
}

static larder_status run_update(const call *asked, buffer *account, larder_error *error)
{
    update_plan plan;
    update_result result = {0};
    larder_status status = call_plan_update(asked, &plan, error);
    if (!status)
        status = update_run(&plan, &result, error);
    if (!status)
        buffer_printf(account,
                      "{\"inserted\": %" PRIu64 ", \"replaced\": %" PRIu64 ", \"deleted\": %" PRIu64
                      ", \"absent\": %" PRIu64 ", \"rows\": %" PRIu64 "}",
                      result.inserted, result.replaced, result.deleted, result.absent, result.rows);
    return status;
}

static larder_status run(const call *asked, buffer *account, larder_error *error)
{
    switch (asked->command->bit) {
    case FOR_BUILD:
        return run_build(asked, account, error);
    case FOR_LOOKUP:
        return run_lookup(asked, account, error);
    case FOR_UPDATE:
        return run_update(asked, account, error);
    default:
        return copy_run(&asked->table.location, asked->outputs, 1, &asked->control, &(copy_result){0}, error);
    }
}

larder_status command_run(const call *asked, buffer *account, larder_error *error)
{
    larder_status status = run(asked, account, error);
    return account->failed ? fail_memory(error) : status;
}
