#include "lookup/step/stage.h"

#include <stdlib.h>

static bool is_fetched(const reference *table)
{
    return table->ops != NULL;
}

larder_status stage_init(stage *self, const step *of, const uint32_t *counting, larder_error *error)
{
    self->step = of;
    self->counting = counting;
    self->searches = calloc(2 * of->reference_count, sizeof *self->searches);
    if (!self->searches)
        return fail_memory(error);
    for (size_t i = 0; i < of->reference_count; i++) {
        const bound_reference *each = &of->references[i];
        for (int known = is_fetched(each->table); known >= 0; known--) {
            search *added = &self->searches[self->search_count++];
            added->of = each;
            added->is_known = known;
            added->parts = malloc(FLOW_ROWS * each->arity * sizeof *added->parts);
            if (!added->parts)
                return fail_memory(error);
        }
    }
    return larder_encoder_open(&self->encoder, error);
}

void stage_release(stage *self)
{
    for (size_t i = 0; i < self->search_count; i++) {
        larder_cursor_close(self->searches[i].cursor);
        free(self->searches[i].parts);
    }
    free(self->searches);
    larder_encoder_close(self->encoder);
    arena_release(&self->scratch);
    rows_release(&self->taken);
    recall_release(&self->recall);
}

size_t stage_row_parts(stage *self, const bound_reference *of, const flow *rows_in, size_t row, larder_text *parts)
{
    size_t broken = SIZE_MAX;
    for (size_t part = of->arity; part-- > 0;) {
        view single = flow_column(rows_in, &of->parts[part].place);
        parts[part] = view_value(&single, row, 0, &self->scratch);
        if (view_mark(&single, row, 0) == MARK_BROKEN)
            broken = part;
    }
    return broken;
}

/* The first search takes every row, but for those that are recalled. */
static void gather_first(stage *self, search *into, const flow *rows_in)
{
    const bound_reference *of = into->of;
    into->rows = self->recall.is_used ? self->recall.unknown : self->counting;
    into->count = self->recall.is_used ? self->recall.unknown_count : rows_in->count;
    for (size_t part = 0; part < of->arity; part++) {
        view_origin origin = rows_in->origins[of->parts[part].place.origin];
        uint32_t picks[FLOW_ROWS];
        if (self->recall.is_used) {
            for (size_t i = 0; i < into->count; i++)
                picks[i] = origin.picks[into->rows[i]];
            origin.picks = picks;
        }
        view single = {into->count, 1, &origin, &(view_column){0, of->parts[part].place.column}};
        view_column_values(&single, 0, 0, into->count, into->parts + part, of->arity, &self->scratch);
    }
}

/* What the answers at hand do not miss is final for their reference. An invalid key is no miss at all. */
static bool is_unanswered(const stage *self, size_t number, size_t row)
{
    const search *last = &self->searches[self->found_by[row]];
    unsigned found = self->found[row];
    if (number > 0 && last->of == self->searches[number].of && found != OUTCOME_MISSING)
        return false;
    return found == OUTCOME_MISSING || found == OUTCOME_GAP || found == OUTCOME_NULL;
}

static void gather_unanswered(stage *self, size_t number, const flow *rows_in)
{
    search *into = &self->searches[number];
    into->rows = into->own_rows;
    for (size_t row = 0; row < rows_in->count; row++) {
        if (!is_unanswered(self, number, row))
            continue;
        if (stage_row_parts(self, into->of, rows_in, row, into->parts + into->count * into->of->arity) == SIZE_MAX) {
            into->own_rows[into->count++] = (uint32_t)row;
        } else {
            self->found[row] = OUTCOME_INVALID;
            self->found_by[row] = (uint16_t)number;
        }
    }
}

static larder_status open_cursor(stage *self, search *each, larder_error *error)
{
    reference *table = each->of->table;
    size_t thread = worker_number(self->thread);
    larder_status status = LARDER_OK;
    each->cache = table->cache;
    if (each->is_known)
        status = table->ops->known(table, thread, each->count, &each->cache, error);
    else if (is_fetched(table))
        status = table->ops->fetch(table, thread, each->parts, each->count, &each->cache, error);
    if (status || !each->cache)
        return status;
    return reference_open_cursor(table, each->of->plan, each->cache, &each->cursor, error);
}

static void note_answers(stage *self, size_t number, const larder_status *answers)
{
    static const uint8_t outcomes[] = {[LARDER_OK] = OUTCOME_MATCH,
                                       [LARDER_MISS] = OUTCOME_MISSING,
                                       [LARDER_GAP] = OUTCOME_GAP,
                                       [LARDER_NULL_KEY] = OUTCOME_NULL,
                                       [LARDER_INVALID_KEY] = OUTCOME_INVALID};
    const search *done = &self->searches[number];
    size_t count = done->count;
    if (number == 0) {
        for (size_t i = 0; i < count; i++)
            self->found[done->rows[i]] = outcomes[answers[i]];
        return;
    }
    for (size_t i = 0; i < count; i++) {
        size_t row = done->rows[i];
        const search *earlier = &self->searches[self->found_by[row]];
        uint8_t found = outcomes[answers[i]];
        /* Of several references that have no row, the one that came nearest gives the outcome. */
        if (earlier->of != done->of && self->found[row] != OUTCOME_NULL &&
            (found == OUTCOME_NULL || found == OUTCOME_MISSING))
            continue;
        self->found[row] = found;
        self->found_by[row] = (uint16_t)number;
    }
}

