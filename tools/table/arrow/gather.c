#include "table/arrow/gather.h"

#include <stdlib.h>

typedef struct {
    arrow_array *into;
    const arrow_array *from;
    const arrow_schema *field;
    arrow_picks picks; /* with the array's own offset in `shift` */
    size_t width;
    arrow_batch *owner;
    slab_supply *slabs;
    larder_error *error;
} gathering;

static int64_t pick(const gathering *self, size_t row)
{
    return self->picks.items[row] + self->picks.shift;
}

static void *add_buffer(const gathering *self, int64_t number, size_t size)
{
    return arrow_array_add_buffer(self->into, number, size, self->slabs);
}

static larder_status too_long(const gathering *self)
{
    return fail(self->error, LARDER_LIMIT,
                "with its rows repeated, a batch of %s is too long for its Arrow type: cast it to a larger one",
                show_string(self->field->name).text);
}

static bool fits_offset(int64_t offset, size_t width)
{
    return width == sizeof offset || offset >> (8 * width - 1) == 0;
}

static larder_status gather_bits(const gathering *self, int64_t number, int64_t *zeros)
{
    uint8_t *bits = add_buffer(self, number, self->picks.count / 8 + 1);
    if (!bits)
        return fail_memory(self->error);
    memset(bits, 0, self->picks.count / 8 + 1);
    for (size_t row = 0; row < self->picks.count; row++) {
        bool bit = arrow_bit(self->from->buffers[number], pick(self, row));
        bits[row / 8] |= (uint8_t)(bit << row % 8);
        *zeros += !bit;
    }
    return LARDER_OK;
}

static inline void copy_values(char *restrict out, const char *values, arrow_picks picks, size_t width)
{
    for (size_t row = 0; row < picks.count; row++)
        memcpy(out + row * width, values + (size_t)(picks.items[row] + picks.shift) * width, width);
}

static larder_status gather_fixed(const gathering *self, int64_t number, size_t width)
{
    const char *values = self->from->buffers[number];
    char *out = add_buffer(self, number, self->picks.count * width);
    if (!out)
        return fail_memory(self->error);
    /* A constant width makes each copy one instruction. */
    if (width == 4)
        copy_values(out, values, self->picks, 4);
    else if (width == 8)
        copy_values(out, values, self->picks, 8);
    else if (width == 16)
        copy_values(out, values, self->picks, 16);
    else if (width > 0)
        copy_values(out, values, self->picks, width);
    return LARDER_OK;
}

static int64_t offset_at(const gathering *self, const arrow_array *array, int64_t at)
{
    return arrow_integer(array->buffers[1], at, self->width, false);
}

static larder_status gather_offsets(const gathering *self, int64_t *total)
{
    void *offsets = add_buffer(self, 1, (self->picks.count + 1) * self->width);
    if (!offsets)
        return fail_memory(self->error);
    int64_t end = 0;
    arrow_put_integer(offsets, 0, self->width, 0);
    for (size_t row = 0; row < self->picks.count; row++) {
        end += offset_at(self, self->from, pick(self, row) + 1) - offset_at(self, self->from, pick(self, row));
        arrow_put_integer(offsets, row + 1, self->width, end);
    }
    *total = end;
    return fits_offset(end, self->width) ? LARDER_OK : too_long(self);
}

static larder_status gather_bytes(const gathering *self)
{
    int64_t total;
    larder_status status = gather_offsets(self, &total);
    if (status)
        return status;
    char *out = add_buffer(self, 2, (size_t)total);
    if (!out)
        return fail_memory(self->error);
    for (size_t row = 0; total > 0 && row < self->picks.count; row++) {
        int64_t start = offset_at(self, self->from, pick(self, row));
        int64_t end = offset_at(self, self->from, pick(self, row) + 1);
        out = mempcpy(out, (const char *)self->from->buffers[2] + start, (size_t)(end - start));
    }
    return LARDER_OK;
}

static larder_status gather_views(const gathering *self)
{
    for (int64_t i = 2; i < self->from->n_buffers; i++)
        self->into->buffers[i] = self->from->buffers[i];
    larder_status status = gather_fixed(self, 1, self->width);
    return status || arrow_array_trim_views(self->into) ? status : fail_memory(self->error);
}

static larder_status gather_child(const gathering *self, int64_t child, arrow_picks picks)
{
    return arrow_array_gather(self->into->children[child], self->from->children[child], self->field->children[child],
                              picks, self->owner, self->slabs, self->error);
}

static larder_status gather_children(const gathering *self)
{
    larder_status status = LARDER_OK;
    for (int64_t i = 0; !status && i < self->from->n_children; i++)
        status = gather_child(self, i, self->picks);
    return status;
}

static larder_status share_children(const gathering *self)
{
    for (int64_t i = 0; i < self->from->n_children; i++)
        if (!arrow_array_share(self->into->children[i], self->from->children[i], self->owner))
            return fail_memory(self->error);
    return LARDER_OK;
}

