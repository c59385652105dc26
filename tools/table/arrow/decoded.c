#include "table/arrow/decoded.h"

#include "table/base/simd.h"

enum { MOST_WORD_BYTES = 1 << 20, NO_INDEX = -1 };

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

/* A dictionary's values are numbered for good, and get their indices anew in each array. */
static bool add_words(decoded_column *self, const text_tile *fields, uint32_t *numbers)
{
    for (size_t row = 0; row < fields->count; row++) {
        size_t number = key_set_add(&self->words, tile_text(fields, row));
        if (number == SIZE_MAX)
            return false;
        numbers[row] = (uint32_t)number;
    }
    size_t added = self->words.count * sizeof(int32_t) - self->indices.size;
    char *indices = buffer_reserve(&self->indices, added);
    if (indices)
        memset(indices, NO_INDEX, added);
    self->indices.size += indices ? added : 0;
    return indices && self->words.bytes.size <= MOST_WORD_BYTES;
}

static bool add_values(decoded_column *self, text_tile *fields, char *out, arrow_builder *into, bool lasts,
                       arena *scratch)
{
    if (into->type->is_dictionary)
        return add_words(self, fields, (uint32_t *)(void *)out);
    if (into->type->shape == SHAPE_FIXED)
        return !tile_to_fixed(fields, into->type, out, scratch);
    return add_views(fields, into->type, out, lasts ? &self->data : &into->data, lasts ? SHARED_DATA : OWN_DATA,
                     scratch);
}

/* Converts the table's rows from the first that has no value, up to the end of the lasting ones or of all. */
static bool convert(decoded_column *self, view table, bool lasts, arrow_builder *into, arena *scratch)
{
    size_t width = arrow_builder_width(into);
    table.count = lasts ? table.origins->table->lasting : table.origins->table->count;
    while (self->is_valid.size < table.count) {
        text_tile fields;
        tile_of_fields(&fields, &table, 0, self->is_valid.size);
        char *values = piece_reserve(&self->values, fields.count * width, 0, NULL);
        char *is_valid = buffer_reserve(&self->is_valid, fields.count);
        if (!values || !is_valid || !add_values(self, &fields, values, into, lasts, scratch))
            return false;
        for (size_t row = 0; row < fields.count; row++)
            is_valid[row] = (char)(fields.valid >> row & 1);
        self->values.size += fields.count * width;
        self->is_valid.size += fields.count;
    }
    return !scratch->failed;
}

/* An array's views can point into the bytes of one era only. */
static bool can_gather(const view_origin *origin, const arrow_builder *into)
{
    const arrow_type *type = into->type;
    bool suits = type->is_dictionary ? type->meaning == LARDER_TYPE_TEXT
                                     : type->shape == SHAPE_FIXED || type->shape == SHAPE_VIEWS;
    return suits && origin->table->lasting > 0 && origin->picks &&
           (!into->shared.data || into->shared_era == origin->table->era);
}

bool decoded_update(decoded_column *self, const view *from, size_t column, arrow_builder *into, arena *scratch)
{
    const view_origin *origin = &from->origins[from->columns[column].origin];
    const rows *table = origin->table;
    if (into->count == 0 && self->indices.size)
        memset(self->indices.data, NO_INDEX, self->indices.size);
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
    self->values.size = self->lasting * arrow_builder_width(into);
    self->has_failed = self->has_failed || !convert(self, whole, true, into, scratch);
    if (self->has_failed)
        return false;
    self->lasting = table->lasting;
    if (into->shared.size != self->data.size) {
        piece_release(&into->shared);
        into->shared = piece_share(&self->data);
        into->shared_era = self->era;
    }
    return convert(self, whole, false, into, scratch);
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

static bool copy_indices(const decoded_column *self, const uint32_t *picks, size_t count, int32_t *out,
                         arrow_builder *into, arena *scratch)
{
    int32_t *indices = (int32_t *)(void *)self->indices.data;
    for (size_t row = 0; row < count; row++) {
        uint32_t number = ARROW_LOAD(uint32_t, self->values.data, picks[row]);
        if (indices[number] == NO_INDEX) {
            larder_text field = key_set_at(&self->words, number);
            indices[number] = 0;
            if (field.size && arrow_builder_index(into, field, scratch, &indices[number]))
                return false;
        }
        out[row] = indices[number];
    }
    return true;
}

bool decoded_gather(const decoded_column *self, const uint32_t *picks, size_t count, uint64_t valid,
                    arrow_builder *into, arena *scratch)
{
    size_t width = into->type->width;
    char *out = arrow_builder_extend(into, count, valid);
    if (!out)
        return false;
    if (into->type->is_dictionary)
        return copy_indices(self, picks, count, (int32_t *)(void *)out, into, scratch);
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
    buffer_release(&self->indices);
    key_set_release(&self->words);
    *self = (decoded_column){0};
}
