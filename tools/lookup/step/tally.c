#include "lookup/step/tally.h"

batch_tally *tallies_make(size_t count, const step *steps, size_t step_count, arena *memory)
{
    batch_tally *tallies = arena_array(memory, count, sizeof *tallies);
    for (size_t slot = 0; tallies && slot < count; slot++) {
        step_tally *each = tallies[slot].steps = arena_array(memory, step_count, sizeof *each);
        for (size_t i = 0; each && i < step_count; i++)
            each[i].matches = arena_array(memory, steps[i].reference_count, sizeof(uint64_t));
    }
    return tallies;
}

void tally_entries(step_tally *tally, const stage *from, size_t count, size_t counted, unsigned present)
{
    const step *of = from->step;
    if (!of->has_many_matches && of->reference_count == 1) {
        for (uint32_t found = 0; found < ROUTE_COUNT; found++) {
            uint32_t total = 0;
            for (size_t entry = 0; present >> found & 1 && entry < count; entry++)
                total += from->entry_outcomes[entry] == found;
            tally->routes[found] += total;
        }
        tally->matches[0] =
            tally->routes[OUTCOME_MATCH] + tally->routes[OUTCOME_CHANGED] + tally->routes[OUTCOME_INSERTED];
        return;
    }
    for (size_t entry = 0; entry < count; entry++) {
        size_t row = from->entry_rows[entry];
        bool is_first = row >= counted;
        tally->routes[from->entry_outcomes[entry]] += is_first;
        tally->matches[stage_reference(from, row) - of->references] +=
            is_first && is_match(from->entry_outcomes[entry]);
        counted = row + 1;
    }
}

static void add_step_tally(const step *of, step_tally *tally, step_result *result)
{
    step_counts *counts = &result->counts;
    uint64_t *const by_action[] = {
        [ACTION_KEEP] = &counts->kept, [ACTION_DROP] = &counts->dropped,    [ACTION_FAIL] = &counts->failed,
        [ACTION_TO] = &counts->routed, [ACTION_REJECT] = &counts->rejected, [ACTION_INSERT] = &counts->failed};
    for (unsigned i = 0; i < ROUTE_COUNT; i++) {
        counts->rows_in += tally->routes[i];
        counts->outcomes[outcome_of_route(i)] += tally->routes[i];
        *(i == OUTCOME_REPEATED ? &counts->repeated : by_action[of->routes[i].kind]) += tally->routes[i];
    }
    counts->empty += tally->routes[OUTCOME_EMPTY_ROW];
    counts->rows_out += tally->rows_out;
    for (size_t i = 0; i < of->reference_count; i++) {
        result->references[i].matches += tally->matches[i];
        tally->matches[i] = 0;
    }
    *tally = (step_tally){.matches = tally->matches};
}

larder_status tally_settle(batch_tally *tally, const step *steps, lookup_result *result, larder_error *error)
{
    result->rows_in += tally->rows_in;
    result->rows_out += tally->rows_out;
    result->malformed += tally->malformed;
    result->rejected += tally->rejected;
    result->rejected_input_rows += tally->rejected_input_rows;
    for (size_t i = 0; i < result->step_count; i++)
        add_step_tally(&steps[i], &tally->steps[i], &result->steps[i]);
    *tally = (batch_tally){.steps = tally->steps, .samples = tally->samples};
    return result->samples ? samples_settle(result->samples, &tally->samples, error) : LARDER_OK;
}
