/* From each row's outcome to entries, and the values that they take. */
#include "lookup/step/stage.h"

/* Without --replace, every unmatched row shares one of the table's first two: the defaults, and those for no key. */
static uint32_t default_kind(unsigned found)
{
    return found == OUTCOME_NULL || found == OUTCOME_EMPTY_ROW;
}

static uint32_t add_unmatched(stage *self, const flow *rows_in, size_t row, size_t kind)
{
    const step *of = self->step;
    for (size_t i = 0; i < of->width; i++) {
        const step_column *column = &of->columns[i];
        bool is_replaced = i >= of->take_count && i < of->take_count + of->replace_count;
        if (is_replaced && !column->has_default[kind]) {
            view own = flow_column(rows_in, &column->in_row.place);
            rows_add_field(&self->taken, view_field(&own, row, 0));
            rows_mark_last(&self->taken, view_mark(&own, row, 0));
        } else {
            rows_add_value(&self->taken, column->defaults[kind]);
        }
    }
    rows_end_row(&self->taken, self->taken.count);
    return (uint32_t)self->taken.count - 1;
}

static void start_table(stage *self, const flow *rows_in)
{
    if (self->taken.lasting) {
        rows_keep_lasting(&self->taken);
        return;
    }
    rows_reset(&self->taken, self->step->width, 0);
    for (size_t kind = 0; kind < FIRST_RECALLED; kind++)
        add_unmatched(self, rows_in, 0, kind);
}

static void copy_matches(stage *self, search *from)
{
    from->base = self->taken.count - from->next;
    if (from->next < from->match_count)
        rows_add_matches(&self->taken, from->cursor, from->matches + from->next, from->match_count - from->next,
                         from->of->spans, from->of->span_count);
}

static larder_status load_matches(stage *self, search *from, larder_error *error)
{
    from->next = from->match_count = 0;
    larder_status status = larder_next(from->cursor, from->matches, self->step->flow_rows, &from->match_count);
    if (status)
        *error = *larder_cursor_error(from->cursor);
    else
        copy_matches(self, from);
    return status;
}

static larder_status pick_matches(stage *self, search *from, larder_error *error)
{
    bool is_kept = self->recall.is_used && from == self->searches;
    for (bool more = from->count > 0; more; more = from->match_count > 0) {
        larder_status status = load_matches(self, from, error);
        if (status || rows_failed(&self->taken))
            return status;
        for (size_t match = 0; match < from->match_count; match++)
            self->entry_picks[from->rows[from->matches[match].probe]] = (uint32_t)(from->base + match);
        for (size_t match = 0; is_kept && match < from->match_count; match++)
            recall_keep(&self->recall, from->rows[from->matches[match].probe], &self->taken, from->base + match);
    }
    return LARDER_OK;
}

/* The usual case, with no branch for each row: it is its own entry, whether it matched or not. */
static larder_status take_one_each(stage *self, const flow *rows_in, larder_error *error)
{
    size_t count = self->entry_count = rows_in->count;
    uint32_t recalled = self->recall.is_used ? UINT32_MAX : 0;
    self->entry_rows = self->counting;
    for (size_t row = 0; row < count; row++) {
        self->entry_outcomes[row] = self->found[row];
        self->entry_picks[row] = (self->entry_picks[row] & recalled) | default_kind(self->found[row]);
    }
    larder_status status = LARDER_OK;
    for (size_t i = 0; !status && (self->step->width > 0 || recalled) && i < self->search_count; i++)
        status = pick_matches(self, &self->searches[i], error);
    for (size_t row = 0; self->step->replace_count > 0 && row < count; row++)
        if (!is_match(self->found[row]))
            self->entry_picks[row] = add_unmatched(self, rows_in, row, default_kind(self->found[row]));
    return status;
}

static void add_entry(stage *self, size_t row, size_t pick)
{
    self->own_entry_rows[self->entry_count] = (uint32_t)row;
    self->entry_picks[self->entry_count] = (uint32_t)pick;
    self->entry_outcomes[self->entry_count++] = self->found[row];
}

static larder_status take_many(stage *self, const flow *rows_in, size_t *next_row, larder_error *error)
{
    self->entry_rows = self->own_entry_rows;
    self->entry_count = 0;
    for (size_t i = 0; i < self->search_count; i++)
        copy_matches(self, &self->searches[i]);
    while (*next_row < rows_in->count && self->entry_count < self->step->flow_rows) {
        size_t row = *next_row;
        if (!is_match(self->found[row])) {
            uint32_t kind = default_kind(self->found[row]);
            add_entry(self, row, self->step->replace_count ? add_unmatched(self, rows_in, row, kind) : kind);
            ++*next_row;
            continue;
        }
        search *from = &self->searches[self->found_by[row]];
        larder_status status = from->next == from->match_count ? load_matches(self, from, error) : LARDER_OK;
        if (status)
            return status;
        if (from->next < from->match_count && from->rows[from->matches[from->next].probe] == row)
            add_entry(self, row, from->base + from->next++);
        else
            ++*next_row;
    }
    return LARDER_OK;
}

larder_status stage_take(stage *self, const flow *rows_in, size_t *next_row, larder_error *error)
{
    larder_status status;
    start_table(self, rows_in);
    if (self->step->has_many_matches) {
        status = take_many(self, rows_in, next_row, error);
    } else {
        status = take_one_each(self, rows_in, error);
        *next_row = rows_in->count;
    }
    return !status && rows_failed(&self->taken) ? fail_memory(error) : status;
}
