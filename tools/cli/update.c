#include "lookup/change/update.h"

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/summary.h"
#include "table/base/amounts.h"

static void summarize_update(const update_plan *plan, const update_result *result)
{
    note("Read %s from %s", amount_of(result->rows_in, "row").text, location_name(&plan->changes, false));
    note_skipped(result->skipped_rows);
    note("\n  %s inserted, %s replaced, %s deleted", amount_count(result->inserted).text,
         amount_count(result->replaced).text, amount_count(result->deleted).text);
    if (result->absent)
        note(", %s not found", amount_count(result->absent).text);
    if (result->repeated)
        note(", %s repeated", amount_count(result->repeated).text);
    note("\n%s now has %s\n", location_name(&plan->target, true), amount_of(result->rows, "row").text);
    note_remark(result->remark);
}

static larder_status run_update(call *self, larder_error *error)
{
    update_plan plan;
    update_result result;
    larder_status status = call_plan_update(self, &plan, error);
    if (!status)
        status = update_run(&plan, &result, error);
    if (!status)
        summarize_update(&plan, &result);
    return status;
}

const command update_command = {
    .name = "update",
    .bit = FOR_UPDATE,
    .operands = {"CACHE", "CHANGES"},
    .usage = "[--delete] [OPTION...]",
    .summary = "Insert, replace or delete rows of a cache",
    .about =
        "Applies the rows of CHANGES to a cache file, a live table or a Redis table, all at once. A row's identity "
        "is its key and, in a range or as-of index, where it starts. A row with a known identity replaces the old one "
        "in its "
        "place; the others go last.\n"
        "CHANGES needs every column of the cache, in any order; with --delete, only those of the identity. "
        "Writers of one cache take turns, so no update is lost.",
    .examples = "# Apply the day's new and changed products\n"
                "larder update products.larder changes.csv\n\n"
                "# Remove two of them\n"
                "printf 'ProductID\\n707\\n708\\n' | larder update products.larder - --delete",
    .run = run_update,
};
