#include "table/arrow/passed.h"

#include "table/arrow/gather.h"

static bool list_picks(passed_rows *self)
{
    int64_t *out = self->picks.size ? NULL : buffer_array(&self->picks, self->count, sizeof *out);
    for (size_t row = 0; out && row < self->count; row++)
        out[row] = self->first + (int64_t)row;
    self->picks.size += out ? self->count * sizeof *out : 0;
    return !self->picks.failed;
}

static bool counts_up(const view_origin *origin, size_t count)
{
    uint32_t differences = 0;
    for (uint32_t row = 0; origin->picks && row < (uint32_t)count; row++)
        differences |= origin->picks[row] - origin->picks[0] - row;
    return differences == 0;
}

bool passed_add(passed_rows *self, const view *from)
{
    view_origin input = from->origins[0];
    int64_t chunk_start = (int64_t)input.table->first_line - 1;
    int64_t first = chunk_start + (int64_t)origin_row(&input, 0);
    if (self->count == 0)
        self->first = first;
    if (self->picks.size || first != self->first + (int64_t)self->count || !counts_up(&input, from->count)) {
        int64_t *out = list_picks(self) ? (void *)buffer_reserve(&self->picks, from->count * sizeof *out) : NULL;
        if (!out)
            return false;
        for (size_t row = 0, count = from->count; row < count; row++)
            out[row] = chunk_start + (int64_t)origin_row(&input, row);
        self->picks.size += from->count * sizeof *out;
    }
    self->count += from->count;
    return true;
}

larder_status passed_column(const passed_rows *self, arrow_batch *input, size_t column, const arrow_schema *field,
                            slab_supply *slabs, arrow_array *out, larder_error *error)
{
    const arrow_array *values = input->array.children[column];
    int64_t shift = input->array.offset - (int64_t)input->first_row;
    arrow_picks picks = {(const int64_t *)(void *)self->picks.data, self->count, shift};
    if (self->picks.size)
        return arrow_array_gather(out, values, field, picks, input, slabs, error);
    return arrow_array_slice(out, values, field, self->first + shift, (int64_t)self->count, input) ? LARDER_OK
                                                                                                   : fail_memory(error);
}

bool passed_numbers(passed_rows *self, slab_supply *slabs, arrow_array *out)
{
    if (!list_picks(self) || !arrow_array_make(out, (int64_t)self->count, 2, 0, NULL))
        return false;
    void *numbers = arrow_array_add_buffer(out, 1, self->picks.size, slabs);
    if (numbers)
        memcpy(numbers, self->picks.data, self->picks.size);
    return numbers;
}
