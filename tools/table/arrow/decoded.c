#include "table/arrow/decoded.h"

#include "table/base/simd.h"

static bool add_views(text_tile *fields, const arrow_type *type, char *views, slab_piece *data, uint32_t data_number,
                      arena *scratch)
{
    size_t total;
    if (tile_to_bytes(fields, type, &total, scratch) || data->size + total > INT32_MAX ||
        !piece_reserve(data, total, 0, NULL))
        return false;
    data->size = tile_to_views(fields, data_number, views, data->data, data->size);
    return true;
}

/* Converts the table's rows from the first that has no value up to `end`. Long strings go to `data`. */
static bool convert(decoded_column *self, view table, size_t end, const arrow_type *type, slab_piece *data,
                    arena *scratch)
{
    for (table.count = end; self->is_valid.size < end;) {
        text_tile fields;
        tile_of_fields(&fields, &table, 0, self->is_valid.size);
        char *values = piece_reserve(&self->values, fields.count * type->width, 0, NULL);
        char *is_valid = buffer_reserve(&self->is_valid, fields.count);
        if (!values || !is_valid)
            return false;
        if (type->shape == SHAPE_FIXED
                ? tile_to_fixed(&fields, type, values, scratch)
                : !add_views(&fields, type, values, data, data == &self->data ? SHARED_DATA : OWN_DATA, scratch))
            return false;
        for (size_t row = 0; row < fields.count; row++)
            is_valid[row] = (char)(fields.valid >> row & 1);
        self->values.size += fields.count * type->width;
        self->is_valid.size += fields.count;
    }
    return !scratch->failed;
}

/* An array's views can point into the bytes of one era only. */
static bool can_gather(const view_origin *origin, const arrow_builder *into)
{
    return origin->table->lasting > 0 && origin->picks && !into->type->is_dictionary &&
           (into->type->shape == SHAPE_FIXED || into->type->shape == SHAPE_VIEWS) &&
           (!into->shared.data || into->shared_era == origin->table->era);
}

bool decoded_update(decoded_column *self, const view *from, size_t column, arrow_builder *into, arena *scratch)
{
    const view_origin *origin = &from->origins[from->columns[column].origin];
    const rows *table = origin->table;
    if (!can_gather(origin, into))
        return false;
    if (self->era != table->era) {
        decoded_release(self);
        self->era = table->era;
    }
    /* Gathering pays only where most of the view's rows are not new. */
    size_t new_rows = table->count - self->seen;
    self->seen = table->lasting;
    if (new_rows > from->count / 2)
        return false;
    view whole = {0, 1, &(view_origin){table, NULL}, &(view_column){0, from->columns[column].column}};
    self->is_valid.size = self->lasting;
    self->values.size = self->lasting * into->type->width;
    self->has_unfit = self->has_unfit || !convert(self, whole, table->lasting, into->type, &self->data, scratch);
    if (self->has_unfit)
        return false;
    self->lasting = table->lasting;
    if (into->shared.size != self->data.size) {
        piece_release(&into->shared);
        into->shared = piece_share(&self->data);
        into->shared_era = self->era;
    }
    return convert(self, whole, table->count, into->type, &into->data, scratch);
}

bool decoded_same_nulls(decoded_column *self, const decoded_column *other)
{
    size_t known = self->alike;
    bool is_same = memcmp(self->is_valid.data + known, other->is_valid.data + known, self->is_valid.size - known) == 0;
    self->alike = is_same ? self->lasting : known;
    return is_same;
}

uint64_t decoded_valid(const decoded_column *self, const uint32_t *picks, size_t count)
{
    uint64_t valid = 0;
#pragma GCC unroll 4
    for (size_t row = count; row-- > 0;)
        valid = 2 * valid + (uint8_t)self->is_valid.data[picks[row]];
    return valid;
}

KERNEL void copy_picked(char *restrict out, const char *values, const uint32_t *picks, size_t count, size_t width)
{
#pragma GCC unroll 4
    for (size_t row = 0; row < count; row++)
        memcpy(out + row * width, values + picks[row] * width, width);
}

bool decoded_gather(const decoded_column *self, const uint32_t *picks, size_t count, uint64_t valid,
                    arrow_builder *into)
{
    size_t width = into->type->width;
    char *out = arrow_builder_extend(into, count, valid);
    if (!out)
        return false;
    /* A constant width makes each copy one instruction. */
    if (width == 4)
        copy_picked(out, self->values.data, picks, count, 4);
    else if (width == 8)
        copy_picked(out, self->values.data, picks, count, 8);
    else if (width == 16)
        copy_picked(out, self->values.data, picks, count, 16);
    else
        copy_picked(out, self->values.data, picks, count, width);
    return true;
}

void decoded_release(decoded_column *self)
{
    piece_release(&self->values);
    piece_release(&self->data);
    buffer_release(&self->is_valid);
    *self = (decoded_column){0};
}