static int64_t list_start(const gathering *self, int64_t at, bool is_fixed)
{
    return is_fixed ? at * (int64_t)self->width : offset_at(self, self->from, at);
}

static larder_status gather_list(const gathering *self, bool is_fixed)
{
    int64_t total = (int64_t)(self->picks.count * self->width);
    larder_status status = is_fixed ? LARDER_OK : gather_offsets(self, &total);
    if (status)
        return status;
    int64_t *items = calloc((size_t)total + 1, sizeof *items);
    if (!items)
        return fail_memory(self->error);
    size_t count = 0;
    for (size_t row = 0; row < self->picks.count; row++) {
        int64_t end = list_start(self, pick(self, row) + 1, is_fixed);
        for (int64_t at = list_start(self, pick(self, row), is_fixed); at < end; at++)
            items[count++] = at;
    }
    status = gather_child(self, 0, (arrow_picks){items, count, 0});
    free(items);
    return status;
}

static int64_t run_holding(const arrow_array *ends, size_t width, int64_t at)
{
    int64_t low = 0;
    for (int64_t high = ends->length - 1; low < high;) {
        int64_t middle = (low + high) / 2;
        if (arrow_integer(ends->buffers[1], ends->offset + middle, width, false) > at)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static larder_status gather_runs(const gathering *self)
{
    size_t width = arrow_type_of_format(self->field->children[0]->format).width;
    arrow_array *ends = self->into->children[0];
    if (!fits_offset((int64_t)self->picks.count, width))
        return too_long(self);
    if (!arrow_array_make(ends, 0, 2, 0, NULL))
        return fail_memory(self->error);
    void *out = arrow_array_add_buffer(ends, 1, self->picks.count * width, self->slabs);
    int64_t *runs = out ? calloc(self->picks.count + 1, sizeof *runs) : NULL;
    if (!runs)
        return fail_memory(self->error);
    for (size_t row = 0; row < self->picks.count; row++) {
        int64_t run = run_holding(self->from->children[0], width, pick(self, row));
        if (row == 0 || run != runs[ends->length - 1])
            runs[ends->length++] = run;
        arrow_put_integer(out, (size_t)ends->length - 1, width, (int64_t)row + 1);
    }
    larder_status status = gather_child(self, 1, (arrow_picks){runs, (size_t)ends->length, 0});
    free(runs);
    return status;
}

/* Two buffers that say where each value lies in the children, which are shared. */
static larder_status gather_pointers(const gathering *self, int64_t first, size_t first_width, size_t second_width)
{
    larder_status status = gather_fixed(self, first, first_width);
    if (!status)
        status = gather_fixed(self, first + 1, second_width);
    return status ? status : share_children(self);
}

static larder_status gather_values(const gathering *self, arrow_shape shape)
{
    switch (shape) {
    case SHAPE_NULL:
        self->into->null_count = self->into->length;
        return LARDER_OK;
    case SHAPE_BITS:
        return gather_bits(self, 1, &(int64_t){0});
    case SHAPE_VIEWS:
        return gather_views(self);
    case SHAPE_FIXED:
        return gather_fixed(self, 1, self->width);
    case SHAPE_BYTES:
        return gather_bytes(self);
    case SHAPE_LIST:
    case SHAPE_FIXED_LIST:
        return gather_list(self, shape == SHAPE_FIXED_LIST);
    case SHAPE_LIST_VIEW:
        return gather_pointers(self, 1, self->width, self->width);
    case SHAPE_STRUCT:
        return gather_children(self);
    case SHAPE_SPARSE_UNION:
        return gather_fixed(self, 0, 1) ? LARDER_NO_MEMORY : gather_children(self);
    case SHAPE_DENSE_UNION:
        return gather_pointers(self, 0, 1, sizeof(int32_t));
    case SHAPE_RUNS:
        return gather_runs(self);
    default:
        return fail(self->error, LARDER_BAD_CALL,
                    "%s has the unknown Arrow format %s, so its rows cannot be dropped or repeated: leave it out",
                    show_string(self->field->name).text, show_string(self->field->format).text);
    }
}

larder_status arrow_array_gather(arrow_array *self, const arrow_array *from, const arrow_schema *field,
                                 arrow_picks picks, arrow_batch *owner, slab_supply *slabs, larder_error *error)
{
    arrow_type type = arrow_type_of_format(field->format);
    picks.shift += from->offset;
    gathering work = {self, from, field, picks, type.width, owner, slabs, error};
    if (!arrow_array_make(self, (int64_t)picks.count, from->n_buffers, from->n_children,
                          type.shape == SHAPE_VIEWS ? owner : NULL) ||
        (from->dictionary && !arrow_array_share(arrow_array_add_dictionary(self), from->dictionary, owner)))
        return fail_memory(error);
    larder_status status = gather_values(&work, type.shape);
    if (!status && arrow_has_validity(type.shape) && from->null_count != 0 && from->buffers[0])
        status = gather_bits(&work, 0, &self->null_count);
    return status;
}