static larder_status run_search(stage *self, size_t number, const flow *rows_in, larder_error *error)
{
    search *each = &self->searches[number];
    if (number == 0 && !rows_have_error_cells(rows_in->origins[0].table))
        gather_first(self, each, rows_in);
    else
        gather_unanswered(self, number, rows_in);
    if (self->scratch.failed)
        return fail_memory(error);
    larder_status status = each->count == 0 || each->cursor ? LARDER_OK : open_cursor(self, each, error);
    if (!each->cursor)
        each->count = 0;
    if (status || each->count == 0)
        return status;

    larder_status answers[FLOW_ROWS];
    status = larder_find_many(each->cursor, each->parts, each->count, answers);
    if (status)
        *error = *larder_cursor_error(each->cursor);
    else
        note_answers(self, number, answers);
    return status;
}

/* Some programs put quotes around every field, empty ones too. */
static bool is_empty_row(stage *self, const rows *table, size_t row)
{
    for (size_t column = 0; column < table->width; column++) {
        larder_text value = field_value(rows_field(table, row, column), &self->scratch);
        if (value.size && text_trim(value).size)
            return false;
    }
    return true;
}

static void mark_empty_rows(stage *self, const flow *rows_in, outcome among)
{
    const view_origin *input = &rows_in->origins[0];
    uint8_t *end = self->found + rows_in->count;
    for (uint8_t *at = self->found; (at = memchr(at, among, (size_t)(end - at))); at++)
        if (is_empty_row(self, input->table, origin_row(input, (size_t)(at - self->found))))
            *at = OUTCOME_EMPTY_ROW;
}

/* An empty row is a null key like any other only if --if-null is written. Under :nulls it comes as a miss. */
static void excuse_empty_rows(stage *self, const flow *rows_in)
{
    if (self->step->plan->actions[OUTCOME_NULL].kind != ACTION_UNSET)
        return;
    mark_empty_rows(self, rows_in, OUTCOME_NULL);
    bool may_be_missing = false;
    for (size_t i = 0; i < self->step->reference_count; i++)
        may_be_missing |= index_takes_empty_key(self->step->references[i].index);
    if (may_be_missing)
        mark_empty_rows(self, rows_in, OUTCOME_MISSING);
}

static larder_status search_all(stage *self, const flow *rows_in, larder_error *error)
{
    memset(self->found, self->recall.is_used ? OUTCOME_MATCH : OUTCOME_MISSING, rows_in->count);
    memset(self->found_by, 0, rows_in->count * sizeof *self->found_by);
    for (size_t i = 0; i < self->search_count; i++) {
        search *each = &self->searches[i];
        each->count = each->next = each->match_count = 0;
        if (is_fetched(each->of->table)) {
            larder_cursor_close(each->cursor);
            each->cursor = NULL;
        }
    }
    larder_status status = LARDER_OK;
    for (size_t i = 0; !status && i < self->search_count; i++)
        status = run_search(self, i, rows_in, error);
    if (self->has_spacers)
        excuse_empty_rows(self, rows_in);
    return status;
}

/* Inserts are not undone, so none is made for a row after one that stops the run. */
static size_t list_missing(stage *self, const flow *rows_in, larder_text *parts, uint32_t *missing)
{
    const bound_reference *target = &self->step->references[self->step->inserts_into];
    size_t count = 0;
    for (size_t row = 0; row < rows_in->count && self->step->routes[self->found[row]].kind != ACTION_FAIL; row++) {
        if (self->found[row] != OUTCOME_MISSING)
            continue;
        stage_row_parts(self, target, rows_in, row, parts + count * target->arity);
        missing[count++] = (uint32_t)row;
    }
    return count;
}

static larder_status insert_missing(stage *self, const flow *rows_in, larder_error *error)
{
    const bound_reference *target = &self->step->references[self->step->inserts_into];
    uint32_t missing[FLOW_ROWS];
    bool inserted[FLOW_ROWS] = {0};
    larder_text *parts = arena_alloc(&self->scratch, rows_in->count * target->arity * sizeof *parts);
    size_t count = parts ? list_missing(self, rows_in, parts, missing) : 0;
    if (self->scratch.failed)
        return fail_memory(error);
    if (count == 0)
        return LARDER_OK;

    /* In input order, so that new rows are numbered alike on any number of threads. */
    larder_status status = worker_wait_turn(self->thread, error);
    if (!status)
        status = target->table->ops->insert(target->table, worker_number(self->thread), parts, count, inserted, error);
    if (!status)
        status = search_all(self, rows_in, error);
    for (size_t i = 0; !status && i < count; i++)
        if (inserted[i] && self->found[missing[i]] == OUTCOME_MATCH)
            self->found[missing[i]] = OUTCOME_INSERTED;
    return status;
}

larder_status stage_match(stage *self, const flow *rows_in, larder_error *error)
{
    arena_reset(&self->scratch);
    larder_status status = recall_picks(&self->recall, self->step, rows_in->origins, rows_in->count, &self->taken,
                                        self->entry_picks, error);
    if (!status)
        status = search_all(self, rows_in, error);
    return status || self->step->inserts_into == SIZE_MAX ? status : insert_missing(self, rows_in, error);
}
