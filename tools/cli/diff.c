#include "lookup/change/diff.h"

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/summary.h"
#include "table/base/amounts.h"

static void note_columns(const char *what, const schema *columns)
{
    enum { MOST_NAMED = 20 };
    if (!columns->count)
        return;
    note("%s %s:", amount_of(columns->count, "column").text, what);
    for (size_t i = 0; i < columns->count && i < MOST_NAMED; i++)
        note("%s %s", i ? "," : "", show_string(columns->columns[i].name).text);
    note("%s\n", columns->count > MOST_NAMED ? ", ..." : "");
}

static bool differs(const diff_result *result)
{
    return result->added || result->removed || result->changed || result->added_columns.count ||
           result->removed_columns.count;
}

static void summarize_diff(const diff_result *result)
{
    note("%s added, %s removed, %s changed, %s the same\n", amount_of(result->added, "row").text,
         amount_count(result->removed).text, amount_count(result->changed).text, amount_count(result->same).text);
    note_columns("added", &result->added_columns);
    note_columns("removed", &result->removed_columns);
    for (size_t i = 0; i < COUNT_OF(result->compiled); i++)
        note_remark(result->compiled[i].remark);
    if (result->ids_differ && !differs(result) && !result->compiled[0].rows && !result->compiled[1].rows)
        note("The ids differ all the same, by the keys or by the order of the rows or columns\n");
}

static larder_status run_diff(call *self, larder_error *error)
{
    diff_plan plan = {.old = self->table.location,
                      .new = self->second,
                      .keys = self->table.build,
                      .index = self->table.index,
                      .outputs = self->outputs,
                      .output_count = self->output_count,
                      .memory = self->store.memory,
                      .control = self->control};
    diff_result result;
    larder_status status = diff_run(&plan, &result, error);
    if (!status)
        summarize_diff(&result);
    if (!status && differs(&result))
        status = fail(error, LARDER_REFUSED, "%s", "");
    diff_result_release(&result);
    return status;
}

const command diff_command = {
    .name = "diff",
    .bit = FOR_DIFF,
    .operands = {"OLD", "NEW"},
    .usage = "[OPTION...]",
    .summary = "Write the rows that differ between two tables",
    .about = "Writes the rows that were removed, and then those that were added or changed, with that word in a first "
             "column. A changed row has its new values. The exit status is 1 if rows or columns differ.\n"
             "Rows are paired by their key, plus their range start or as-of value. A table that is not a cache takes "
             "the other's key, unless --key gives one for both. A column that only one table has "
             "counts as NULL in the other.",
    .examples = "# What did last night's build change?\n"
                "larder diff yesterday.larder products.larder\n\n"
                "# Two exports, paired by a column\n"
                "larder diff january.csv february.xlsx --key sku\n\n"
                "# Only whether anything did\n"
                "larder diff yesterday.larder products.larder --quiet -o /dev/null",
    .run = run_diff,
};
