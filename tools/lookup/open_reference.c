#include "lookup/open_reference.h"

#include <stdlib.h>
#include <strings.h>

#include "lookup/fetch/live.h"
#include "lookup/fetch/sql.h"
#include "table/base/amounts.h"
#include "table/base/os.h"

static larder_status check_expectations(const reference_plan *plan, const reference *self, larder_error *error)
{
    const larder_info *info = larder_cache_info(self->cache);
    int64_t now = os_now();
    uint64_t age = info->built < now ? (uint64_t)now - (uint64_t)info->built : 0;
    if (plan->has_max_age && age > plan->max_age)
        return fail(error, LARDER_REFUSED, "%s is stale: it was built %s ago, and --max-age allows %s; build it again",
                    self->name, amount_duration(age).text, amount_duration(plan->max_age).text);
    if (plan->expect_id && strcasecmp(plan->expect_id, info->id) != 0)
        return fail(error, LARDER_REFUSED,
                    "%s has the id %s, and --expect-id asks for %s: its rows or rules are not the expected ones",
                    self->name, info->id, show_string(plan->expect_id).text);
    return LARDER_OK;
}

static larder_status open_cache(const reference_plan *plan, reference *self, larder_error *error)
{
    self->name = plan->location.text;
    self->cache = plan->cache;
    self->owns_cache = !plan->cache;
    if (plan->build.index_count > 0)
        return fail(error, LARDER_BAD_CALL,
                    "%s is a cache, whose keys were settled when it was built: --key, --duplicates and the like do "
                    "not apply\nName the input's columns with --on, and choose among its indexes with --index.",
                    self->name);
    larder_status status = self->cache ? LARDER_OK : larder_open(self->name, NULL, &self->cache, error);
    if (status)
        return status;
    self->layout = larder_cache_info(self->cache)->layout;
    status = layout_choose_index(&self->layout, plan->index, self->name, &self->index, error);
    return status ? status : check_expectations(plan, self, error);
}

static larder_status check_options(const reference_plan *plan, const table_format *format, larder_error *error)
{
    if (format != &cache_format && (plan->has_max_age || plan->expect_id))
        return fail(error, LARDER_BAD_CALL, "%s applies only to a cache file",
                    plan->expect_id ? "--expect-id" : "--max-age");
    const char *remembers = plan->store          ? "--store"
                            : plan->store_size   ? "--store-size"
                            : plan->has_ttl      ? "--ttl"
                            : plan->has_miss_ttl ? "--miss-ttl"
                                                 : NULL;
    if (remembers && plan->mode != MODE_PARTIAL)
        return fail(error, LARDER_BAD_CALL, "%s applies only to a db: reference with --mode partial", remembers);
    const store_options *compiled = &plan->compiled;
    bool is_compiled = !format->is_indexed && plan->mode == MODE_FULL;
    if (!is_compiled && (compiled->compression || compiled->min_rows || (compiled->memory && format != &live_format)))
        return fail(error, LARDER_BAD_CALL,
                    "--compress, --memory and --min-rows apply only to a reference that is compiled in memory");
    return LARDER_OK;
}

larder_status reference_open(const reference_request *request, reference **opened, larder_error *error)
{
    const reference_plan *plan = request->plan;
    const table_format *format = &cache_format;
    *opened = NULL;
    larder_status status = plan->cache ? LARDER_OK : location_format(&plan->location, false, &format, error);
    if (!status)
        status = check_options(plan, format, error);
    if (status)
        return status;
    if (format == &db_format && (plan->mode != MODE_FULL || request->inserts))
        return sql_reference_open(request, opened, error);
    if (plan->mode != MODE_FULL)
        return fail(error, LARDER_BAD_CALL, "--mode applies only to a db: reference");
    if (is_live_format(format))
        return live_reference_open(request, opened, error);
    if (request->inserts)
        return fail(error, LARDER_BAD_CALL, "insert needs a table that can change: a live:, redis:// or db: reference");

    reference *self = calloc(1, sizeof *self);
    if (!self)
        return fail_memory(error);
    status = format == &cache_format ? open_cache(plan, self, error) : reference_compile(request, self, error);
    if (status) {
        reference_close(self);
        return status;
    }
    *opened = self;
    return LARDER_OK;
}
