/*
 * A step hands its kept rows to the next step before it counts or routes the others. If a row further on stops the
 * run, each step then knows how far it really got, so the counts add up and are the same on any number of threads.
 */
#include "lookup/step/router.h"

#include "lookup/step/rejects.h"
#include "lookup/step/tally.h"

/* Some of a step's entries, as a flow. */
typedef struct {
    uint32_t entries[FLOW_ROWS];
    view_origin *origins;
    uint32_t (*picks)[FLOW_ROWS]; /* for each origin */
} selection;

typedef struct router router;

/* One thread's. */
typedef struct {
    router *run;
    worker *thread;
    batch_tally *tally;
    stage *stages;
    selection *selections; /* for each step */
    reject_list rejects;
    uint32_t input_picks[FLOW_ROWS];
    bool is_ready;
    bool has_shown_enough;
    arena memory;
} lane;

struct router {
    const router_setup *setup;
    lookup_result *result;
    lane *lanes;
    batch_tally *tallies; /* for each slot */
    key_set *seen;        /* for each step */
    rows status_names;
    size_t flow_rows;
    uint32_t counting[FLOW_ROWS];
    arena memory;
};

/* `*done` is the number of rows dealt with, which after a failure includes the one that failed. */
static larder_status run_step(lane *self, size_t number, const flow *rows_in, size_t *done, larder_error *error);

static larder_status emit_passed(lane *self, const flow *rows_in, size_t *done, larder_error *error)
{
    const router_setup *setup = self->run->setup;
    *done = rows_in->count;
    /* A preview runs on one thread, so the earlier batches are counted. */
    if (setup->plan->preview) {
        uint64_t room = setup->plan->preview - self->run->result->rows_out - self->tally->rows_out;
        self->has_shown_enough = room <= *done;
        *done = self->has_shown_enough ? (size_t)room : *done;
    }
    self->tally->rows_out += *done;
    larder_status status = LARDER_OK;
    for (size_t i = 0; !status && i < setup->main_outputs; i++)
        status = worker_emit(self->thread, i, rows_in->origins, *done, error);
    return status;
}

static void gather(uint32_t *restrict into, const uint32_t *from, const uint32_t *chosen, size_t count)
{
    for (size_t i = 0; i < count; i++)
        into[i] = from[chosen[i]];
}

/* Of the first `count` entries, those whose outcome is in the mask `wanted`; `present` has every outcome there is. */
static flow select_entries(lane *self, const stage *from, const flow *rows_in, size_t count, unsigned wanted,
                           unsigned present)
{
    size_t number = from->step->number;
    selection *into = &self->selections[number];
    view_origin *origins = into->origins;
    size_t earlier = taken_origin(number);
    memcpy(origins, rows_in->origins, earlier * sizeof *origins);
    origins[taken_origin(number)] = (view_origin){from->step->width ? &from->taken : NULL, from->entry_picks};
    origins[status_origin(number)] =
        (view_origin){from->step->plan->status ? &self->run->status_names : NULL, from->entry_outcomes};
    if (!(present & ~wanted) && from->entry_rows == self->run->counting)
        return (flow){count, origins};

    size_t chosen = 0;
    for (size_t entry = 0; entry < count; entry++) {
        into->entries[chosen] = (uint32_t)entry;
        chosen += wanted >> from->entry_outcomes[entry] & 1;
    }
    uint32_t chosen_rows[FLOW_ROWS];
    gather(chosen_rows, from->entry_rows, into->entries, chosen);
    for (size_t i = 0; i <= status_origin(number); i++) {
        if (!origins[i].table)
            continue;
        gather(into->picks[i], origins[i].picks, i < earlier ? chosen_rows : into->entries, chosen);
        origins[i].picks = into->picks[i];
    }
    return (flow){chosen, origins};
}

static unsigned outcomes_with(const step *of, action_kind kind, size_t output)
{
    unsigned mask = 0;
    for (unsigned i = 0; i < ROUTE_COUNT; i++)
        mask |= (unsigned)(of->routes[i].kind == kind && of->routes[i].output == output) << i;
    return mask;
}

static unsigned outcomes_among(const stage *from, size_t count)
{
    unsigned mask = 0;
    for (size_t entry = 0; entry < count; entry++)
        mask |= 1U << from->entry_outcomes[entry];
    return mask;
}

/* The entry that is number `place` among those whose outcome is in the mask; `count` if there are fewer. */
static size_t find_entry(const stage *from, size_t count, unsigned wanted, size_t place_among)
{
    size_t entry = 0;
    while (entry < count && !(wanted >> from->entry_outcomes[entry] & 1 && place_among-- == 0))
        entry++;
    return entry;
}

