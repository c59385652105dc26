#include "cli/commands.h"
#include "cli/console.h"
#include "lookup/open_reference.h"
#include "table/base/amounts.h"

static larder_status run_verify(call *self, larder_error *error)
{
    const table_format *format;
    larder_status status = location_format(&self->table.location, false, &format, error);
    if (status)
        return status;
    if (format->prefix)
        return fail(error, LARDER_BAD_CALL, "verify checks a cache file, not a %s location", format->prefix);

    /* Opened here, so that a file that is no cache is never compiled into one that passes. */
    reference_plan plan = self->table;
    status = larder_open(plan.location.text, NULL, &plan.cache, error);
    if (status)
        return status;

    reference *table;
    status = reference_open(&(reference_request){.plan = &plan, .control = &self->control}, &table, error);
    if (!status) {
        status = larder_verify(plan.cache, run_threads(&self->control), error);
        reference_close(table);
    }
    const larder_info *info = larder_cache_info(plan.cache);
    if (!status)
        note("%s is sound: %s, %zu %s, %s, id %s\n", plan.location.text, amount_of(info->rows, "row").text,
             info->layout.index_count, info->layout.index_count == 1 ? "index" : "indexes",
             amount_bytes(info->file_size).text, info->id);
    larder_close(plan.cache);
    return status;
}

const command verify_command = {
    .name = "verify",
    .bit = FOR_VERIFY,
    .operands = {"CACHE"},
    .usage = "[OPTION...]",
    .summary = "Check every byte of a cache file",
    .about = "Checks every byte of a cache file, and that its indexes and its rows agree. A damaged cache gives exit "
             "status 3. Lookups check the bytes that they use anyway; this finds damage before they meet it.",
    .examples = "# After copying a cache to another machine\n"
                "larder verify products.larder\n\n"
                "# From a monitor: sound, and built in the last day\n"
                "larder verify products.larder --max-age 24h --quiet",
    .run = run_verify,
};
