/* From a call to the plan that the engine takes. */
#include "options/call.h"

larder_status call_plan_build(const call *self, build_plan *plan, larder_error *error)
{
    if (!self->has_output)
        return fail(error, LARDER_BAD_CALL, "build needs a cache to write: add -o NAME.larder");
    if (self->output_count > 1)
        return fail(error, LARDER_BAD_CALL, "build writes one cache, but -o is given %zu times", self->output_count);

    *plan = (build_plan){.source = self->table.location,
                         .target = self->outputs[0],
                         .layout = self->table.build,
                         .store = self->store,
                         .control = self->control};
    return read_build_time(&plan->store, error);
}

larder_status call_plan_lookup(const call *self, lookup_plan *plan, larder_error *error)
{
    if (!self->step_count)
        return fail(error, LARDER_BAD_CALL, "lookup needs a table to look rows up in: add --with REFERENCE");
    if (self->has_max_rejects && !self->rejects.text)
        return fail(error, LARDER_BAD_CALL, "--max-rejects needs a place for the rejected rows: add --rejects FILE");

    *plan = (lookup_plan){.input = self->table.location,
                          .steps = self->steps,
                          .step_count = self->step_count,
                          .outputs = self->outputs,
                          .output_count = self->output_count,
                          .rejects = self->rejects.text ? &self->rejects : NULL,
                          .has_max_rejects = self->has_max_rejects,
                          .max_rejects_is_share = self->max_rejects.is_share,
                          .max_rejects = self->max_rejects.amount,
                          .preview = self->preview,
                          .keep_samples = self->report && !self->preview,
                          .control = self->control};
    return LARDER_OK;
}

larder_status call_plan_update(const call *self, update_plan *plan, larder_error *error)
{
    *plan = (update_plan){.target = self->table.location,
                          .changes = self->second,
                          .index = self->table.index,
                          .deletes = self->deletes,
                          .store = self->store,
                          .control = self->control};
    return read_build_time(&plan->store, error);
}