static larder_status send_aside(lane *self, stage *from, const flow *rows_in, size_t count, unsigned present,
                                larder_error *error)
{
    const step *of = from->step;
    unsigned rejected = outcomes_with(of, ACTION_REJECT, NO_OUTPUT) & present;
    for (size_t entry = 0; rejected && entry < count; entry++)
        if (rejected >> from->entry_outcomes[entry] & 1)
            rejects_note(&self->rejects, from, rows_in, entry);

    larder_status status = LARDER_OK;
    for (unsigned i = 0, unsent = present; !status && i < ROUTE_COUNT; i++) {
        size_t output = of->routes[i].output;
        if (!(unsent >> i & 1) || output == NO_OUTPUT)
            continue;
        unsigned together = outcomes_with(of, ACTION_TO, output);
        flow aside = select_entries(self, from, rows_in, count, together, present);
        status = worker_emit(self->thread, output, aside.origins, aside.count, error);
        unsent &= ~together;
    }
    return status;
}

static larder_status deliver(lane *self, stage *from, const flow *rows_in, size_t *done, larder_error *error)
{
    const step *of = from->step;
    const source *input = self->run->setup->input;
    size_t stop = from->entry_count;
    larder_error doubt;
    larder_status unreadable = of->plan->compare ? stage_compare(from, rows_in, &stop, &doubt) : LARDER_OK;
    unsigned present = outcomes_among(from, stop);
    /* A row that is still missing after an insert had no key to insert. */
    unsigned failing = outcomes_with(of, ACTION_FAIL, NO_OUTPUT) | outcomes_with(of, ACTION_INSERT, NO_OUTPUT);
    if (present & failing)
        stop = find_entry(from, stop, failing, 0);

    unsigned keeping = outcomes_with(of, ACTION_KEEP, NO_OUTPUT);
    flow kept = select_entries(self, from, rows_in, stop, keeping, present);
    size_t passed = 0;
    larder_status status = kept.count ? run_step(self, of->number + 1, &kept, &passed, error) : LARDER_OK;
    if (status && !is_refusal(status))
        return status;
    if (status || self->has_shown_enough) {
        stop = passed ? find_entry(from, stop, keeping, passed - 1) + 1 : 0;
    } else if (present & failing) {
        status = stage_refuse(from, rows_in, stop++, input, error);
    } else if (unreadable) {
        *error = doubt;
        error_prepend(error, "%s: ", source_locate(input, flow_line(rows_in, from->entry_rows[stop]), SIZE_MAX).text);
        status = unreadable;
    }

    step_tally *tally = &self->tally->steps[of->number];
    tally->rows_out += passed;
    tally_entries(tally, from, stop, *done, present);
    if (self->run->result->samples)
        samples_note_misses(&self->tally->samples, from, rows_in, stop);
    if (stop > 0)
        *done = from->entry_rows[stop - 1] + 1;
    larder_status sent = send_aside(self, from, rows_in, stop, present, error);
    return sent ? sent : status;
}

static larder_status run_step(lane *self, size_t number, const flow *rows_in, size_t *done, larder_error *error)
{
    if (number == self->run->setup->plan->step_count)
        return emit_passed(self, rows_in, done, error);
    stage *own = &self->stages[number];
    own->thread = self->thread;
    own->has_spacers = self->run->setup->input->keeps_empty_rows;
    *done = 0;
    larder_status status = stage_match(own, rows_in, error);
    if (!status && own->step->plan->distinct)
        status = stage_drop_repeats(own, rows_in, &self->run->seen[number], error);
    for (size_t next_row = 0; !status && !self->has_shown_enough && next_row < rows_in->count;) {
        status = stage_take(own, rows_in, &next_row, error);
        if (!status)
            status = deliver(self, own, rows_in, done, error);
    }
    return !status && own->scratch.failed ? fail_memory(error) : status;
}

static larder_status make_lane(lane *self, router *run, larder_error *error)
{
    size_t count = run->setup->plan->step_count;
    self->run = run;
    self->is_ready = true;
    self->stages = arena_array(&self->memory, count, sizeof *self->stages);
    self->selections = arena_array(&self->memory, count, sizeof *self->selections);
    larder_status status = self->stages && self->selections ? LARDER_OK : fail_memory(error);
    for (size_t i = 0; !status && i < count; i++) {
        selection *each = &self->selections[i];
        each->origins = arena_array(&self->memory, status_origin(i) + 1, sizeof *each->origins);
        each->picks = arena_alloc(&self->memory, (status_origin(i) + 1) * sizeof *each->picks);
        status = self->memory.failed ? fail_memory(error)
                                     : stage_init(&self->stages[i], &run->setup->steps[i], run->counting, error);
    }
    self->is_ready = !status;
    return status;
}

static void release_lane(lane *self, size_t step_count)
{
    for (size_t i = 0; self->stages && i < step_count; i++)
        stage_release(&self->stages[i]);
    rejects_release(&self->rejects);
    arena_release(&self->memory);
}

static larder_status run_rows(lane *self, const rows *input, size_t count, size_t *dealt_with, larder_error *error)
{
    /* Equal flows, since a short one at the end costs a fetched reference a query of its own. */
    size_t flows = count / self->run->flow_rows + 1;
    size_t most = (count + flows - 1) / flows;
    larder_status status = LARDER_OK;
    while (!status && !self->has_shown_enough && *dealt_with < count) {
        flow rows_in = {count - *dealt_with < most ? count - *dealt_with : most,
                        &(view_origin){input, self->input_picks}};
        for (size_t i = 0; i < rows_in.count; i++)
            self->input_picks[i] = (uint32_t)(*dealt_with + i);
        size_t done = 0;
        status = run_step(self, 0, &rows_in, &done, error);
        *dealt_with += done;
    }
    return status;
}

