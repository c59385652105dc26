#include "cli/commands.h"
#include "cli/summary.h"

static larder_status run_dump(call *self, larder_error *error)
{
    copy_result result;
    const location *from = &self->table.location;
    larder_status status = copy_run(from, self->outputs, self->output_count, &self->control, &result, error);
    if (!status)
        summarize_copy(from, &result, "Wrote", self->outputs, self->output_count);
    return status;
}

const command dump_command = {
    .name = "dump",
    .bit = FOR_DUMP,
    .operands = {"CACHE"},
    .usage = "[OPTION...]",
    .summary = "Write all the rows of a cache",
    .about = "Writes the rows of a cache in the order of its source, with the values that the source had. Any other "
             "table can stand in the place of CACHE, so this also converts between formats.",
    .examples = "# Look at a cache\n"
                "larder dump products.larder\n\n"
                "# Two of its columns, as a workbook\n"
                "larder dump products.larder -o prices.xlsx --select Name,ListPrice=Price",
    .run = run_dump,
};
