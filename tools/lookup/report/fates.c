#include "lookup/report/fates.h"

static fate fate_of(const step_plan *plan, const step_result *step, outcome which)
{
    static const char *const whats[OUTCOME_COUNT] = {
        [OUTCOME_MATCH] = "matched",    [OUTCOME_CHANGED] = "changed",      [OUTCOME_MISSING] = "missing",
        [OUTCOME_GAP] = "in a gap",     [OUTCOME_NULL] = "with a null key", [OUTCOME_INVALID] = "with an invalid key",
        [OUTCOME_INSERTED] = "inserted"};
    static const char *const wents[] = {
        [ACTION_UNSET] = "kept",  [ACTION_KEEP] = "kept",       [ACTION_DROP] = "dropped", [ACTION_FAIL] = "failed",
        [ACTION_TO] = "sent to ", [ACTION_REJECT] = "rejected", [ACTION_INSERT] = "failed"};
    outcome ruled_by = which == OUTCOME_INSERTED ? OUTCOME_MATCH : which;
    action_kind action = step->actions[ruled_by];
    /* Gaps and empty keys go where the missing rows go, unless they have a place of their own. */
    const action_plan *given = &plan->actions[plan->actions[ruled_by].kind ? ruled_by : OUTCOME_MISSING];
    const char *where = action == ACTION_TO ? location_name(&given->to, true) : "";
    return (fate){which, step->counts.outcomes[which], action, whats[which], wents[action], where};
}

static fate fate_of_empty_rows(const step_plan *plan, const step_result *step)
{
    fate nulls = fate_of(plan, step, OUTCOME_NULL);
    if (spares_empty_rows(nulls.action))
        return (fate){OUTCOME_NULL, step->counts.empty, ACTION_KEEP, "empty", "kept", ""};
    return (fate){OUTCOME_NULL, step->counts.empty, nulls.action, "empty", nulls.went, nulls.where};
}

size_t step_fates(const step_plan *plan, const step_result *step, fate fates[MAX_FATES])
{
    size_t count = 0;
    for (outcome each = 0; each < OUTCOME_COUNT; each++) {
        uint64_t repeated = each == OUTCOME_MISSING ? step->counts.repeated : 0;
        uint64_t empty = each == OUTCOME_NULL ? step->counts.empty : 0;
        fates[count] = fate_of(plan, step, each);
        fates[count].rows -= repeated + empty;
        count += fates[count].rows > 0;
        if (repeated)
            fates[count++] = (fate){each, repeated, ACTION_DROP, "missing again", "dropped", ""};
        if (empty)
            fates[count++] = fate_of_empty_rows(plan, step);
    }
    return count;
}
