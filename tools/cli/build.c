#include "cli/summary.h"

#include "cli/commands.h"

static larder_status run_build(call *self, larder_error *error)
{
    build_plan plan;
    copy_result result;
    larder_status status = call_plan_build(self, &plan, error);
    if (!status)
        status = build_run(&plan, &result, error);
    if (!status)
        summarize_copy(&plan.source, &result, "Compiled", &plan.target, 1);
    return status;
}

const command build_command = {
    .name = "build",
    .bit = FOR_BUILD,
    .operands = {"SOURCE"},
    .usage = "--key COL[:RULE],... -o CACHE [OPTION...]",
    .summary = "Compile reference data into a cache file",
    .about = "Compiles a table into a cache file, and puts it in place atomically. To refresh a cache, run the same "
             "command again: those who are reading it keep the rows that they opened.\n"
             "A key's rules are stored in the cache. They decide what matches, and never change a value. "
             "--duplicates, --overlaps and --bounds cover the keys before them.",
    .examples = "# One key, whatever its letter case\n"
                "larder build products.xlsx --key Code:nocase -o products.larder\n\n"
                "# The latest rate for a currency on a day\n"
                "larder build rates.csv --key currency --as-of day -o rates.larder\n\n"
                "# From a database, and only if the result looks whole\n"
                "larder build db:dw/customer --key id --min-rows 1000 -o customers.larder",
    .run = run_build,
};
