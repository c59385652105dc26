#include "cli/commands.h"
#include "cli/summary.h"
#include "lookup/report/page.h"
#include "lookup/report/stats.h"

/* Rather than one row that failed, in which case the counts so far would say little. */
static bool met_a_gate(const lookup_result *result)
{
    for (size_t i = 0; i < result->step_count; i++)
        if (result->steps[i].counts.failed)
            return false;
    return result->rows_in > 0;
}

static larder_status run_lookup(call *self, larder_error *error)
{
    lookup_plan plan;
    larder_status status = call_plan_lookup(self, &plan, error);
    if (status)
        return status;
    lookup_account accounts[2];
    size_t account_count = 0;
    if (self->stats)
        accounts[account_count++] = (lookup_account){self->stats, stats_render};
    if (self->report)
        accounts[account_count++] = (lookup_account){self->report, report_render};

    lookup_result result = {0};
    status = lookup_run(&plan, accounts, account_count, &result, error);
    if (!status || (status == LARDER_REFUSED && met_a_gate(&result)))
        summarize_lookup(&plan, &result);
    else if (is_refusal(status))
        summarize_outputs(&result);
    lookup_result_release(&result);
    return status;
}

const command lookup_command = {
    .name = "lookup",
    .bit = FOR_LOOKUP,
    .operands = {"INPUT"},
    .usage = "--with REFERENCE [OPTION...] [--with ...]",
    .summary = "Add reference columns to rows, and route them by outcome",
    .about = "Looks each row of INPUT up in a reference, adds the reference's columns, and routes the row by its "
             "outcome. Rows keep their order. By default a row with no match stops the run, and the message says why "
             "it missed.\n"
             "Each --with starts a lookup, and a later one can use the columns of an earlier one. A reference that is "
             "not a cache is compiled in memory, by its --key or else by --on. No output file changes unless the "
             "whole run succeeds.",
    .examples = "# Add two columns, and set unknown products aside\n"
                "larder lookup orders.csv -o enriched.csv \\\n"
                "    --with products.larder --take Name,ListPrice --if-missing to:unknown.csv\n\n"
                "# Add the exchange rate on the day of each order\n"
                "larder lookup orders.csv --with rates.larder --on currency --at ordered\n\n"
                "# Keep only the rows that are new\n"
                "larder lookup today.csv --with known.csv --on id --take '' \\\n"
                "    --if-match drop --if-missing keep",
    .run = run_lookup,
};