static larder_status emit_rejects(lane *self, const batch *chunk, size_t bad_count, larder_error *error)
{
    size_t output = self->run->setup->rejects_output;
    const rows *table = &self->rejects.table;
    larder_status status = rejects_collect(&self->rejects, chunk, bad_count, error);
    if (!status && self->run->result->samples)
        samples_note_rejects(&self->tally->samples, table);
    self->tally->malformed = bad_count;
    self->tally->rejected = table->count;
    self->tally->rejected_input_rows = self->rejects.input_rows;
    return status || output == NO_OUTPUT
               ? status
               : worker_emit(self->thread, output, &(view_origin){table, NULL}, table->count, error);
}

/* If a cache was overwritten in place, nothing that came of it can be trusted, a miss least of all. */
static larder_status check_caches(const router_setup *setup, larder_error *error)
{
    larder_status status = LARDER_OK;
    for (size_t i = 0; i < setup->plan->step_count; i++)
        for (size_t j = 0; !status && j < setup->steps[i].reference_count; j++)
            if (setup->steps[i].references[j].table->cache)
                status = larder_check_unchanged(setup->steps[i].references[j].table->cache, error);
    return status;
}

static larder_status process(void *context, worker *thread, const batch *chunk, larder_error *error)
{
    router *run = context;
    const router_setup *setup = run->setup;
    lane *self = &run->lanes[worker_number(thread)];
    larder_status status = self->run ? LARDER_OK : make_lane(self, run, error);
    if (!self->is_ready)
        return status ? status : fail_memory(error);
    self->thread = thread;
    self->tally = &run->tallies[worker_slot(thread)];

    const bad_row *bad = batch_bad_rows(chunk);
    size_t bad_count = batch_bad_count(chunk);
    bool stops_at_bad = bad_count > 0 && !setup->plan->rejects;
    size_t dealt_with = 0;
    status = run_rows(self, &chunk->rows, stops_at_bad ? bad->before_row : chunk->rows.count, &dealt_with, error);
    if (self->has_shown_enough)
        worker_stop_after(thread);
    if (!status && !self->has_shown_enough && stops_at_bad) {
        status = batch_check(chunk, setup->input, error);
        error_append(error, "\nTo set malformed rows aside and go on, add --rejects FILE.");
    }
    while ((status || self->has_shown_enough) && bad_count > 0 && bad[bad_count - 1].before_row >= dealt_with)
        bad_count--;
    self->tally->rows_in = dealt_with + bad_count;

    larder_status later = setup->plan->rejects && (!status || is_refusal(status))
                              ? emit_rejects(self, chunk, bad_count, error)
                              : LARDER_OK;
    if (!later)
        later = check_caches(setup, error);
    return later ? later : status;
}

static larder_status settle(void *context, size_t slot, larder_error *error)
{
    router *run = context;
    return tally_settle(&run->tallies[slot], run->setup->steps, run->result, error);
}

static bool make_router(router *self, const run_control *control)
{
    const router_setup *setup = self->setup;
    size_t step_count = setup->plan->step_count;
    self->flow_rows = FLOW_ROWS;
    for (size_t i = 0; i < step_count; i++)
        if (setup->steps[i].flow_rows < self->flow_rows)
            self->flow_rows = setup->steps[i].flow_rows;
    for (uint32_t i = 0; i < FLOW_ROWS; i++)
        self->counting[i] = i;
    rows_reset(&self->status_names, 1, 0);
    for (unsigned i = 0; i < ROUTE_COUNT; i++) {
        rows_add_value(&self->status_names, text_of(outcome_names[outcome_of_route(i)]));
        rows_end_row(&self->status_names, i);
    }
    self->lanes = arena_array(&self->memory, run_threads(control), sizeof *self->lanes);
    self->seen = arena_array(&self->memory, step_count, sizeof *self->seen);
    self->tallies = tallies_make(pipeline_slots(control), setup->steps, step_count, &self->memory);
    return !self->memory.failed && !rows_failed(&self->status_names);
}

larder_status router_run(const router_setup *setup, source *input, outputs *to, const run_control *control,
                         lookup_result *result, larder_error *error)
{
    router self = {.setup = setup, .result = result};
    larder_status status = make_router(&self, control)
                               ? pipeline_run(input, to, &(pipeline_step){process, settle, &self}, control, NULL, error)
                               : fail_memory(error);
    for (size_t i = 0; self.lanes && i < run_threads(control); i++)
        release_lane(&self.lanes[i], setup->plan->step_count);
    for (size_t i = 0; self.seen && i < setup->plan->step_count; i++)
        key_set_release(&self.seen[i]);
    for (size_t i = 0; self.tallies && i < pipeline_slots(control); i++)
        batch_samples_release(&self.tallies[i].samples);
    rows_release(&self.status_names);
    arena_release(&self.memory);
    return status;
}
